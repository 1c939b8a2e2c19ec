// The hooks that have nothing to do with threads: pages, the clock and panic.
#include <rigel/gc_posix.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
    HUGE_PAGE_SIZE = 2 << 20,
    NANOSECONDS_PER_SECOND = 1000000000,
    // Enough for a new thread's stack, and for what a runtime maps to report an exception.
    SPARE_ADDRESS_SPACE = 16 << 20,
};

static size_t mapped_bytes;
static size_t most_mapped_bytes;

static uintptr_t align_up(uintptr_t value, size_t alignment)
{
    return (value + alignment - 1) & -alignment;
}

size_t rgc_posix_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void *map_aligned(size_t size, size_t alignment)
{
    size = align_up(size, rgc_posix_page_size());
    alignment = align_up(alignment, rgc_posix_page_size());
    size_t padding = alignment - rgc_posix_page_size();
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
    return pages;
}

// Where address space is limited, the heap must not take the last of it, or the process could not
// even report that memory has run out. What it has had before it may have again, as the reserve
// depends on that.
static bool leaves_address_space(size_t size)
{
    struct rlimit limit;
    if (__atomic_load_n(&mapped_bytes, __ATOMIC_RELAXED) + size <=
            __atomic_load_n(&most_mapped_bytes, __ATOMIC_RELAXED) ||
        getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
        return true;
    }
    // A table cannot collect to make room, so it may take some of what objects have had to leave.
    size += size < RGC_BLOCK_SIZE ? SPARE_ADDRESS_SPACE / 4 : SPARE_ADDRESS_SPACE;
    void *probe = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return probe != MAP_FAILED && munmap(probe, size) == 0;
}

static void count_mapping(size_t size)
{
    size_t mapped = __atomic_add_fetch(&mapped_bytes, size, __ATOMIC_RELAXED);
    if (mapped > __atomic_load_n(&most_mapped_bytes, __ATOMIC_RELAXED)) {
        __atomic_store_n(&most_mapped_bytes, mapped, __ATOMIC_RELAXED);
    }
}

// A huge page takes all its memory at the first touch, and the kernel makes one again, unasked, of
// a range that was partly discarded. So no mapping is left open to them, whatever the system's
// default is.
void *rgc_posix_map_pages(size_t size, size_t alignment)
{
    if (!leaves_address_space(size)) {
        return NULL;
    }
    void *pages = map_aligned(size, size % HUGE_PAGE_SIZE == 0 ? HUGE_PAGE_SIZE : alignment);
    if (pages != NULL) {
        count_mapping(size);
        madvise(pages, size, MADV_NOHUGEPAGE);
    }
    return pages;
}

// Huge pages save most of the page faults and TLB misses. Those that exist stay when the range is
// closed to them again.
static void fill_with_huge_pages(void *pages, size_t size)
{
    if (((uintptr_t)pages | size) % HUGE_PAGE_SIZE != 0) {
        return;
    }
    madvise(pages, size, MADV_HUGEPAGE);
    for (size_t offset = 0; offset < size; offset += HUGE_PAGE_SIZE) {
        ((volatile char *)pages)[offset] = 0;
    }
    madvise(pages, size, MADV_NOHUGEPAGE);
}

void *rgc_posix_acquire_dense_pages(void *host, size_t size, size_t alignment)
{
    void *pages = rgc_host_acquire_pages(host, size, alignment);
    if (pages != NULL) {
        fill_with_huge_pages(pages, size);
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
    __atomic_sub_fetch(&mapped_bytes, size, __ATOMIC_RELAXED);
    munmap(pages, size);
}

void rgc_posix_discard_pages(void *host, void *pages, size_t size)
{
    (void)host;
    // Locked memory cannot be discarded. Nor can part of a page, which a host that does not give
    // rgc_config.page_size may ask for.
    bool is_whole = ((uintptr_t)pages | size) % rgc_posix_page_size() == 0;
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
