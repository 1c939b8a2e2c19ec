#include "support/memory.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 16,
    CHUNK_SIZE = 256 * 1024,
};

typedef struct chunk {
    struct chunk *previous;
    size_t left;
    alignas(uint64_t) char bytes[];
} chunk;

static chunk *newest_chunk;

static void *checked(void *memory)
{
    if (!memory) {
        report_fatal("out of memory");
    }
    return memory;
}

void *allocate_zeroed(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *grow_array(void *items, size_t *capacity, size_t item_size)
{
    *capacity = *capacity ? *capacity * 2 : FIRST_CAPACITY;
    return checked(reallocarray(items, *capacity, item_size));
}

void *keep_zeroed(size_t size)
{
    size = (size + alignof(uint64_t) - 1) & ~(alignof(uint64_t) - 1);
    if (!newest_chunk || newest_chunk->left < size) {
        size_t room = larger(size, CHUNK_SIZE);
        chunk *fresh = allocate_zeroed(1, sizeof(chunk) + room);
        fresh->previous = newest_chunk;
        fresh->left = room;
        newest_chunk = fresh;
    }
    newest_chunk->left -= size;
    return newest_chunk->bytes + newest_chunk->left;
}

char *keep_string(const char *text, size_t length)
{
    return memcpy(keep_zeroed(length + 1), text, length);
}

char *keep_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    char *kept = keep_string(checked(length < 0 ? NULL : text), (size_t)length);
    free(text);
    return kept;
}
