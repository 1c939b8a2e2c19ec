// What the suites need of a C library, which wasm64 does not have. Its memory is the wasm host's
// pages, so every test exercises those too.
#include <rigel/gc_wasm.h>

#include <stdlib.h>
#include <string.h>

// An allocation's pages begin `alignment` bytes before it, and this lies just before it.
typedef struct allocation {
    void *pages;
    size_t size;
} allocation;

void *aligned_alloc(size_t alignment, size_t size)
{
    size_t total = (alignment + size + RGC_PAGE_SIZE - 1) & -(size_t)RGC_PAGE_SIZE;
    char *pages =
        rgc_wasm_acquire_pages(total, alignment > RGC_PAGE_SIZE ? alignment : RGC_PAGE_SIZE);
    if (pages == NULL) {
        return NULL;
    }
    ((allocation *)(pages + alignment))[-1] = (allocation){pages, total};
    return pages + alignment;
}

void *malloc(size_t size)
{
    return aligned_alloc(_Alignof(max_align_t), size);
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void free(void *memory)
{
    if (memory != NULL) {
        const allocation *record = (allocation *)memory - 1;
        rgc_wasm_release_pages(record->pages, record->size);
    }
}

int memcmp(const void *first, const void *second, size_t size)
{
    const uint8_t *left = first;
    const uint8_t *right = second;
    size_t index = 0;
    for (uint64_t words[2]; index + sizeof *words <= size; index += sizeof *words) {
        memcpy(&words[0], left + index, sizeof *words);
        memcpy(&words[1], right + index, sizeof *words);
        if (words[0] != words[1]) {
            break;
        }
    }
    while (index < size && left[index] == right[index]) {
        index++;
    }
    return index < size ? left[index] - right[index] : 0;
}

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length] != '\0') {
        length++;
    }
    return length;
}

int strcmp(const char *first, const char *second)
{
    return memcmp(first, second, strlen(first) + 1);
}

// Shell sort.
void qsort(void *items, size_t count, size_t size, comparison compare)
{
    char *spare = __builtin_alloca(size);
    for (size_t gap = count / 2; gap > 0; gap /= 2) {
        size_t step = gap * size;
        for (size_t index = gap; index < count; index++) {
            char *hole = (char *)items + index * size;
            memcpy(spare, hole, size);
            for (; hole >= (char *)items + step && compare(hole - step, spare) > 0; hole -= step) {
                memcpy(hole, hole - step, size);
            }
            memcpy(hole, spare, size);
        }
    }
}

void *bsearch(const void *key, const void *items, size_t count, size_t size, comparison compare)
{
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = (low + high) / 2;
        const char *item = (const char *)items + middle * size;
        int order = compare(key, item);
        if (order == 0) {
            return (void *)item;
        }
        if (order < 0) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return NULL;
}
