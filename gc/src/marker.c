#include "core.h"

#if RGC_COLLECTS

enum {
    CONTINUATION = 1,
    WITHIN_PORTION = 2, // beside CONTINUATION: another entry stands for the later portions
    PORTION_BYTES = 64 << 10,
    // Without slices the stack grows with the longest array. Blocks need their code for cards too.
    SLICES = !RGC_MINIMAL || RGC_HEAP == RGC_HEAP_BLOCKS,
    // Roots and cards stop to drain a stack this deep, rather than grow it further.
    DEEP_STACK = 1 << 14,
    // Helpers are woken only for work that outlasts this many objects.
    SOLO_QUOTA = 8192,
    SOLO_CARDS = 512,
    // An object this close to the last one scanned is scanned at once, and what lies further in
    // the same direction is fetched. Any other waits in a queue while it is fetched.
    NEARBY_BYTES = 1024,
    LOOK_AHEAD_BYTES = 512,
    FETCHED_BYTES = 64,             // of a waiting object; they mostly straddle two cache lines
    NEIGHBOURHOOD_BYTES = 16 << 10, // about what one cache line of marks describes
    PREFETCH_DEPTH = RGC_PREFETCHES ? 16 : 1,
};

// What is known where a scan is inlined, so that each copy tests only the rest.
typedef enum scan_kind {
    PLAIN_SCAN, // alone, and not watching
    SHARED_SCAN,
    ANY_SCAN,
} scan_kind;

// A marker's hottest fields, which the compiler can keep in registers while it scans.
typedef struct scan_state {
    uintptr_t *top;
    uintptr_t *end;
    rgc_space *space;
    rgc_marker *marker;
    bool is_plain;
    bool is_shared; // whether other threads mark too
} scan_state;

// --- The stack

static size_t stack_size(const rgc_marker *marker)
{
    return (size_t)(marker->end - marker->base) * sizeof *marker->base;
}

void rgc_shrink_mark_stack(rgc_marker *marker)
{
    if (marker->base != NULL && marker->base != marker->built_in) {
        rgc_release(marker->heap, marker->base, stack_size(marker));
    }
    marker->base = marker->built_in;
    marker->top = marker->base;
    marker->end = marker->base + RGC_BUILT_IN_STACK;
}

void rgc_start_marker(rgc_marker *marker, rgc_heap *heap)
{
    marker->heap = heap;
    marker->cannot_grow = false;
    if (marker->base == NULL) {
        rgc_shrink_mark_stack(marker);
    }
}

static bool grow_stack(rgc_marker *marker)
{
    size_t old_size = stack_size(marker);
    size_t size = rgc_round_up(4 * old_size, RGC_PAGE_SIZE);
    uintptr_t *larger = marker->cannot_grow ? NULL : rgc_acquire(marker->heap, size, RGC_PAGE_SIZE);
    marker->cannot_grow = larger == NULL;
    if (larger != NULL) {
        __builtin_memcpy(larger, marker->base, old_size);
        rgc_shrink_mark_stack(marker);
        marker->base = larger;
        marker->top = larger + old_size / sizeof *larger;
        marker->end = larger + size / sizeof *larger;
    }
    return larger != NULL;
}

static uintptr_t object_of_entry(rgc_heap *heap, uintptr_t entry)
{
    return SLICES && (entry & CONTINUATION) ? rgc_space_find(heap, entry) : entry;
}

RGC_OUT_OF_LINE void push_on_full_stack(rgc_marker *marker, uintptr_t entry)
{
    if (grow_stack(marker)) {
        *marker->top++ = entry;
        return;
    }
    rgc_heap *heap = marker->heap;
    if (RGC_THREADS && marker->crew != NULL) {
        rgc_crew_defer(marker->crew, object_of_entry(heap, entry));
        return;
    }
    rgc_space_defer(heap, object_of_entry(heap, entry));
    heap->current.mark_stack_overflows += RGC_STATISTICS;
    marker->overflowed = true;
}

