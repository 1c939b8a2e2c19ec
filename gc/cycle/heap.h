// The heap: the parts of the collector, put together. Only this folder sees it.
//
// Invariants:
// - A thread allocates from its own cursors with no lock. Anything else that touches the heap's
//   structure runs in a critical region, and under the lock unless the thread owns what it changes.
// - An object exists from the moment a cursor passes it, and is whole by then.
// - Between collections, each reference from an old object or a handle to a young object lies in a
//   dirty card. Every object that survives a collection is old.
#ifndef RIGEL_GC_HEAP_H
#define RIGEL_GC_HEAP_H

#include "../lifetime/lifetime.h"
#include "../pages/reserve.h"
#include "../trace/marker.h"
#include "policy.h"

#include <rigel/gc_description.h>

#define RGC_DESCRIBES (RGC_DEBUGGING && RGC_HEAP == RGC_HEAP_BLOCKS && __SIZEOF_POINTER__ == 8)

#pragma GCC visibility push(hidden)

// collection.c has what each does.
typedef enum rgc_phase {
    RGC_PHASE_IDLE,
    RGC_PHASE_BEGIN,
    RGC_PHASE_MARK,
    RGC_PHASE_SWEEP,
    RGC_PHASE_COMPACT,
    RGC_PHASE_TRIM,
    RGC_PHASE_RECORD,
    RGC_PHASE_ANNOUNCE,
} rgc_phase;

// The fields that small builds use come first, as near ones take less code to reach.
struct rgc_heap {
#if RGC_DESCRIBES
    rgc_description description;
#endif
    rgc_config config;
    rgc_pages pages;
    rgc_thread *threads;
    uint32_t thread_count;
    uint32_t references_flag;
    rgc_range *roots;
    rgc_range *frozen;
    size_t frozen_readers; // threads that are in rgc_is_frozen

    // Totals of allocation. The next collection is due at the larger of the two.
    uint64_t planned_collection;
    uint64_t promised_until;
    size_t soft_limit; // or zero
    rgc_plan plan;
    uint32_t stress_countdown;
    uint32_t stress_pattern;

    // Only assertions read these three.
    rgc_phase phase;
    bool is_locked;
    bool is_stopped;

    rgc_collection current;
    size_t idle_bytes;     // as the last sweep left them
    size_t unfilled_bytes; // occupied and free, as the last collection began
    rgc_statistics statistics;

    rgc_reserve reserve;
    rgc_pages unlimited_pages; // for config.handles_pass_limit
    rgc_lifetime lifetime;
    rgc_marker marker;
    rgc_space space;
};

#if RIGEL_ASSERTIONS
#define RGC_NOTE(field, value) ((field) = (value))
#else
#define RGC_NOTE(field, value) ((void)sizeof((field) == (value)))
#endif

// --- The host's hooks for threads

#if RGC_THREADS

HOT_INLINE uintptr_t rgc_enter(const rgc_heap *heap)
{
    return rgc_host_enter_critical(heap->config.host);
}

HOT_INLINE void rgc_leave(const rgc_heap *heap, uintptr_t entered)
{
    rgc_host_leave_critical(heap->config.host, entered);
}

#else

HOT_INLINE uintptr_t rgc_enter(const rgc_heap *heap)
{
    (void)heap;
    return 0;
}

HOT_INLINE void rgc_leave(const rgc_heap *heap, uintptr_t entered)
{
    (void)heap, (void)entered;
}

#endif

HOT_INLINE void rgc_lock(rgc_heap *heap)
{
#if RGC_THREADS
    rgc_host_lock(heap->config.host);
#endif
    RIGEL_ASSERT(!heap->is_stopped && heap->phase == RGC_PHASE_IDLE);
    RGC_NOTE(heap->is_locked, true);
}

HOT_INLINE void rgc_unlock(rgc_heap *heap)
{
    RIGEL_ASSERT(heap->is_locked && !heap->is_stopped && heap->phase == RGC_PHASE_IDLE);
    RGC_NOTE(heap->is_locked, false);
#if RGC_THREADS
    rgc_host_unlock(heap->config.host);
#endif
}

HOT_INLINE uintptr_t rgc_enter_and_lock(rgc_heap *heap)
{
    uintptr_t entered = rgc_enter(heap);
    rgc_lock(heap);
    return entered;
}

HOT_INLINE void rgc_unlock_and_leave(rgc_heap *heap, uintptr_t entered)
{
    rgc_unlock(heap);
    rgc_leave(heap, entered);
}

#pragma GCC visibility pop

#endif
