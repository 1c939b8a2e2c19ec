#include "statistics.h"

#include "mutators.h"

static uint64_t committed_bytes(const rgc_heap *heap)
{
    return RGC_LOAD(&heap->pages.committed) + RGC_LOAD(&heap->unlimited_pages.committed);
}

static uint64_t count_handles(const rgc_lifetime *lifetime)
{
    uint64_t count = 0;
    for (size_t kind = 0; kind < RGC_ENTRY_KINDS; kind++) {
        count += kind != RGC_FINALIZER_ENTRY ? RGC_LOAD(&lifetime->tables[kind].taken) : 0;
    }
    return count;
}

#if RGC_STATISTICS

void rgc_raise(const rgc_heap *heap, rgc_event_kind kind, uint64_t requested_bytes)
{
    RIGEL_ASSERT(heap->is_locked);
    if (heap->config.on_event != NULL) {
        rgc_event event = {kind, &heap->current, requested_bytes};
        heap->config.on_event(heap->config.host, &event);
    }
}

#if RGC_COLLECTS

void rgc_open_record(rgc_heap *heap)
{
    heap->current.number = heap->statistics.collections + 1;
    heap->current.heap_bytes_before = rgc_space_occupied_bytes(&heap->space);
}

void rgc_close_record(rgc_heap *heap)
{
    rgc_collection *current = &heap->current;
    rgc_statistics *totals = &heap->statistics;
    uint64_t already_old = current->kind == RGC_MINOR ? totals->last.used_bytes : 0;
    current->used_bytes = totals->allocated_bytes - totals->freed_bytes;
    current->promoted_bytes = current->used_bytes - already_old;
    current->heap_bytes = rgc_space_occupied_bytes(&heap->space);
    current->fragmented_bytes = current->heap_bytes - current->used_bytes;
    current->committed_bytes = committed_bytes(heap);
    current->pinned_objects += RGC_LOAD(&heap->lifetime.tables[RGC_HANDLE_PINNED].taken);
    current->mark_stack_overflows = heap->marker.tracer.deferred;
    current->pause_nanoseconds = rgc_now(heap) - current->start_nanoseconds;
    totals->collections++;
    totals->full_collections += current->kind != RGC_MINOR;
    totals->freed_objects += current->freed_objects;
    totals->promoted_bytes += current->promoted_bytes;
    totals->total_pause_nanoseconds += current->pause_nanoseconds;
    if (current->pause_nanoseconds > totals->longest_pause_nanoseconds) {
        totals->longest_pause_nanoseconds = current->pause_nanoseconds;
    }
    totals->last = *current;
}

#endif
#endif

// Only the allocated total changes while the world runs, so the rest needs no lock.
static void read_statistics(const rgc_thread *thread, rgc_statistics *statistics)
{
    const rgc_heap *heap = thread->heap;
    const rgc_statistics *totals = &heap->statistics;
    uint64_t unreported = rgc_thread_allocated_bytes(thread) - thread->reported_bytes;
    uint64_t allocated = RGC_LOAD(&totals->allocated_bytes) + unreported;
    *statistics = (rgc_statistics){
        .collections = totals->collections,
        .full_collections = totals->full_collections,
        .allocated_bytes = allocated,
        .freed_objects = totals->freed_objects,
        .freed_bytes = totals->freed_bytes,
        .promoted_bytes = totals->promoted_bytes,
        .used_bytes = allocated - totals->freed_bytes,
        .committed_bytes = committed_bytes(heap),
        .handles = count_handles(&heap->lifetime),
        .pending_finalizers = RGC_LOAD(&heap->lifetime.queues.length),
        .total_pause_nanoseconds = totals->total_pause_nanoseconds,
        .longest_pause_nanoseconds = totals->longest_pause_nanoseconds,
        .last = totals->last,
        .reserve_bytes = rgc_reserve_bytes(&heap->reserve, &heap->pages),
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
    uintptr_t entered = rgc_begin_inspection(thread);
    read_statistics(thread, statistics);
    rgc_end_inspection(thread, entered);
}
