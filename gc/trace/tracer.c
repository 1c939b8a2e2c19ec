// The inner loop of marking. It is written once, and compiled into a copy for each `scan_mode`, in
// which the tests of what that mode rules out are gone.
//
// An entry of the work list is an object. With CONTINUATION set it is instead an address inside a
// large one, which is scanned a slice at a time so that the list stays shallow. Tracers that share
// the heap also cut a huge object into portions, so that another can take all that follows one.
#include "tracer.h"

#if RGC_COLLECTS

#include "prefetch_queue.h"

enum {
    CONTINUATION = 1,
    WITHIN_PORTION = 2, // beside CONTINUATION: another entry stands for the later portions
    SLICE_PLACES = 256,
    SLICE_BYTES = SLICE_PLACES * sizeof(void *),
    PORTION_BYTES = 64 << 10,
    NEIGHBOURHOOD_BYTES = 16 << 10, // about what one cache line of marks describes
};
_Static_assert((size_t)SLICE_PLACES < RGC_BUILT_IN_ENTRIES, "a slice must fit an empty list");

typedef enum scan_mode {
    ALONE,
    SHARING,
    WATCHED,
} scan_mode;

// A tracer's hottest fields, which the compiler can keep in registers while it scans.
typedef struct scan_state {
    uintptr_t *top;
    uintptr_t *end;
    rgc_space *space;
    rgc_tracer *tracer;
    scan_mode mode;
} scan_state;

HOT_INLINE scan_mode mode_of(const rgc_tracer *tracer)
{
    (void)tracer;
#if RGC_THREADS
    if (tracer->is_shared) {
        return SHARING;
    }
#endif
#if RGC_LIFETIME
    if (tracer->watcher != NULL) {
        return WATCHED;
    }
#endif
    return ALONE;
}

HOT_INLINE bool is_sharing(const scan_state *state)
{
    (void)state;
#if RGC_THREADS
    return state->mode == SHARING;
#else
    return false;
#endif
}

HOT_INLINE scan_state begin_scan(rgc_tracer *tracer, scan_mode mode)
{
    return (scan_state){tracer->work.top, tracer->work.end, tracer->space, tracer, mode};
}

HOT_INLINE void end_scan(const scan_state *state)
{
    state->tracer->work.top = state->top;
}

// After a call that may have changed the work list, which end_scan must have preceded.
HOT_INLINE void resume_scan(scan_state *state)
{
    state->top = state->tracer->work.top;
    state->end = state->tracer->work.end;
}

// --- Adding work

static uintptr_t object_of_entry(rgc_space *space, uintptr_t entry)
{
    return entry & CONTINUATION ? rgc_space_find(space, entry) : entry;
}

NOT_INLINE void push_on_full_list(rgc_tracer *tracer, uintptr_t entry)
{
    if (rgc_grow_work_list(&tracer->work, tracer->space->pages)) {
        *tracer->work.top++ = entry;
        return;
    }
    rgc_space_defer(tracer->space, object_of_entry(tracer->space, entry));
    tracer->deferred++;
}

HOT_INLINE void push(scan_state *state, uintptr_t entry)
{
    if (LIKELY(state->top != state->end)) {
        *state->top++ = entry;
        return;
    }
    end_scan(state);
    push_on_full_list(state->tracer, entry);
    resume_scan(state);
}

HOT_INLINE void mark(scan_state *state, uintptr_t object)
{
    rgc_marking marking = rgc_space_mark(state->space, object, is_sharing(state));
    if (marking == RGC_MARKED_TO_SCAN) {
        push(state, object);
    }
#if RGC_LIFETIME
    if (state->mode == WATCHED && marking != RGC_ALREADY_MARKED) {
        state->tracer->watcher(state->tracer->watcher_context, object);
    }
#endif
}

// --- Batches. A mark that another thread wrote last is slow to come, so several are fetched at
// once

NOT_INLINE void mark_batch(rgc_tracer *tracer)
{
    scan_state state = begin_scan(tracer, SHARING);
    size_t count = rgc_space_mark_batch(state.space, tracer->batch, tracer->batched);
    for (size_t index = 0; index < count; index++) {
        push(&state, tracer->batch[index]);
    }
    tracer->batched = 0;
    end_scan(&state);
}

// Returns false if no object was waiting in the batch.
HOT_INLINE bool end_batch(scan_state *state)
{
    if (!is_sharing(state) || state->tracer->batched == 0) {
        return false;
    }
    end_scan(state);
    mark_batch(state->tracer);
    resume_scan(state);
    return true;
}

// Whether this tracer has lately marked near the object, and so has its mark in the cache.
HOT_INLINE bool is_familiar(rgc_tracer *tracer, uintptr_t object)
{
    uint32_t neighbourhood = (uint32_t)(object / NEIGHBOURHOOD_BYTES);
    uint32_t *recent = &tracer->recent_neighbourhoods[neighbourhood % RGC_RECENT_NEIGHBOURHOODS];
    bool was_seen = *recent == neighbourhood;
    *recent = neighbourhood;
    return was_seen;
}

// --- Scanning

HOT_INLINE void visit_place(void *context, rgc_reference *place)
{
    scan_state *state = context;
    rgc_tracer *tracer = state->tracer;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a place lies inside an object
    uintptr_t object = (uintptr_t)*place;
    if (object == 0) {
        return;
    }
    if (!is_sharing(state) || is_familiar(tracer, object)) {
        mark(state, object);
        return;
    }
    tracer->batch[tracer->batched++] = object;
    if (tracer->batched == RGC_BATCH_SIZE) {
        end_batch(state);
    }
}

