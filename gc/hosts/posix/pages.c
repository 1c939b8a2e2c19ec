// The hooks that have nothing to do with threads: pages, the clock and panic.
#include <rigel/gc_posix.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    HUGE_PAGE_SIZE = 2 << 20,
    NANOSECONDS_PER_SECOND = 1000000000,
};

static uintptr_t align_up(uintptr_t value, size_t alignment)
{
    return (value + alignment - 1) & -alignment;
}

static size_t system_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

// Huge pages save most of the page faults and TLB misses. The collector asks for this much at once
// only when the heap is already several times as large.
void *rgc_posix_map_pages(size_t size, size_t alignment)
{
    bool is_huge = size >= HUGE_PAGE_SIZE;
    size = align_up(size, system_page_size());
    alignment = align_up(is_huge ? HUGE_PAGE_SIZE : alignment, system_page_size());
    size_t padding = alignment - system_page_size();
    char *mapping =
        mmap(NULL, size + padding, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) {
        return NULL;
    }
    char *pages = (char *)align_up((uintptr_t)mapping, alignment);
    size_t before = (size_t)(pages - mapping);
    if (before != 0) {
        munmap(mapping, before);
    }
    if (before != padding) {
        munmap(pages + size, padding - before);
    }
    if (is_huge) {
        madvise(pages, size, MADV_HUGEPAGE);
    }
    return pages;
}

__attribute__((weak)) void *rgc_host_acquire_pages(void *host, size_t size, size_t alignment)
{
    (void)host;
    return rgc_posix_map_pages(size, alignment);
}

void rgc_host_release_pages(void *host, void *pages, size_t size)
{
    (void)host;
    munmap(pages, size);
}

void rgc_posix_discard_pages(void *host, void *pages, size_t size)
{
    (void)host;
    // Locked memory cannot be discarded, nor part of a page that is larger than a block.
    bool is_whole = ((uintptr_t)pages | size) % system_page_size() == 0;
    if (!is_whole || madvise(pages, size, MADV_DONTNEED) != 0) {
        memset(pages, 0, size);
    }
}

uint64_t rgc_host_nanoseconds(void *host)
{
    (void)host;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

// Not through stdio's streams or malloc, whose locks a stopped thread may hold.
void rgc_host_panic(void *host, const char *message, const void *address)
{
    (void)host;
    char line[256];
    snprintf(line, sizeof line, "rigel: %s (at %p)\n", message, address);
    ssize_t ignored = write(STDERR_FILENO, line, strlen(line));
    (void)ignored;
    abort();
}
