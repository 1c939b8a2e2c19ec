// The marker: the collecting thread's tracer, with the crew that it calls on for long work.
#ifndef RIGEL_GC_MARKER_H
#define RIGEL_GC_MARKER_H

#include "crew.h"

#pragma GCC visibility push(hidden)

typedef struct rgc_marker {
    rgc_crew crew;
    rgc_tracer tracer;
    size_t rescanned; // how many of the tracer's deferrals have been made good
} rgc_marker;

void rgc_start_marker(rgc_marker *marker, rgc_space *space, uint32_t references_flag);

// Marks an object, or nothing for null. What it leads to may be left for rgc_finish_marking.
void rgc_mark(rgc_marker *marker, void *object);

// Starts a minor collection.
void rgc_mark_from_cards(rgc_marker *marker);

// Marks everything that the objects marked so far lead to.
void rgc_finish_marking(rgc_marker *marker);

#pragma GCC visibility pop

#endif
