// A first-fit page allocator, and the three functions that any compiled C may call.
#include "machine.h"

enum {
    PAGE_COUNT = 24 * 1024 * 1024 / RGC_PAGE_SIZE
};

extern char free_memory[];

void *memset(void *memory, int value, size_t size);
void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);

static bool is_taken[PAGE_COUNT];
static size_t taken_pages;
static bool is_locked;

// The collector calls in with the world stopped, so a holder of this lock must not be stoppable.
static bool lock_pages(void)
{
    bool had_interrupts = rgc_host_mask_interrupts(NULL);
    while (__atomic_exchange_n(&is_locked, true, __ATOMIC_ACQUIRE)) {
    }
    return had_interrupts;
}

static void unlock_pages(bool had_interrupts)
{
    __atomic_store_n(&is_locked, false, __ATOMIC_RELEASE);
    if (had_interrupts) {
        rgc_host_unmask_interrupts(NULL);
    }
}

// The first of `count` free pages in a row, at a multiple of `step`; or else PAGE_COUNT.
static size_t find_free_run(size_t count, size_t step)
{
    size_t first = 0;
    for (size_t page = 0; page < PAGE_COUNT; page++) {
        if (is_taken[page]) {
            first = (page / step + 1) * step;
        } else if (page + 1 == first + count) {
            return first;
        }
    }
    return PAGE_COUNT;
}

void *pages_take(size_t size, size_t alignment)
{
    size_t count = size / RGC_PAGE_SIZE;
    bool had_interrupts = lock_pages();
    size_t first = find_free_run(count, alignment / RGC_PAGE_SIZE);
    if (first < PAGE_COUNT) {
        memset(&is_taken[first], true, count);
        taken_pages += count;
    }
    unlock_pages(had_interrupts);
    return first < PAGE_COUNT ? memset(free_memory + first * RGC_PAGE_SIZE, 0, size) : NULL;
}

void pages_give(void *pages, size_t size)
{
    bool had_interrupts = lock_pages();
    memset(&is_taken[((char *)pages - free_memory) / RGC_PAGE_SIZE], false, size / RGC_PAGE_SIZE);
    taken_pages -= size / RGC_PAGE_SIZE;
    unlock_pages(had_interrupts);
}

size_t pages_free_bytes(void)
{
    return (PAGE_COUNT - taken_pages) * RGC_PAGE_SIZE;
}

typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;

void *memset(void *memory, int value, size_t size)
{
    const uint64_t each_byte = 0x0101010101010101;
    char *place = memory;
    for (; size >= sizeof(any_word); size -= sizeof(any_word), place += sizeof(any_word)) {
        *(any_word *)place = (uint8_t)value * each_byte;
    }
    for (; size > 0; size--) {
        *place++ = (char)value;
    }
    return memory;
}

void *memcpy(void *to, const void *from, size_t size)
{
    return memmove(to, from, size);
}

void *memmove(void *to, const void *from, size_t size)
{
    char *target = to;
    const char *source = from;
    if ((uintptr_t)target - (uintptr_t)source < size) {
        while (size-- > 0) {
            target[size] = source[size];
        }
        return to;
    }
    size_t done = 0;
    for (; size - done >= sizeof(any_word); done += sizeof(any_word)) {
        *(any_word *)(target + done) = *(const any_word *)(source + done);
    }
    for (; done < size; done++) {
        target[done] = source[done];
    }
    return to;
}
