// Growing arrays and long-lived strings. Running out of memory ends the program with a message.
#ifndef TOOL_MEMORY_H
#define TOOL_MEMORY_H

#include "support/report.h"

#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// A zeroed VECTOR is empty. The macros take its address, which must have no side effects.
#define VECTOR(type)                                          \
    struct {                                                  \
        type *items; /* NOLINT(bugprone-macro-parentheses) */ \
        size_t count;                                         \
        size_t capacity;                                      \
    }

#define VECTOR_PUSH(vector, ...)                                                            \
    do {                                                                                    \
        if ((vector)->count == (vector)->capacity) {                                        \
            (vector)->items =                                                               \
                grow_array((vector)->items, &(vector)->capacity, sizeof(*(vector)->items)); \
        }                                                                                   \
        (vector)->items[(vector)->count++] = (__VA_ARGS__);                                 \
    } while (0)

#define VECTOR_SORT(vector, compare)                                                    \
    do {                                                                                \
        if ((vector)->count > 1) {                                                      \
            qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare); \
        }                                                                               \
    } while (0)

#define VECTOR_REVERSE(vector)                                                        \
    do {                                                                              \
        for (size_t low = 0, high = (vector)->count; low + 1 < high; low++, high--) { \
            __typeof__(*(vector)->items) item = (vector)->items[low];                 \
            (vector)->items[low] = (vector)->items[high - 1];                         \
            (vector)->items[high - 1] = item;                                         \
        }                                                                             \
    } while (0)

typedef VECTOR(const char *) string_list;

static inline int compare_numbers(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

static inline uint64_t smaller(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

static inline uint64_t larger(uint64_t left, uint64_t right)
{
    return left > right ? left : right;
}

__attribute__((returns_nonnull)) void *allocate_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *grow_array(void *items, size_t *capacity, size_t item_size);

// These live until the program ends.
__attribute__((returns_nonnull)) void *keep_zeroed(size_t size);
char *keep_string(const char *text, size_t length);
PRINTF_LIKE(1) char *keep_format(const char *format, ...);

#endif
