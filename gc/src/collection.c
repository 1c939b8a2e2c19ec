// One collection, from stopping the world to its statistics.
#include "core.h"

static uint64_t committed_bytes(const rgc_heap *heap)
{
    return rgc_load_size(&heap->acquired_bytes) - rgc_load_size(&heap->discarded_bytes);
}

#if RGC_COLLECTS

static uint64_t now(const rgc_heap *heap)
{
    return RGC_STATISTICS ? rgc_host_nanoseconds(heap->config.host) : 0;
}

static void mark_ranges(rgc_heap *heap)
{
    for (const rgc_range *range = heap->roots; range != NULL; range = range->next) {
        for (size_t index = 0; index < range->size / sizeof(void *); index++) {
            rgc_mark_root(&heap->marker, (void **)range->start + index, range->flags);
        }
    }
}

static void mark_heap(rgc_thread *collector)
{
    rgc_heap *heap = collector->heap;
    rgc_start_marker(&heap->marker, heap);
    if (RGC_GENERATIONS && heap->current.kind == RGC_MINOR) {
        rgc_mark_from_cards(&heap->marker);
    } else {
        rgc_space_forget_marks(heap);
    }
    rgc_host_scan_roots(heap->config.host, collector, rgc_mark_root, &heap->marker);
    mark_ranges(heap);
    if (RGC_LIFETIME) {
        rgc_apply_lifetime_rules(heap);
    } else {
        rgc_finish_marking(&heap->marker);
    }
    if (!RGC_GENERATIONS || heap->current.kind != RGC_MINOR) {
        rgc_shrink_mark_stack(&heap->marker);
    }
    if (RGC_GENERATIONS && rgc_has_generations(heap)) {
        rgc_space_clean_cards(heap);
        if (RGC_LIFETIME) {
            rgc_clean_handle_cards(heap);
        }
    }
}

static void free_garbage(rgc_heap *heap)
{
    rgc_collection *current = &heap->current;
    rgc_statistics *totals = &heap->statistics;
    rgc_space_sweep(heap, current);
    totals->freed_bytes += current->freed_bytes;
    current->used_bytes = totals->allocated_bytes - totals->freed_bytes;
    size_t spare = rgc_plan(heap, (size_t)current->used_bytes, (rgc_collection_kind)current->kind);
    rgc_space_trim(heap, spare);
}

static void record_statistics(rgc_heap *heap)
{
    rgc_collection *current = &heap->current;
    rgc_statistics *totals = &heap->statistics;
    uint64_t already_old = current->kind == RGC_MINOR ? totals->last.used_bytes : 0;
    current->number = ++totals->collections;
    current->promoted_bytes = current->used_bytes - already_old;
    current->heap_bytes = rgc_space_occupied_bytes(heap);
    current->fragmented_bytes = current->heap_bytes - current->used_bytes;
    current->committed_bytes = committed_bytes(heap);
    current->pause_nanoseconds = now(heap) - current->start_nanoseconds;
    totals->full_collections += current->kind != RGC_MINOR;
    totals->freed_objects += current->freed_objects;
    totals->promoted_bytes += current->promoted_bytes;
    totals->total_pause_nanoseconds += current->pause_nanoseconds;
    if (current->pause_nanoseconds > totals->longest_pause_nanoseconds) {
        totals->longest_pause_nanoseconds = current->pause_nanoseconds;
    }
    totals->last = *current;
}

void rgc_run_collection(rgc_thread *thread, rgc_collection_kind kind, rgc_reason reason)
{
    rgc_heap *heap = thread->heap;
    rgc_collection *current = &heap->current;
    uint64_t start = now(heap);
    // First, as another collection may run in the meantime: see rgc_host_stop_world.
    rgc_stop(thread);
    __builtin_memset(current, 0, sizeof *current);
    current->kind = kind == RGC_MINOR && !rgc_has_generations(heap) ? RGC_FULL : kind;
    current->reason = reason;
    if (RGC_STATISTICS) {
        current->number = heap->statistics.collections + 1;
        current->start_nanoseconds = start;
        current->heap_bytes_before = rgc_space_occupied_bytes(heap);
    }
    rgc_raise(heap, RGC_EVENT_START, 0);
    if (rgc_verifies(heap)) {
        rgc_verify_stopped(thread);
    }
    mark_heap(thread);
    rgc_raise(heap, RGC_EVENT_MARKED, 0);
    free_garbage(heap);
    if (rgc_verifies(heap)) {
        rgc_verify_stopped(thread);
    }
    if (RGC_STATISTICS) {
        record_statistics(heap);
    }
    rgc_resume(thread);
    rgc_raise(heap, RGC_EVENT_END, 0);
}

#endif

void rgc_collect(rgc_thread *thread, rgc_collection_kind kind)
{
    if (RGC_COLLECTS) {
        uintptr_t entered = rgc_enter_and_lock(thread->heap);
        rgc_run_collection(thread, kind, RGC_REASON_REQUEST);
        rgc_unlock_and_leave(thread->heap, entered);
    }
}

bool rgc_is_marked(rgc_heap *heap, const void *object)
{
    return rgc_space_is_marked(&heap->space, (uintptr_t)object);
}

bool rgc_is_old(const rgc_heap *heap, const void *object)
{
    if (!rgc_has_generations(heap)) {
        return false;
    }
    uintptr_t entered = rgc_enter(heap);
    bool is_old = rgc_is_marked((rgc_heap *)heap, object);
    rgc_leave(heap, entered);
    return is_old;
}

// Only the allocated total changes while the world runs, so the rest needs no lock.
static void read_statistics(const rgc_thread *thread, rgc_statistics *statistics)
{
    const rgc_heap *heap = thread->heap;
    const rgc_statistics *totals = &heap->statistics;
    uint64_t unreported = rgc_thread_allocated_bytes(thread) - thread->reported_bytes;
    uint64_t allocated = rgc_load_total(&totals->allocated_bytes) + unreported;
    *statistics = (rgc_statistics){
        .collections = totals->collections,
        .full_collections = totals->full_collections,
        .allocated_bytes = allocated,
        .freed_objects = totals->freed_objects,
        .freed_bytes = totals->freed_bytes,
        .promoted_bytes = totals->promoted_bytes,
        .used_bytes = allocated - totals->freed_bytes,
        .committed_bytes = committed_bytes(heap),
        .handles = rgc_load_size(&heap->lifetime.handle_count),
        .pending_finalizers = rgc_load_size(&heap->lifetime.queued_count),
        .total_pause_nanoseconds = totals->total_pause_nanoseconds,
        .longest_pause_nanoseconds = totals->longest_pause_nanoseconds,
        .last = totals->last,
    };
}

void rgc_get_statistics(rgc_thread *thread, rgc_statistics *statistics)
{
    uintptr_t entered = rgc_enter(thread->heap);
    read_statistics(thread, statistics);
    rgc_leave(thread->heap, entered);
}

void rgc_get_exact_statistics(rgc_thread *thread, rgc_statistics *statistics)
{
    uintptr_t entered = rgc_enter_and_lock(thread->heap);
    rgc_stop(thread);
    read_statistics(thread, statistics);
    rgc_resume(thread);
    rgc_unlock_and_leave(thread->heap, entered);
}
