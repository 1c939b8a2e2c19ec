// The state that the collector's parts share.
//
// Invariants:
// - A thread allocates from its own cursors with no lock. Anything else that touches the heap's
//   structure runs in a critical region, and under the lock unless the thread owns what it changes.
// - An object exists from the moment a cursor passes it, and is whole by then.
// - Between collections, each reference from an old object or a handle to a young object lies in a
//   dirty card. Every object that survives a collection is old.
#ifndef RIGEL_GC_CORE_H
#define RIGEL_GC_CORE_H

#include "../heaps/space.h"
#include "handles.h"
#include "marker.h"

#pragma GCC visibility push(hidden)

#define RGC_COLLECTS (RGC_HEAP != RGC_HEAP_BUMP)

#if defined(__wasm__) || defined(__OPTIMIZE_SIZE__)
#define RGC_PREFETCHES 0
#else
#define RGC_PREFETCHES 1
#endif

#if RGC_HEAP == RGC_HEAP_BLOCKS && RGC_THREADS && !RGC_FOR_SIZE
#define RGC_BATCHES 1
#else
#define RGC_BATCHES 0
#endif

// Without this, x64 compilers fetch only to read. Processors that lack the instruction ignore it.
#ifdef __x86_64__
#define RGC_PREFETCHES_TO_WRITE __attribute__((target("prfchw")))
#else
#define RGC_PREFETCHES_TO_WRITE
#endif

// When to collect, and how much. Sizes are in bytes of slots.
typedef struct rgc_policy {
    uint64_t next_collection; // the total allocated at which one is due
    size_t goal;              // how much may be in use before it must be a full one
    size_t full_threshold;    // how much may be old before the next is full
    size_t idle_bytes;        // free, but not offered for allocation before a full collection
    size_t footprint;         // how much memory is worth keeping
    size_t soft_limit;        // or zero
    size_t least_budget;      // from config.smallest_budget up to roomy_budget
    size_t last_used;         // as of the last collection
    uint64_t last_allocated;
    uint64_t allocated_at_full;
    rgc_collection_kind next_kind; // with generations
    uint32_t stress_countdown;
    uint32_t stress_pattern;
} rgc_policy;

struct rgc_heap {
    rgc_config config;
    size_t acquired_bytes;
    size_t discarded_bytes;
    uint32_t references_flag;
    uint32_t thread_count;
    rgc_thread *threads;
    rgc_range *roots;
    rgc_range *frozen;
    rgc_policy policy;
    rgc_statistics statistics;
    rgc_collection current;
#if RGC_COLLECTS
    rgc_marker marker;
    rgc_marker *helper_markers;
#endif
    rgc_lifetime lifetime;
    rgc_space space;
};

// --- Arithmetic

RGC_INLINE size_t rgc_min(size_t first, size_t second)
{
    return first < second ? first : second;
}

RGC_INLINE size_t rgc_max(size_t first, size_t second)
{
    return first > second ? first : second;
}

RGC_INLINE size_t rgc_round_up(size_t size, size_t power_of_two)
{
    return (size + power_of_two - 1) & -power_of_two;
}

RGC_INLINE unsigned rgc_log2(uint64_t value)
{
    return 63 - (unsigned)__builtin_clzll(value);
}

// Counters that threads change without the lock.
RGC_INLINE size_t rgc_load_size(const size_t *counter)
{
    return RGC_THREADS ? __atomic_load_n(counter, __ATOMIC_RELAXED) : *counter;
}

RGC_INLINE size_t rgc_add_size(size_t *counter, size_t amount)
{
    return RGC_THREADS ? __atomic_add_fetch(counter, amount, __ATOMIC_RELAXED)
                       : (*counter += amount);
}

// Counters that change under the lock and are read without it.
RGC_INLINE uint64_t rgc_load_total(const uint64_t *total)
{
    return RGC_THREADS ? __atomic_load_n(total, __ATOMIC_RELAXED) : *total;
}

RGC_INLINE void rgc_store_total(uint64_t *total, uint64_t value)
{
    if (RGC_THREADS) {
        __atomic_store_n(total, value, __ATOMIC_RELAXED);
    } else {
        *total = value;
    }
}

// --- Features

RGC_INLINE bool rgc_has_generations(const rgc_heap *heap)
{
    return RGC_GENERATIONS && heap->config.cards != NULL;
}

RGC_INLINE bool rgc_is_stressed(const rgc_heap *heap)
{
    return RGC_DEBUGGING && RGC_COLLECTS && heap->config.stress != 0;
}

