#ifndef RIGEL_WASM_STRING_H
#define RIGEL_WASM_STRING_H

#include <stddef.h>

#define memcpy __builtin_memcpy
#define memmove __builtin_memmove
#define memset __builtin_memset

int memcmp(const void *first, const void *second, size_t size);
int strcmp(const char *first, const char *second);
size_t strlen(const char *text);

#endif
