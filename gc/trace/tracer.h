// The tracer: one thread's way of marking all that some objects lead to.
//
// It visits places, which are the fields that hold references. An object is marked when a place is
// first seen to name it, and then waits on the work list until its own places are visited; that is
// called scanning it. So every marked object has been scanned, or is waiting in one of four ways:
//
// - on a work list, whole or as the address at which to go on inside it;
// - in a batch, unmarked as yet, while several tracers share the heap;
// - deferred: noted in the space, because a work list was full and could not grow;
// - in a minor collection, as an old object, whose places under dirty cards are visited instead.
//
// A tracer can stop after any number of entries and go on later.
#ifndef RIGEL_GC_TRACER_H
#define RIGEL_GC_TRACER_H

#include "../spaces/space.h"
#include "work_list.h"

#pragma GCC visibility push(hidden)

enum {
    RGC_RECENT_NEIGHBOURHOODS = 64
};

typedef void (*rgc_watcher)(void *context, uintptr_t object);

typedef struct rgc_tracer {
    rgc_space *space;
    uint32_t references_flag;
    bool is_shared;  // other tracers are marking too
    size_t deferred; // how many times it has deferred an object
    // If not null, it is told of each object that is marked. It cannot be while is_shared.
    rgc_watcher watcher;
    void *watcher_context;
    rgc_work_list work;
    size_t batched;
    uintptr_t batch[RGC_BATCH_SIZE];
    uint32_t recent_neighbourhoods[RGC_RECENT_NEIGHBOURHOODS];
} rgc_tracer;

// Readies a tracer for a collection. It may be all zeros before.
void rgc_start_tracer(rgc_tracer *tracer, rgc_space *space, uint32_t references_flag);

// Marks an object, unless it is null or marked already, and leaves it to be scanned.
void rgc_trace_object(rgc_tracer *tracer, uintptr_t object);

// Visits the places in [from, to) of an object that is marked already.
void rgc_trace_places(rgc_tracer *tracer, uintptr_t object, uintptr_t from, uintptr_t to);

// Scans up to `quota` entries. Returns whether the work list is empty.
bool rgc_trace(rgc_tracer *tracer, size_t quota);

// Whether work should be done before more is added, lest the list grow large or overflow.
HOT_INLINE bool rgc_is_backed_up(const rgc_tracer *tracer)
{
    const size_t deep = 1 << 14;
    return rgc_work_depth(&tracer->work) >= deep || tracer->work.cannot_grow;
}

// Scans the objects that have been deferred, and what they lead to. The work list must be empty.
// It may defer others in turn.
void rgc_trace_deferred(rgc_tracer *tracer);

#pragma GCC visibility pop

#endif
