#include "zeroing.h"

#include "../common/arithmetic.h"
#include "../common/processor.h"

#if RGC_RATIONING

enum {
    SMALLEST_SPARSE_RANGE = RGC_BLOCK_SIZE,
    LINE_WORDS = RGC_CACHE_LINE_SIZE / sizeof(uint64_t),
};

// A page that has been used mostly shows it in its first line.
static bool is_zero_page(uintptr_t page)
{
    for (uintptr_t line = page; line < page + RGC_PAGE_SIZE; line += RGC_CACHE_LINE_SIZE) {
        uint64_t words[LINE_WORDS];
        __builtin_memcpy(words, (const void *)line, sizeof words);
        uint64_t any = 0;
        for (size_t index = 0; index < LINE_WORDS; index++) {
            any |= words[index];
        }
        if (any != 0) {
            return false;
        }
    }
    return true;
}

// Between two zero pages there is nothing to clear, and memset of no bytes is not free.
static void zero_between(uintptr_t from, uintptr_t end)
{
    if (from < end) {
        __builtin_memset((void *)from, 0, end - from);
    }
}

void rgc_zero(void *start, size_t size)
{
    uintptr_t from = (uintptr_t)start;
    uintptr_t end = from + size;
    if (size >= SMALLEST_SPARSE_RANGE) {
        for (uintptr_t page = rgc_round_up(from, RGC_PAGE_SIZE); end - page >= RGC_PAGE_SIZE;
             page += RGC_PAGE_SIZE) {
            if (is_zero_page(page)) {
                zero_between(from, page);
                from = page + RGC_PAGE_SIZE;
            }
        }
    }
    zero_between(from, end);
}

#endif