// A build for size leaves the stack's fields in the marker, so that it needs no state in memory.
RGC_INLINE uintptr_t **top_of(scan_state *state)
{
    return RGC_FOR_SIZE ? &state->marker->top : &state->top;
}

RGC_INLINE void push(scan_state *state, uintptr_t entry)
{
    uintptr_t **top = top_of(state);
    if (__builtin_expect(*top != (RGC_FOR_SIZE ? state->marker->end : state->end), 1)) {
        *(*top)++ = entry;
        return;
    }
    state->marker->top = *top;
    push_on_full_stack(state->marker, entry);
    if (!RGC_FOR_SIZE) {
        state->top = state->marker->top;
        state->end = state->marker->end;
    }
}

RGC_INLINE bool is_in_crew(const rgc_marker *marker)
{
    return RGC_THREADS && marker->crew != NULL;
}

RGC_INLINE bool is_plain(const rgc_marker *marker)
{
    return !is_in_crew(marker) && !(RGC_LIFETIME && marker->watching);
}

RGC_INLINE scan_state begin_scan(rgc_marker *marker, scan_kind kind)
{
    bool plain = kind == PLAIN_SCAN;
    bool shared = kind == SHARED_SCAN || (kind == ANY_SCAN && is_in_crew(marker));
    return (scan_state){marker->top, marker->end, &marker->heap->space, marker, plain, shared};
}

// --- Scanning

RGC_INLINE void mark(scan_state *state, uintptr_t object)
{
    if (object == 0) {
        return;
    }
    rgc_marking marking = rgc_space_mark(state->space, object, state->is_shared);
    if (marking == RGC_MARKED_WITH_REFERENCES) {
        push(state, object);
    }
    if (RGC_LIFETIME && !state->is_plain && !state->is_shared && state->marker->watching &&
        marking != RGC_ALREADY_MARKED) {
        rgc_wake_dependents(state->marker->heap, object);
    }
}

__attribute__((noinline)) static void mark_batch(rgc_marker *marker)
{
    if (!RGC_BATCHES) {
        return; // never reached, but an unoptimised build would keep the call below
    }
    scan_state state = begin_scan(marker, ANY_SCAN);
    size_t count =
        RGC_BATCHES ? rgc_space_mark_batch(state.space, marker->batch, marker->batched) : 0;
    for (size_t index = 0; index < count; index++) {
        push(&state, marker->batch[index]);
    }
    marker->batched = 0;
    marker->top = state.top;
}

// Returns whether there was one.
RGC_INLINE bool end_batch(scan_state *state)
{
    if (!RGC_BATCHES || !state->is_shared || state->marker->batched == 0) {
        return false;
    }
    state->marker->top = state->top;
    mark_batch(state->marker);
    state->top = state->marker->top;
    state->end = state->marker->end;
    return true;
}

// Whether this thread has lately marked near the object, and so has its mark in the cache.
RGC_INLINE bool is_familiar(rgc_marker *marker, uintptr_t object)
{
    uint32_t place = (uint32_t)(object / NEIGHBOURHOOD_BYTES);
    uint32_t *recent = &marker->recent_places[place % RGC_RECENT_PLACES];
    bool was_seen = *recent == place;
    *recent = place;
    return was_seen;
}

// A mark that another thread wrote last is slow to come, so a crew fetches several at once.
RGC_INLINE void mark_place(void *context, rgc_reference *place)
{
    scan_state *state = context;
    rgc_marker *marker = state->marker;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a place lies inside an object
    uintptr_t object = (uintptr_t)*place;
    if (!RGC_BATCHES || !state->is_shared || object == 0 || is_familiar(marker, object)) {
        mark(state, object);
        return;
    }
    marker->batch[marker->batched++] = object;
    if (marker->batched == RGC_BATCH_SIZE) {
        end_batch(state);
    }
}

