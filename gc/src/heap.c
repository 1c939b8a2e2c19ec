// A heap's life, and the memory that it takes from the host.
#include "core.h"

enum {
    DEFAULT_SMALLEST_BUDGET = 4 << 20,
    DEFAULT_CHUNK_SIZE = 2 << 20,
    DEFAULT_GROWTH_PERCENT = 100,
    DEFAULT_DOTNET_VERSION = 10,
};

void *rgc_acquire_within(rgc_heap *heap, size_t size, size_t alignment, size_t limit)
{
    size = rgc_round_up(size, RGC_PAGE_SIZE);
    if (!RGC_ACCOUNTING) {
        return rgc_host_acquire_pages(heap->config.host, size, alignment);
    }
    // Counted first, so that threads asking at once cannot pass the limit together.
    size_t total =
        RGC_THREADS ? rgc_add_size(&heap->acquired_bytes, size) : heap->acquired_bytes + size;
    bool allowed = total >= size && rgc_is_within(heap, total, limit);
    void *pages = allowed ? rgc_host_acquire_pages(heap->config.host, size, alignment) : NULL;
    if (RGC_THREADS && pages == NULL) {
        rgc_add_size(&heap->acquired_bytes, -size);
    } else if (!RGC_THREADS && pages != NULL) {
        heap->acquired_bytes = total;
    }
    return pages;
}

void *rgc_acquire(rgc_heap *heap, size_t size, size_t alignment)
{
    return rgc_acquire_within(heap, size, alignment, rgc_load_size(&heap->config.limit));
}

void rgc_release(rgc_heap *heap, void *pages, size_t size)
{
    size = rgc_round_up(size, RGC_PAGE_SIZE);
    if (pages != NULL) {
        rgc_add_size(&heap->acquired_bytes, RGC_ACCOUNTING ? -size : 0);
        rgc_host_release_pages(heap->config.host, pages, size);
    }
}

void *rgc_reacquire(rgc_heap *heap, void *pages, size_t old_size, size_t size)
{
    void *larger = rgc_acquire(heap, size, RGC_PAGE_SIZE);
    if (larger != NULL && pages != NULL) {
        __builtin_memcpy(larger, pages, old_size);
        rgc_release(heap, pages, old_size);
    }
    return larger;
}

static size_t or_default(size_t value, size_t fallback)
{
    return value != 0 ? value : fallback;
}

static void fill_in_defaults(rgc_config *config)
{
    if (RGC_COLLECTS || !RGC_MINIMAL) {
        config->chunk_size = or_default(config->chunk_size, DEFAULT_CHUNK_SIZE);
    }
    if (RGC_COLLECTS) {
        config->smallest_budget = or_default(config->smallest_budget, DEFAULT_SMALLEST_BUDGET);
        config->growth_percent = or_default(config->growth_percent, DEFAULT_GROWTH_PERCENT);
    }
    if (RGC_OBJECTS == RGC_OBJECTS_METHOD_TABLE) {
        config->dotnet_version = or_default(config->dotnet_version, DEFAULT_DOTNET_VERSION);
    }
    if (RGC_DEBUGGING) {
        config->poison |= config->stress != 0;
    }
    if (RGC_THREADS) {
        config->helpers.count = rgc_min(config->helpers.count, RGC_MAX_HELPERS);
    }
}

rgc_heap *rgc_create(const rgc_config *config)
{
    size_t size = rgc_round_up(sizeof(rgc_heap), RGC_PAGE_SIZE);
    size_t limit = or_default(config->limit, SIZE_MAX);
    bool is_allowed = RGC_ACCOUNTING ? size <= limit : config->limit == 0;
    rgc_heap *heap = is_allowed ? rgc_host_acquire_pages(config->host, size, RGC_PAGE_SIZE) : NULL;
    if (heap == NULL) {
        return NULL;
    }
    __builtin_memcpy(&heap->config, config, sizeof *config);
    fill_in_defaults(&heap->config);
    if (RGC_ACCOUNTING) {
        heap->config.limit = limit;
        heap->acquired_bytes = size;
    }
    if (RGC_OBJECTS == RGC_OBJECTS_METHOD_TABLE) {
        heap->references_flag = rgc_references_flag(heap->config.dotnet_version);
    }
    if (RGC_COLLECTS) {
        rgc_plan(heap, 0, RGC_FULL);
    }
    return heap;
}

void rgc_destroy(rgc_heap *heap)
{
    rgc_space_destroy(heap);
    if (RGC_LIFETIME) {
        rgc_destroy_handles(heap);
    }
#if RGC_COLLECTS
    rgc_shrink_mark_stack(&heap->marker);
    rgc_release(heap, heap->helper_markers, heap->config.helpers.count * sizeof(rgc_marker));
#endif
    rgc_release(heap, heap, sizeof *heap);
}

const rgc_config *rgc_get_config(const rgc_heap *heap)
{
    return &heap->config;
}

bool rgc_set_limit(rgc_heap *heap, size_t limit)
{
    limit = or_default(limit, SIZE_MAX);
    if (!RGC_ACCOUNTING || !rgc_is_within(heap, rgc_load_size(&heap->acquired_bytes), limit)) {
        return false;
    }
    __atomic_store_n(&heap->config.limit, limit, __ATOMIC_RELAXED);
    return true;
}
