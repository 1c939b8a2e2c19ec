#include "triggers.h"

#include "collection.h"
#include "mutators.h"

enum {
    STRESS_FULL_ONE_IN = 4,
    // Rounding makes slots at most this part larger than their objects: an eighth of the slots.
    ROUNDING_DIVISOR = 7,
    // A promise is kept for about this much longer than was asked, so that the threads need not be
    // stopped for an exact count again and again as its end comes near.
    PROMISE_MARGIN = 512 << 10,
};

#if RGC_COLLECTS

static void collect_under_stress(rgc_thread *thread)
{
    rgc_heap *heap = thread->heap;
    if (++heap->stress_countdown < heap->config.stress) {
        return;
    }
    heap->stress_countdown = 0;
    // An irregular pattern, so that no loop meets the same kind at the same place each time.
    const uint32_t multiplier = 1664525;
    const uint32_t increment = 1013904223;
    heap->stress_pattern = heap->stress_pattern * multiplier + increment;
    bool is_full = heap->stress_pattern < UINT32_MAX / STRESS_FULL_ONE_IN;
    rgc_run_collection(thread, is_full ? RGC_FULL : RGC_MINOR, RGC_REASON_STRESS);
}

// The heap's total includes the runs that threads have opened and not filled, and there may be any
// number of threads. Before it ends a promise, it is made exact.
static bool is_promise_still_due(rgc_thread *thread, size_t slot_size)
{
    (void)thread, (void)slot_size;
#if RGC_THREADS
    rgc_heap *heap = thread->heap;
    if (RGC_LOAD(&heap->promised_until) != 0) {
        rgc_stop(thread);
        rgc_resume(thread);
        return rgc_get_budget(heap) >= (uint64_t)slot_size + PROMISE_MARGIN;
    }
#endif
    return false;
}

void rgc_collect_if_due(rgc_thread *thread, size_t slot_size)
{
    rgc_heap *heap = thread->heap;
    if (rgc_is_stressed(&heap->config) && RGC_LOAD(&heap->promised_until) == 0) {
        collect_under_stress(thread);
    }
    rgc_report_allocation(thread);
    // Counting the request lets a large object reuse what the one before it has left.
    if (rgc_get_budget(heap) < slot_size && !is_promise_still_due(thread, slot_size)) {
        rgc_run_collection(thread, heap->plan.next_kind, RGC_REASON_BUDGET);
    }
}

#endif

// --- Promises of no collections

// Empty memory that the heap holds is room too.
static bool has_room_for(rgc_heap *heap, uint64_t bytes)
{
    size_t taken = RGC_LOAD(&heap->pages.committed) - rgc_space_empty_bytes(&heap->space);
    return bytes <= rgc_excess(RGC_LOAD(&heap->pages.limit), taken);
}

// Also brings in what threads have allocated and not reported, which the promise must not count.
static bool make_promise(rgc_thread *thread, uint64_t slot_bytes)
{
    rgc_heap *heap = thread->heap;
    rgc_stop(thread);
    bool has_room = has_room_for(heap, slot_bytes + PROMISE_MARGIN);
    if (has_room) {
        uint64_t end = heap->statistics.allocated_bytes + slot_bytes + (uint64_t)2 * PROMISE_MARGIN;
        RGC_STORE(&heap->promised_until, end);
    }
    rgc_resume(thread);
    return has_room;
}

bool rgc_begin_no_collections(rgc_thread *thread, uint64_t object_bytes)
{
    rgc_heap *heap = thread->heap;
    if (object_bytes > SIZE_MAX / 2) {
        return false;
    }
    uintptr_t entered = rgc_enter_and_lock(heap);
    // A program may do all its allocating under promises, and must still be collected.
    rgc_end_no_collections(heap);
    rgc_collect_if_due(thread, 1);
    uint64_t slot_bytes = object_bytes + object_bytes / ROUNDING_DIVISOR;
    bool has_promised = make_promise(thread, slot_bytes);
#if RGC_COLLECTS
    if (!has_promised && slot_bytes < RGC_LOAD(&heap->pages.limit)) {
        rgc_run_collection(thread, RGC_THOROUGH, RGC_REASON_NO_MEMORY);
        has_promised = make_promise(thread, slot_bytes);
    }
#endif
    rgc_unlock_and_leave(heap, entered);
    return has_promised;
}

void rgc_end_no_collections(rgc_heap *heap)
{
    RGC_STORE(&heap->promised_until, 0);
}
