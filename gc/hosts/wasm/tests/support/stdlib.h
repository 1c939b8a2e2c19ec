#ifndef RIGEL_WASM_STDLIB_H
#define RIGEL_WASM_STDLIB_H

#include <stddef.h>

void *aligned_alloc(size_t alignment, size_t size);
void *calloc(size_t count, size_t size);
void *malloc(size_t size);
void free(void *memory);

typedef int (*comparison)(const void *first, const void *second);
void qsort(void *items, size_t count, size_t size, comparison compare);
void *bsearch(const void *key, const void *items, size_t count, size_t size, comparison compare);

__attribute__((noreturn)) void abort(void);

// The runner provides these two. A value lasts until the next call.
__attribute__((import_module("runner"), import_name("getenv"))) char *getenv(const char *name);
__attribute__((import_module("runner"), import_name("strtoull"))) unsigned long long
strtoull(const char *text, char **end, int base);

#endif
