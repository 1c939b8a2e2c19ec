// The hooks that depend on WebAssembly: pages from memory.grow, the clock and panic.
//
// Only memory that our own memory.grow returned is ever touched, and no two grows are taken to be
// neighbours, so any other allocator in the module can do the same. Linear memory cannot shrink:
// released pages wait in a list.
#include <rigel/gc_wasm.h>

enum {
    WASM_PAGE_SIZE = 65536
};

// The start of free pages.
typedef struct free_range {
    struct free_range *next; // by address
    uintptr_t end;
} free_range;

static free_range *free_ranges;
static uintptr_t untouched_from; // free memory from here on is zeros, but for each free_range

rgc_fault rgc_wasm_fault;

static void join_with_next(free_range *range)
{
    free_range *next = range->next;
    if (next != NULL && (uintptr_t)next == range->end) {
        *range = *next;
        *next = (free_range){0};
    }
}

static void add_free_range(uintptr_t start, uintptr_t end)
{
    if (start == end) {
        return;
    }
    free_range *before = NULL;
    free_range **link = &free_ranges;
    for (; *link != NULL && (uintptr_t)*link < start; link = &before->next) {
        before = *link;
    }
    free_range *range = (free_range *)start;
    *range = (free_range){*link, end};
    *link = range;
    join_with_next(range);
    if (before != NULL) {
        join_with_next(before);
    }
}

static uintptr_t padding_at(uintptr_t address, size_t alignment)
{
    return -address & (alignment - 1);
}

static void *take_from_range(free_range **link, uintptr_t start, size_t size)
{
    free_range *range = *link;
    uintptr_t end = range->end;
    *link = range->next;
    *range = (free_range){0};
    add_free_range((uintptr_t)range, start);
    add_free_range(start + size, end);
    if (start < untouched_from) {
        size_t touched = untouched_from - start;
        __builtin_memset((void *)start, 0, touched < size ? touched : size);
    }
    untouched_from = start + size > untouched_from ? start + size : untouched_from;
    return (void *)start;
}

// Null unless the module has them.
__attribute__((weak)) void *malloc(size_t size);
__attribute__((weak)) void free(void *memory);

// Some mallocs, wasi-libc's until late 2022 among them, claim all the memory that exists at their
// first call. That must come before ours exists.
static void let_malloc_start(void)
{
    static bool has_started;
    if (!has_started && malloc != NULL && free != NULL) {
        has_started = true;
        void *volatile first = malloc(1);
        free(first);
    }
}

static bool grow_memory(size_t size)
{
    size_t pages = (size - 1) / WASM_PAGE_SIZE + 1;
    size_t first = __builtin_wasm_memory_grow(0, pages);
    if (first == SIZE_MAX) {
        return false;
    }
    // The address space's last page stays unused, so that no end wraps around to zero.
    uintptr_t end = (first + pages) * WASM_PAGE_SIZE;
    add_free_range(first * WASM_PAGE_SIZE, end != 0 ? end : end - RGC_PAGE_SIZE);
    return true;
}

void *rgc_wasm_acquire_pages(size_t size, size_t alignment)
{
    let_malloc_start();
    size_t missing = 0;
    do {
        uintptr_t memory_end = __builtin_wasm_memory_size(0) * WASM_PAGE_SIZE;
        missing = size;
        for (free_range **link = &free_ranges; *link != NULL; link = &(*link)->next) {
            uintptr_t address = (uintptr_t)*link;
            size_t length = (*link)->end - address;
            size_t padding = padding_at(address, alignment);
            size_t room = length > padding ? length - padding : 0;
            if (room >= size) {
                return take_from_range(link, address + padding, size);
            }
            missing = (*link)->end == memory_end ? size - room : size;
        }
    } while (grow_memory(missing));
    return NULL;
}

void rgc_wasm_release_pages(void *pages, size_t size)
{
    add_free_range((uintptr_t)pages, (uintptr_t)pages + size);
}

__attribute__((weak)) void *rgc_host_acquire_pages(void *host, size_t size, size_t alignment)
{
    (void)host;
    return rgc_wasm_acquire_pages(size, alignment);
}

__attribute__((weak)) void rgc_host_release_pages(void *host, void *pages, size_t size)
{
    (void)host;
    rgc_wasm_release_pages(pages, size);
}

__attribute__((weak)) uint64_t rgc_host_nanoseconds(void *host)
{
    (void)host;
    return 0;
}

__attribute__((weak)) void rgc_host_panic(void *host, const char *message, const void *address)
{
    (void)host;
    rgc_wasm_fault = (rgc_fault){.message = message, .place = address};
    __builtin_trap();
}