// Returns where this entry's work ends, in an object that ends at `end`.
HOT_INLINE uintptr_t end_of_portion(scan_state *state, uintptr_t entry, uintptr_t end)
{
    uintptr_t boundary = (entry | (PORTION_BYTES - 1)) + 1;
    if (!is_sharing(state) || boundary >= end) {
        return end;
    }
    if (!(entry & WITHIN_PORTION)) {
        push(state, boundary | CONTINUATION);
    }
    return boundary;
}

// Pushes where to go on before the slice's children, so those are scanned first.
HOT_INLINE void scan_slice(scan_state *state, uintptr_t entry)
{
    uintptr_t address = object_of_entry(state->space, entry);
    const rgc_object *object = (const rgc_object *)address;
    size_t size = rgc_object_size(object);
    uintptr_t end = end_of_portion(state, entry, address + size - RGC_HEADER_SIZE);
    uintptr_t from = entry & ~(uintptr_t)(CONTINUATION | WITHIN_PORTION);
    uintptr_t to = from + SLICE_BYTES;
    if (to < end) {
        push(state, to | CONTINUATION | (is_sharing(state) ? WITHIN_PORTION : 0));
    }
    rgc_each_reference(object, size, from, to, visit_place, state);
}

HOT_INLINE void scan_entry(scan_state *state, uintptr_t entry)
{
    if (!(entry & CONTINUATION)) {
        const rgc_object *object = (const rgc_object *)entry;
        if (!rgc_space_needs_scan(object, state->tracer->references_flag)) {
            return;
        }
#if RGC_FAST_PATHS
        size_t size = rgc_object_size(object);
        if (LIKELY(size <= SLICE_BYTES)) {
            rgc_each_reference(object, size, 0, UINTPTR_MAX, visit_place, state);
            return;
        }
#endif
    }
    scan_slice(state, entry);
}

// The entry to scan after `previous`, or zero if there is none.
HOT_INLINE uintptr_t next_entry(scan_state *state, rgc_prefetch_queue *queue, uintptr_t previous)
{
    while (state->top != state->tracer->work.base) {
        uintptr_t entry = rgc_pass_queue(queue, *--state->top, previous);
        if (entry != 0) {
            return entry;
        }
    }
    return rgc_leave_queue(queue);
}

HOT_INLINE void trace_in_mode(rgc_tracer *tracer, size_t quota, scan_mode mode)
{
    scan_state state = begin_scan(tracer, mode);
    rgc_prefetch_queue queue;
    rgc_empty_queue(&queue);
    for (uintptr_t entry = 0; quota > 0; quota--) {
        entry = next_entry(&state, &queue, entry);
        if (entry != 0) {
            scan_entry(&state, entry);
        } else if (!end_batch(&state)) {
            break;
        }
    }
    for (uintptr_t entry = 0; (entry = rgc_leave_queue(&queue)) != 0;) {
        push(&state, entry);
    }
    end_batch(&state);
    end_scan(&state);
}

HOT_INLINE void trace_places_in_mode(rgc_tracer *tracer, const rgc_object *object, uintptr_t from,
                                     uintptr_t to, scan_mode mode)
{
    scan_state state = begin_scan(tracer, mode);
    rgc_each_reference(object, rgc_object_size(object), from, to, visit_place, &state);
    end_scan(&state);
}

// --- Ways in

void rgc_start_tracer(rgc_tracer *tracer, rgc_space *space, uint32_t references_flag)
{
    RIGEL_ASSERT(tracer->work.top == tracer->work.base && tracer->batched == 0);
    tracer->space = space;
    tracer->references_flag = references_flag;
    tracer->deferred = 0;
    tracer->work.cannot_grow = false;
    if (tracer->work.base == NULL) {
        rgc_reset_work_list(&tracer->work, space->pages);
    }
}

void rgc_trace_object(rgc_tracer *tracer, uintptr_t object)
{
    if (object != 0) {
        scan_state state = begin_scan(tracer, mode_of(tracer));
        mark(&state, object);
        end_scan(&state);
    }
}

void rgc_trace_places(rgc_tracer *tracer, uintptr_t object, uintptr_t from, uintptr_t to)
{
    RIGEL_ASSERT(tracer->watcher == NULL);
    if (mode_of(tracer) == SHARING) {
        trace_places_in_mode(tracer, (const rgc_object *)object, from, to, SHARING);
    } else {
        trace_places_in_mode(tracer, (const rgc_object *)object, from, to, ALONE);
    }
}

bool rgc_trace(rgc_tracer *tracer, size_t quota)
{
    RIGEL_ASSERT(!tracer->is_shared || tracer->watcher == NULL);
    switch (mode_of(tracer)) {
    case ALONE:
        trace_in_mode(tracer, quota, ALONE);
        break;
    case SHARING:
        trace_in_mode(tracer, quota, SHARING);
        break;
    case WATCHED:
        trace_in_mode(tracer, quota, WATCHED);
        break;
    }
    return rgc_work_depth(&tracer->work) == 0;
}

static void trace_again(void *context, uintptr_t object)
{
    rgc_tracer *tracer = context;
    RIGEL_ASSERT(rgc_work_depth(&tracer->work) == 0);
    *tracer->work.top++ = object;
    rgc_trace(tracer, SIZE_MAX);
}

void rgc_trace_deferred(rgc_tracer *tracer)
{
    rgc_space_take_deferred(tracer->space, trace_again, tracer);
}

#endif
