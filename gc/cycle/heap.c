// Creating and destroying a heap.
#include "budget.h"
#include "description.h"

enum {
    DEFAULT_SMALLEST_BUDGET = 4 << 20,
    DEFAULT_CHUNK_SIZE = 2 << 20,
    DEFAULT_GROWTH_PERCENT = 100,
    DEFAULT_DOTNET_VERSION = 10,
};

const char RGC_CHOICES = 0;

static size_t or_default(size_t value, size_t fallback)
{
    return value != 0 ? value : fallback;
}

static void fill_in_defaults(rgc_config *config)
{
    config->chunk_size = or_default(config->chunk_size, DEFAULT_CHUNK_SIZE);
#if RGC_COLLECTS
    config->smallest_budget = or_default(config->smallest_budget, DEFAULT_SMALLEST_BUDGET);
    config->growth_percent = or_default(config->growth_percent, DEFAULT_GROWTH_PERCENT);
#endif
#if RGC_OBJECTS == RGC_OBJECTS_METHOD_TABLE
    config->dotnet_version = or_default(config->dotnet_version, DEFAULT_DOTNET_VERSION);
#endif
#if RGC_DEBUGGING
    config->poison |= config->stress != 0;
#endif
#if RGC_THREADS
    config->helpers.count = rgc_min(config->helpers.count, RGC_MAX_HELPERS);
#endif
}

static void connect_parts(rgc_heap *heap)
{
    heap->pages.config = &heap->config;
    heap->space.pages = &heap->pages;
    heap->references_flag = rgc_references_flag(heap->config.dotnet_version);
#if RGC_LIFETIME
    heap->unlimited_pages = (rgc_pages){.config = &heap->config, .limit = SIZE_MAX};
    heap->lifetime.pages = heap->config.handles_pass_limit ? &heap->unlimited_pages : &heap->pages;
#endif
}

// A heap that lacks part of its reserve cannot grow, so one that can never have it all keeps none.
static void take_reserve(rgc_heap *heap)
{
    while (!rgc_fill_reserve(&heap->reserve, &heap->pages)) {
        rgc_release_reserve(&heap->reserve, &heap->pages);
        heap->config.reserve = 0;
    }
}

rgc_heap *rgc_create(const rgc_config *config)
{
    size_t size = rgc_whole_pages(config, sizeof(rgc_heap));
    size_t limit = or_default(config->limit, SIZE_MAX);
    rgc_heap *heap =
        size <= limit ? rgc_host_acquire_pages(config->host, size, RGC_PAGE_SIZE) : NULL;
    if (heap == NULL) {
        return NULL;
    }
    heap->config = *config;
    heap->config.limit = limit;
    heap->pages.limit = limit;
    heap->pages.committed = size;
    fill_in_defaults(&heap->config);
    connect_parts(heap);
    rgc_describe(heap);
    take_reserve(heap);
    rgc_make_first_plan(heap);
    return heap;
}

void rgc_destroy(rgc_heap *heap)
{
    rgc_space_destroy(&heap->space);
    rgc_destroy_tables(&heap->lifetime);
    rgc_release_reserve(&heap->reserve, &heap->pages);
#if RGC_COLLECTS
    rgc_reset_work_list(&heap->marker.tracer.work, &heap->pages);
    rgc_release_crew(&heap->marker.crew, &heap->pages);
#endif
    RIGEL_ASSERT(heap->pages.committed == rgc_whole_pages(&heap->config, sizeof *heap));
    rgc_release(&heap->pages, heap, sizeof *heap);
}

const rgc_config *rgc_get_config(const rgc_heap *heap)
{
    return &heap->config;
}

bool rgc_set_limit(rgc_heap *heap, size_t limit)
{
    limit = or_default(limit, SIZE_MAX);
    if (RGC_LOAD(&heap->pages.committed) > limit) {
        return false;
    }
    RGC_STORE(&heap->pages.limit, limit);
    RGC_STORE(&heap->config.limit, limit);
    return true;
}
