#include "budget.h"

uint64_t rgc_get_budget(const rgc_heap *heap)
{
    uint64_t allocated = RGC_LOAD(&heap->statistics.allocated_bytes);
    uint64_t planned = RGC_LOAD(&heap->planned_collection);
    uint64_t promised = RGC_LOAD(&heap->promised_until);
    uint64_t due = planned > promised ? planned : promised;
    return due > allocated ? due - allocated : 0;
}

void rgc_set_budget(rgc_heap *heap, uint64_t bytes)
{
    uint64_t allocated = RGC_LOAD(&heap->statistics.allocated_bytes);
    uint64_t due = allocated + bytes;
    RGC_STORE(&heap->planned_collection, due < allocated ? UINT64_MAX : due);
}

void rgc_set_soft_limit(rgc_heap *heap, size_t bytes)
{
    RGC_STORE(&heap->soft_limit, bytes);
}

#if RGC_COLLECTS

// The plan changes only while the world is stopped, so a critical region is enough to read it.
bool rgc_is_due(const rgc_heap *heap, rgc_collection_kind kind)
{
    uintptr_t entered = rgc_enter(heap);
    bool is_due = rgc_is_nearly_due(&heap->plan, kind, RGC_LOAD(&heap->statistics.allocated_bytes));
    rgc_leave(heap, entered);
    return is_due;
}

static size_t ceiling_of(const rgc_heap *heap)
{
    size_t limit = rgc_excess(RGC_LOAD(&heap->pages.limit), heap->config.reserve);
    size_t soft_limit = RGC_LOAD(&heap->soft_limit);
    return soft_limit != 0 ? rgc_min(soft_limit, limit) : limit;
}

rgc_facts rgc_gather_facts(const rgc_heap *heap)
{
    const rgc_statistics *totals = &heap->statistics;
    return (rgc_facts){
        .allocated_bytes = totals->allocated_bytes,
        .kind = (rgc_collection_kind)heap->current.kind,
        .should_release = heap->current.reason == RGC_REASON_REQUEST ||
                          heap->current.reason == RGC_REASON_NO_MEMORY,
        .thread_count = heap->thread_count,
        .used_bytes = (size_t)(totals->allocated_bytes - totals->freed_bytes),
        .idle_bytes = heap->idle_bytes,
        .occupied_bytes = rgc_space_tied_bytes(&heap->space),
        .ceiling = ceiling_of(heap),
        .room_divisor = RGC_SHARE_OF_LAST_ROOM,
    };
}

void rgc_make_plan(rgc_heap *heap)
{
    rgc_facts facts = rgc_gather_facts(heap);
    heap->plan = rgc_plan_after(&heap->plan, &heap->config, &facts);
    rgc_set_budget(heap, heap->plan.budget);
    if (heap->current.reason != RGC_REASON_REQUEST) {
        RGC_STORE(&heap->promised_until, 0);
    }
}

#else

bool rgc_is_due(const rgc_heap *heap, rgc_collection_kind kind)
{
    (void)heap, (void)kind;
    return false;
}

#endif