RGC_INLINE bool rgc_poisons(const rgc_heap *heap)
{
    return RGC_DEBUGGING && heap->config.poison;
}

RGC_INLINE bool rgc_verifies(const rgc_heap *heap)
{
    return RGC_DEBUGGING && heap->config.verify;
}

RGC_INLINE bool rgc_has_references(const rgc_heap *heap, const rgc_object *object)
{
    return (rgc_type_flags(object->type, heap->references_flag) & RGC_REFERENCES) != 0;
}

// --- The host's hooks, as far as the features need them

RGC_INLINE uintptr_t rgc_enter(const rgc_heap *heap)
{
    return RGC_THREADS ? rgc_host_enter_critical(heap->config.host) : 0;
}

RGC_INLINE void rgc_leave(const rgc_heap *heap, uintptr_t entered)
{
    if (RGC_THREADS) {
        rgc_host_leave_critical(heap->config.host, entered);
    }
}

RGC_INLINE void rgc_lock(const rgc_heap *heap)
{
    if (RGC_THREADS) {
        rgc_host_lock(heap->config.host);
    }
}

RGC_INLINE void rgc_unlock(const rgc_heap *heap)
{
    if (RGC_THREADS) {
        rgc_host_unlock(heap->config.host);
    }
}

RGC_INLINE uintptr_t rgc_enter_and_lock(const rgc_heap *heap)
{
    uintptr_t entered = rgc_enter(heap);
    rgc_lock(heap);
    return entered;
}

RGC_INLINE void rgc_unlock_and_leave(const rgc_heap *heap, uintptr_t entered)
{
    rgc_unlock(heap);
    rgc_leave(heap, entered);
}

RGC_INLINE void rgc_raise(const rgc_heap *heap, rgc_event_kind kind, uint64_t requested_bytes)
{
    if (RGC_STATISTICS && heap->config.on_event != NULL) {
        rgc_event event = {kind, &heap->current, requested_bytes};
        heap->config.on_event(heap->config.host, &event);
    }
}

// --- heap.c

// Whether the limit allows for this much being acquired. Discarded pages take no memory.
RGC_INLINE bool rgc_is_within(const rgc_heap *heap, size_t acquired_bytes, size_t limit)
{
    size_t discarded = RGC_MINIMAL ? 0 : rgc_load_size(&heap->discarded_bytes);
    return acquired_bytes - rgc_min(discarded, acquired_bytes) <= limit;
}

// Zeroed pages within the limit, or null. Sizes are rounded up to whole pages.
void *rgc_acquire(rgc_heap *heap, size_t size, size_t alignment);
void *rgc_acquire_within(rgc_heap *heap, size_t size, size_t alignment, size_t limit);
void rgc_release(rgc_heap *heap, void *pages, size_t size);

// Moves `old_size` bytes to larger pages. Returns null, keeping the old ones, if there are none.
void *rgc_reacquire(rgc_heap *heap, void *pages, size_t old_size, size_t size);

// --- threads.c; all under the lock

// Adds what the thread has claimed since it last did so to the heap's total.
RGC_INLINE void rgc_report_allocation(rgc_thread *thread)
{
    uint64_t *total = &thread->heap->statistics.allocated_bytes;
    rgc_store_total(total, *total + thread->claimed_bytes - thread->reported_bytes);
    thread->reported_bytes = thread->claimed_bytes;
}

// Stops the world and settles every thread, which makes the heap walkable and its totals exact.
void rgc_stop(rgc_thread *collector);
void rgc_resume(rgc_thread *collector);
bool rgc_keeps_buffers(const rgc_thread *thread, const rgc_thread *collector);

// --- collection.c and policy.c; under the lock

void rgc_run_collection(rgc_thread *thread, rgc_collection_kind kind, rgc_reason reason);

// Runs the collection that the budget or stress mode calls for, if any.
void rgc_collect_if_due(rgc_thread *thread, size_t slot_size);

// Sets the next budget from what survived. Returns how much empty memory is worth keeping.
size_t rgc_plan(rgc_heap *heap, size_t used_bytes, rgc_collection_kind kind);

// --- verify.c

// Whether an object's type can be read at all: it is not poison, nor a null or misaligned pointer.
bool rgc_has_plausible_type(uintptr_t object);

rgc_fault rgc_check_frozen(rgc_heap *heap, const rgc_range *segment);

// These two panic at a fault. The world is stopped.
void rgc_verify_stopped(rgc_thread *collector);
void rgc_verify_root(rgc_heap *heap, void *const *place);

#pragma GCC visibility pop

#endif
