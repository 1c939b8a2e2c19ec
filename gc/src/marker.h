// The marker. An object is marked when it is first seen, and waits on a stack to be scanned.
#ifndef RIGEL_GC_MARKER_H
#define RIGEL_GC_MARKER_H

#include "../heaps/space.h"

#pragma GCC visibility push(hidden)

enum {
    // A large object is scanned this many bytes at a time.
    RGC_SLICE_SIZE = 256 * sizeof(void *),
    // The stack that needs no memory from the host. It has room for more than a slice yields.
    RGC_BUILT_IN_STACK = 384,
    RGC_RECENT_PLACES = 64,
};

typedef struct rgc_crew rgc_crew;

// An entry of the stack is an object, or with its lowest bit set, where to go on inside one.
struct rgc_marker {
    uintptr_t *top;
    uintptr_t *end;
    uintptr_t *base;
    rgc_heap *heap;
    rgc_crew *crew;   // while several threads mark
    bool watching;    // whether a dependent handle waits for some object to be marked
    bool overflowed;  // whether the heap has deferred objects
    bool cannot_grow; // whether the host has refused a larger stack in this collection
    size_t batched;   // objects that have been seen, and wait to be marked together
    uintptr_t batch[RGC_BATCH_SIZE];
    uint32_t recent_places[RGC_RECENT_PLACES];
    uintptr_t built_in[RGC_BUILT_IN_STACK];
};

void rgc_start_marker(rgc_marker *marker, rgc_heap *heap);
void rgc_shrink_mark_stack(rgc_marker *marker);

// A stackwalk_visitor whose context is the marker.
void rgc_mark_root(void *marker, void **place, uint32_t flags);
void rgc_mark_object(rgc_marker *marker, void *object);

// Starts a minor collection.
void rgc_mark_from_cards(rgc_marker *marker);

// Scans the fields in [from, to) of an object that is already marked.
void rgc_mark_fields(rgc_marker *marker, uintptr_t object, uintptr_t from, uintptr_t to);

// Scans a deferred object, and all that it leads to.
void rgc_mark_again(rgc_marker *marker, uintptr_t object);

// Marks everything that the objects marked so far lead to.
void rgc_finish_marking(rgc_marker *marker);

// --- Between marker.c and crew.c

// Scans up to `quota` entries. Returns whether the stack is empty.
bool rgc_drain(rgc_marker *marker, size_t quota);

// Empties the marker's stack, and scans any cards that are left, with the host's threads.
void rgc_drain_with_crew(rgc_marker *marker);
void rgc_crew_defer(rgc_crew *crew, uintptr_t object);

#pragma GCC visibility pop

#endif
