// Memory from the host, counted against a limit. Any thread may acquire and release at any time.
#ifndef RIGEL_GC_PAGES_H
#define RIGEL_GC_PAGES_H

#include "../common/arithmetic.h"
#include "../common/atomics.h"

#include <rigel/gc_host.h>

#pragma GCC visibility push(hidden)

typedef struct rgc_pages {
    const rgc_config *config;
    size_t limit;
    size_t committed; // acquired and not discarded
    // The most that a space may take for objects at once. It changes under the heap's lock.
    size_t largest_growth;
} rgc_pages;

HOT_INLINE size_t rgc_page_size(const rgc_config *config)
{
#if RGC_RATIONING
    return rgc_max(config->page_size, RGC_PAGE_SIZE);
#else
    (void)config;
    return RGC_PAGE_SIZE;
#endif
}

// What the host will really set aside for `size` bytes.
HOT_INLINE size_t rgc_whole_pages(const rgc_config *config, size_t size)
{
    return rgc_round_up(size, rgc_page_size(config));
}

// Counts bytes that are about to take memory. Returns false, counting nothing, past the limit.
bool rgc_commit(rgc_pages *pages, size_t size);

HOT_INLINE void rgc_uncommit(rgc_pages *pages, size_t size)
{
    RGC_ADD(&pages->committed, -size);
}

// Zeroed pages for the collector's own tables, or null.
void *rgc_acquire(rgc_pages *pages, size_t size);

// Zeroed pages for objects, or null. `is_dense` says that small objects will fill them.
void *rgc_acquire_for_objects(rgc_pages *pages, size_t size, size_t alignment, bool is_dense);

// `start` may be null.
void rgc_release(rgc_pages *pages, void *start, size_t size);

#pragma GCC visibility pop

#endif
