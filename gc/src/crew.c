// Marking on several threads. Each has its own stack; one with work to spare puts the oldest part
// of it, which leads to the most, in a pool when another is idle.
#include "core.h"

#if RGC_COLLECTS

enum {
    POOL_CAPACITY = 128,
    ENTRIES_BETWEEN_OFFERS = 512,
};

struct rgc_crew {
    rgc_heap *heap;
    rgc_marker *markers; // the helpers'
    bool locked;
    size_t arrived;
    size_t working; // threads that have taken work and not finished it
    size_t idle;
    size_t pooled;
    uintptr_t pool[POOL_CAPACITY];
};

static void yield(const rgc_crew *crew)
{
    crew->heap->config.helpers.yield(crew->heap->config.host);
}

static void lock_crew(rgc_crew *crew)
{
    while (__atomic_test_and_set(&crew->locked, __ATOMIC_ACQUIRE)) {
        yield(crew);
    }
}

static void unlock_crew(rgc_crew *crew)
{
    __atomic_clear(&crew->locked, __ATOMIC_RELEASE);
}

void rgc_crew_defer(rgc_crew *crew, uintptr_t object)
{
    lock_crew(crew);
    rgc_space_defer(crew->heap, object);
    crew->heap->current.mark_stack_overflows++;
    crew->heap->marker.overflowed = true;
    unlock_crew(crew);
}

static void offer_work(rgc_crew *crew, rgc_marker *marker)
{
    size_t depth = (size_t)(marker->top - marker->base);
    if (depth < 2 || rgc_load_size(&crew->idle) == 0 || rgc_load_size(&crew->pooled) != 0) {
        return;
    }
    lock_crew(crew);
    size_t pooled = rgc_load_size(&crew->pooled);
    size_t count = rgc_min(depth / 2, POOL_CAPACITY - pooled);
    for (size_t index = 0; index < count; index++) {
        crew->pool[pooled + index] = marker->base[index];
        marker->base[index] = *--marker->top;
    }
    rgc_add_size(&crew->pooled, count);
    unlock_crew(crew);
}

// Waits for a share of the pool. Returns false once nobody has any work left.
static bool take_work(rgc_crew *crew, rgc_marker *marker)
{
    rgc_add_size(&crew->idle, 1);
    for (;;) {
        while (rgc_load_size(&crew->pooled) == 0 && rgc_load_size(&crew->working) != 0) {
            yield(crew);
        }
        lock_crew(crew);
        size_t pooled = rgc_load_size(&crew->pooled);
        size_t idle = rgc_load_size(&crew->idle);
        size_t count = (pooled + idle - 1) / idle;
        bool is_over = pooled == 0 && rgc_load_size(&crew->working) == 0;
        if (count != 0) {
            __builtin_memcpy(marker->top, &crew->pool[pooled - count], count * sizeof *crew->pool);
            marker->top += count;
            rgc_add_size(&crew->working, 1);
            rgc_add_size(&crew->pooled, -count);
        }
        rgc_add_size(&crew->idle, count != 0 || is_over ? -(size_t)1 : 0);
        unlock_crew(crew);
        if (count != 0 || is_over) {
            return !is_over;
        }
    }
}

static bool scan_more_cards(rgc_crew *crew, rgc_marker *marker)
{
    rgc_cards cards;
    lock_crew(crew);
    bool has_cards = RGC_GENERATIONS && rgc_space_take_cards(crew->heap, &cards);
    unlock_crew(crew);
    if (RGC_GENERATIONS && has_cards) {
        rgc_space_scan_cards(marker, cards);
    }
    return has_cards;
}

// The first thread to arrive carries on with the collector's own stack.
static void mark_in_crew(void *argument)
{
    rgc_crew *crew = argument;
    size_t place = rgc_add_size(&crew->arrived, 1) - 1;
    rgc_marker *marker = place == 0 ? &crew->heap->marker : &crew->markers[place - 1];
    if (place > crew->heap->config.helpers.count) {
        return;
    }
    rgc_start_marker(marker, crew->heap);
    marker->crew = crew;
    rgc_add_size(&crew->working, place != 0);
    do {
        do {
            while (!rgc_drain(marker, ENTRIES_BETWEEN_OFFERS)) {
                offer_work(crew, marker);
            }
        } while (scan_more_cards(crew, marker));
        rgc_add_size(&crew->working, -(size_t)1);
    } while (take_work(crew, marker));
    marker->crew = NULL;
    if (place != 0) {
        rgc_shrink_mark_stack(marker);
    }
}

// Without memory for the helpers' stacks this does nothing, and the caller marks alone.
void rgc_drain_with_crew(rgc_marker *marker)
{
    rgc_heap *heap = marker->heap;
    if (heap->helper_markers == NULL && !marker->cannot_grow) {
        size_t size = heap->config.helpers.count * sizeof(rgc_marker);
        heap->helper_markers = rgc_acquire(heap, size, RGC_PAGE_SIZE);
    }
    if (heap->helper_markers != NULL) {
        rgc_crew crew = {.heap = heap, .markers = heap->helper_markers, .working = 1};
        heap->config.helpers.run(heap->config.host, mark_in_crew, &crew);
    }
}

#endif