// In a crew, a huge object is cut into portions, so that another thread can take all that follows
// one. Returns where this entry's work ends.
RGC_INLINE uintptr_t end_of_portion(scan_state *state, uintptr_t entry, uintptr_t end)
{
    uintptr_t boundary = (entry | (PORTION_BYTES - 1)) + 1;
    if (!state->is_shared || boundary >= end) {
        return end;
    }
    if (!(entry & WITHIN_PORTION)) {
        push(state, boundary | CONTINUATION);
    }
    return boundary;
}

// Pushes where to go on before the slice's children, so the stack stays shallow.
RGC_INLINE void scan_slice(scan_state *state, uintptr_t entry)
{
    uintptr_t address = object_of_entry(state->marker->heap, entry);
    const rgc_object *object = (const rgc_object *)address;
    size_t size = rgc_object_size(object);
    uintptr_t end = end_of_portion(state, entry, address + size - RGC_HEADER_SIZE);
    uintptr_t from = entry & ~(uintptr_t)(CONTINUATION | WITHIN_PORTION);
    uintptr_t to = from + RGC_SLICE_SIZE;
    if (to < end) {
        push(state, to | CONTINUATION | (state->is_shared ? WITHIN_PORTION : 0));
    }
    rgc_each_reference(object, size, from, to, mark_place, state);
}

RGC_INLINE void scan_entry(scan_state *state, uintptr_t entry)
{
    const rgc_object *object = (const rgc_object *)entry;
    if (!SLICES || !(entry & CONTINUATION)) {
        if (RGC_HEAP == RGC_HEAP_SEGMENTS && !rgc_has_references(state->marker->heap, object)) {
            return;
        }
        size_t size = rgc_object_size(object);
        if (!SLICES || (!RGC_FOR_SIZE && __builtin_expect(size <= RGC_SLICE_SIZE, 1))) {
            rgc_each_reference(object, size, 0, UINTPTR_MAX, mark_place, state);
            return;
        }
    }
    scan_slice(state, entry);
}

// Objects that are on their way into the cache.
typedef struct prefetch_queue {
    size_t first;
    size_t last;
    uintptr_t entries[PREFETCH_DEPTH];
} prefetch_queue;

// The entry to scan after `previous`, or zero. Unless `may_pop`, only the queue is emptied.
RGC_INLINE uintptr_t next_entry(scan_state *state, prefetch_queue *queue, uintptr_t previous,
                                bool may_pop)
{
    while (may_pop && *top_of(state) != state->marker->base) {
        uintptr_t entry = *--*top_of(state);
        if (!RGC_PREFETCHES) {
            return entry;
        }
        if (entry - previous + NEARBY_BYTES < (size_t)2 * NEARBY_BYTES) {
            uintptr_t ahead =
                entry > previous ? entry + LOOK_AHEAD_BYTES : entry - LOOK_AHEAD_BYTES;
            __builtin_prefetch((const void *)ahead);
            return entry;
        }
        __builtin_prefetch((const void *)entry);
        __builtin_prefetch((const void *)(entry + FETCHED_BYTES - sizeof(void *)));
        queue->entries[queue->last++ % PREFETCH_DEPTH] = entry;
        if (queue->last - queue->first == PREFETCH_DEPTH) {
            break;
        }
    }
    return RGC_PREFETCHES && queue->first != queue->last
               ? queue->entries[queue->first++ % PREFETCH_DEPTH]
               : 0;
}

RGC_INLINE void drain(rgc_marker *marker, size_t quota, scan_kind kind)
{
    scan_state state = begin_scan(marker, kind);
    prefetch_queue queue;
    queue.first = 0;
    queue.last = 0;
    do {
        for (uintptr_t entry = 0; (entry = next_entry(&state, &queue, entry, quota != 0)) != 0;) {
            scan_entry(&state, entry);
            quota -= RGC_THREADS && quota != 0;
        }
    } while (end_batch(&state));
    marker->top = *top_of(&state);
}

