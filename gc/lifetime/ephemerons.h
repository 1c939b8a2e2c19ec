// Marking through dependent handles. Each is an ephemeron: its secondary is alive if its key is.
//
// One whose key is not marked yet waits in a hash table, and the tracer looks up each object that
// it marks from then on. So a chain of them takes linear time in any order. The buckets grow with
// the table of handles, and so are there when a collection needs them; between collections they
// are all empty.
#ifndef RIGEL_GC_EPHEMERONS_H
#define RIGEL_GC_EPHEMERONS_H

#include "../trace/marker.h"
#include "table.h"

#pragma GCC visibility push(hidden)

typedef struct rgc_ephemerons {
    // The buckets' address, plus the logarithm of their size in bytes; or zero. It is one word so
    // that threads can replace it without a lock.
    uintptr_t buckets;
    rgc_ephemeron *woken; // those whose keys are marked, and whose secondaries are yet to be
    size_t waiting;       // in the buckets
} rgc_ephemerons;

// Makes the buckets suit a table of `capacity`, as far as memory allows. Returns false if there are
// none at all. It needs a critical region, or the world stopped.
bool rgc_fit_buckets(rgc_ephemerons *ephemerons, rgc_pages *pages, size_t capacity);

// --- In a collection

// Notes a handle whose secondary may have to be marked.
void rgc_add_ephemeron(rgc_ephemerons *ephemerons, rgc_marker *marker, rgc_ephemeron *handle);

// Finishes marking, through the handles that have been added too.
void rgc_mark_through_ephemerons(rgc_ephemerons *ephemerons, rgc_marker *marker);

// Once marking is over, each handle whose key is dead must be given to the first of these.
void rgc_break_ephemeron(rgc_ephemerons *ephemerons, rgc_ephemeron *handle);
void rgc_empty_buckets(rgc_ephemerons *ephemerons);

#pragma GCC visibility pop

#endif
