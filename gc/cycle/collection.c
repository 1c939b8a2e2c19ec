// A collection is a list of phases. Each says whether it needs the world stopped, and the list is
// run without a break, so the program sees one pause.
#include "collection.h"

#include "budget.h"
#include "compaction.h"
#include "mutators.h"
#include "roots.h"
#include "statistics.h"
#include "verifier.h"

#if RGC_COLLECTS

static void begin_collection(rgc_thread *collector)
{
    rgc_heap *heap = collector->heap;
    rgc_open_record(heap);
    rgc_measure_holes(heap);
    rgc_raise(heap, RGC_EVENT_START, 0);
    rgc_verify_heap(collector);
}

// --- Marking

static void mark_root(void *context, void **place, uint32_t flags)
{
    rgc_heap *heap = context;
    uintptr_t object = rgc_object_of_root(heap, place, flags);
    if (object == 0) {
        return;
    }
    if (!(flags & (STACKWALK_ROOT_INTERIOR | STACKWALK_ROOT_CONSERVATIVE))) {
        rgc_verify_exact_root(heap, place);
    }
#if RGC_STATISTICS
    uint32_t pinning = flags & (STACKWALK_ROOT_PINNED | STACKWALK_ROOT_CONSERVATIVE);
    if (pinning == STACKWALK_ROOT_PINNED && rgc_space_contains(&heap->space, object)) {
        heap->current.pinned_objects++;
    }
#endif
    rgc_mark(&heap->marker, (void *)object);
}

// Every survivor is about to be old, so nothing needs remembering any more.
static void clean_cards(rgc_heap *heap)
{
    (void)heap;
#if RGC_GENERATIONS
    if (rgc_has_generations(&heap->config)) {
        rgc_clean_block_cards(&heap->space, (rgc_collection_kind)heap->current.kind);
        rgc_clean_entry_cards(&heap->lifetime);
    }
#endif
}

static void mark_heap(rgc_thread *collector)
{
    rgc_heap *heap = collector->heap;
    rgc_collection_kind kind = (rgc_collection_kind)heap->current.kind;
    rgc_start_marker(&heap->marker, &heap->space, heap->references_flag);
    if (rgc_is_minor(kind)) {
        rgc_mark_from_cards(&heap->marker);
    } else {
        rgc_space_forget_marks(&heap->space);
    }
    rgc_each_root(collector, mark_root);
    heap->current.queued_finalizers =
        rgc_apply_lifetime_rules(&heap->lifetime, &heap->marker, kind);
    rgc_finish_marking(&heap->marker);
    clean_cards(heap);
    rgc_raise(heap, RGC_EVENT_MARKED, 0);
}

// --- Freeing

static void sweep_heap(rgc_thread *collector)
{
    rgc_heap *heap = collector->heap;
    rgc_swept swept = rgc_space_sweep(&heap->space, (rgc_collection_kind)heap->current.kind);
#if RGC_STATISTICS
    heap->current.freed_objects = swept.freed_objects;
#endif
    heap->current.freed_bytes = swept.freed_bytes;
    heap->statistics.freed_bytes += swept.freed_bytes;
    heap->idle_bytes = swept.idle_bytes;
}

static void trim_heap(rgc_thread *collector)
{
    rgc_heap *heap = collector->heap;
    bool is_routine = heap->current.reason == RGC_REASON_BUDGET;
    rgc_make_plan(heap);
    if (!rgc_is_minor(heap->current.kind)) {
        rgc_reset_work_list(&heap->marker.tracer.work, &heap->pages);
        rgc_trim_tables(&heap->lifetime, is_routine);
    }
    // The reserve comes before any spare memory.
    if (rgc_fill_reserve(&heap->reserve, &heap->pages)) {
        rgc_space_trim(&heap->space, heap->plan.spare_bytes, is_routine);
    } else {
        rgc_space_trim(&heap->space, 0, false);
        rgc_fill_reserve(&heap->reserve, &heap->pages);
    }
}

// --- Ending

// Minor collections are many, and these checks take time in step with the whole heap.
static void check_structures(rgc_heap *heap)
{
    (void)heap;
#if RIGEL_ASSERTIONS
    RIGEL_ASSERT(rgc_work_depth(&heap->marker.tracer.work) == 0);
    RIGEL_ASSERT(heap->lifetime.ephemerons.woken == NULL);
    if (!rgc_is_minor(heap->current.kind) || rgc_verifies(&heap->config)) {
        rgc_space_check(&heap->space);
        for (size_t kind = 0; kind < RGC_ENTRY_KINDS; kind++) {
            rgc_check_table(&heap->lifetime.tables[kind]);
        }
    }
#endif
}

static void record_collection(rgc_thread *collector)
{
    rgc_verify_heap(collector);
    check_structures(collector->heap);
    rgc_close_record(collector->heap);
}

static void announce_collection(rgc_thread *collector)
{
    rgc_raise(collector->heap, RGC_EVENT_END, 0);
}

// --- The cycle

typedef struct phase_entry {
    uint8_t phase; // an rgc_phase
    bool needs_stopped_world;
    void (*run)(rgc_thread *collector);
} phase_entry;

// Those that need the world stopped come first.
static const phase_entry phases[] = {
    {RGC_PHASE_BEGIN, true, begin_collection},
    {RGC_PHASE_MARK, true, mark_heap},
    {RGC_PHASE_SWEEP, true, sweep_heap},
    {RGC_PHASE_COMPACT, true, rgc_compact_if_worthwhile},
    {RGC_PHASE_TRIM, true, trim_heap},
    {RGC_PHASE_RECORD, true, record_collection},
    {RGC_PHASE_ANNOUNCE, false, announce_collection},
};

static rgc_collection_kind kind_to_run(const rgc_heap *heap, rgc_collection_kind least,
                                       rgc_reason reason)
{
    if (least != RGC_MINOR) {
        return least;
    }
    // Stress mode chooses its own mixture.
    bool may_be_minor = rgc_has_generations(&heap->config) &&
                        (reason == RGC_REASON_STRESS || !rgc_is_full_collection_due(&heap->plan));
    return may_be_minor ? RGC_MINOR : RGC_FULL;
}

rgc_collection_kind rgc_run_collection(rgc_thread *thread, rgc_collection_kind kind,
                                       rgc_reason reason)
{
    rgc_heap *heap = thread->heap;
    uint64_t start = rgc_now(heap);
    rgc_stop(thread);
    // Only now, as another thread's collection may have run while this one waited.
    kind = kind_to_run(heap, kind, reason);
    heap->current = (rgc_collection){.kind = kind, .reason = reason, .start_nanoseconds = start};
    bool is_stopped = true;
    for (size_t index = 0; index < sizeof phases / sizeof *phases; index++) {
        if (is_stopped && !phases[index].needs_stopped_world) {
            rgc_resume(thread);
            is_stopped = false;
        }
        RIGEL_ASSERT(heap->is_stopped == phases[index].needs_stopped_world);
        RGC_NOTE(heap->phase, phases[index].phase);
        phases[index].run(thread);
    }
    RGC_NOTE(heap->phase, RGC_PHASE_IDLE);
    return kind;
}

void rgc_collect(rgc_thread *thread, rgc_collection_kind kind)
{
    uintptr_t entered = rgc_enter_and_lock(thread->heap);
    rgc_run_collection(thread, kind, RGC_REASON_REQUEST);
    rgc_unlock_and_leave(thread->heap, entered);
}

#else

void rgc_collect(rgc_thread *thread, rgc_collection_kind kind)
{
    (void)thread, (void)kind;
}

#endif