bool rgc_drain(rgc_marker *marker, size_t quota)
{
    if (!RGC_FOR_SIZE && is_plain(marker)) {
        drain(marker, quota, PLAIN_SCAN);
    } else if (RGC_BATCHES && is_in_crew(marker)) {
        drain(marker, quota, SHARED_SCAN);
    } else {
        drain(marker, quota, ANY_SCAN);
    }
    return marker->top == marker->base;
}

static void drain_all(rgc_marker *marker)
{
    if (RGC_THREADS && marker->heap->config.helpers.count != 0 && is_plain(marker) &&
        !rgc_drain(marker, SOLO_QUOTA)) {
        rgc_drain_with_crew(marker);
    }
    rgc_drain(marker, SIZE_MAX);
}

// --- Ways in

static void end_scan(scan_state *state)
{
    rgc_marker *marker = state->marker;
    marker->top = *top_of(state);
    size_t depth = (size_t)(marker->top - marker->base);
    if (depth >= DEEP_STACK || marker->cannot_grow) {
        drain_all(marker);
    }
}

void rgc_mark_object(rgc_marker *marker, void *object)
{
    scan_state state = begin_scan(marker, ANY_SCAN);
    mark(&state, (uintptr_t)object);
    end_scan(&state);
}

// A conservative root may be any word of a stack, even one that a sanitizer or another thread owns.
__attribute__((no_sanitize("address", "thread"))) static uintptr_t read_root(void *const *place)
{
    return (uintptr_t) * (const rgc_reference *)place;
}

void rgc_mark_root(void *marker, void **place, uint32_t flags)
{
    rgc_heap *heap = ((rgc_marker *)marker)->heap;
    uintptr_t object = read_root(place);
    if (object == 0) {
        return;
    }
    if (flags & (STACKWALK_ROOT_INTERIOR | STACKWALK_ROOT_CONSERVATIVE)) {
        object = rgc_space_find(heap, object - RGC_INTERIOR_BIAS);
    } else if (rgc_verifies(heap)) {
        rgc_verify_root(heap, place);
    }
    uint32_t pinning = flags & (STACKWALK_ROOT_PINNED | STACKWALK_ROOT_CONSERVATIVE);
    if (RGC_STATISTICS && pinning == STACKWALK_ROOT_PINNED && rgc_space_contains(heap, object)) {
        heap->current.pinned_objects++;
    }
    rgc_mark_object(marker, (void *)object);
}

RGC_INLINE void mark_fields(scan_state state, const rgc_object *object, uintptr_t from,
                            uintptr_t to)
{
    rgc_each_reference(object, rgc_object_size(object), from, to, mark_place, &state);
    end_scan(&state);
}

void rgc_mark_fields(rgc_marker *marker, uintptr_t object, uintptr_t from, uintptr_t to)
{
    if (is_in_crew(marker)) {
        mark_fields(begin_scan(marker, SHARED_SCAN), (const rgc_object *)object, from, to);
    } else {
        mark_fields(begin_scan(marker, PLAIN_SCAN), (const rgc_object *)object, from, to);
    }
}

#if RGC_GENERATIONS
void rgc_mark_from_cards(rgc_marker *marker)
{
    rgc_heap *heap = marker->heap;
    rgc_space_rewind_cards(heap);
    size_t scanned = 0;
    for (rgc_cards cards; rgc_space_take_cards(heap, &cards);) {
        scanned += rgc_space_scan_cards(marker, cards);
        if (RGC_THREADS && scanned >= SOLO_CARDS && heap->config.helpers.count != 0) {
            rgc_drain_with_crew(marker);
        }
    }
}
#endif

void rgc_mark_again(rgc_marker *marker, uintptr_t object)
{
    *marker->top++ = object;
    rgc_drain(marker, SIZE_MAX);
}

void rgc_finish_marking(rgc_marker *marker)
{
    drain_all(marker);
    while (marker->overflowed) {
        marker->overflowed = false;
        rgc_space_rescan(marker->heap, marker);
    }
}

#endif
