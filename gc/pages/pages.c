#include "pages.h"

typedef void *(*page_source)(void *host, size_t size, size_t alignment);

bool rgc_commit(rgc_pages *pages, size_t size)
{
    size_t committed = RGC_LOAD(&pages->committed);
    do {
        if (size > rgc_excess(RGC_LOAD(&pages->limit), committed)) {
            return false;
        }
    } while (!RGC_REPLACE(&pages->committed, &committed, committed + size));
    return true;
}

// The bytes are counted first, so that threads that ask at once cannot pass the limit together.
HOT_INLINE void *acquire_from(page_source source, rgc_pages *pages, size_t size, size_t alignment)
{
    size = rgc_whole_pages(pages->config, size);
    if (!rgc_commit(pages, size)) {
        return NULL;
    }
    void *start = source(pages->config->host, size, alignment);
    if (start == NULL) {
        rgc_uncommit(pages, size);
    }
    return start;
}

void *rgc_acquire(rgc_pages *pages, size_t size)
{
    return acquire_from(rgc_host_acquire_pages, pages, size, RGC_PAGE_SIZE);
}

void *rgc_acquire_for_objects(rgc_pages *pages, size_t size, size_t alignment, bool is_dense)
{
    (void)is_dense;
#if RGC_RATIONING
    if (size > pages->largest_growth) {
        return NULL;
    }
#endif
#if RGC_FAST_PATHS
    if (is_dense && pages->config->acquire_dense_pages != NULL) {
        return acquire_from(pages->config->acquire_dense_pages, pages, size, alignment);
    }
#endif
    return acquire_from(rgc_host_acquire_pages, pages, size, alignment);
}

void rgc_release(rgc_pages *pages, void *start, size_t size)
{
    if (start != NULL) {
        size = rgc_whole_pages(pages->config, size);
        rgc_uncommit(pages, size);
        rgc_host_release_pages(pages->config->host, start, size);
    }
}
