// Compaction, which follows the sweep of a collection.
//
// The collector cannot update a root: it may be a guess, a pointer into an object, or a copy of a
// register. So whatever a root or a pinned handle names is anchored first. Any other object is
// named only by fields and handles, which are updated in one pass once the objects have moved.
#ifndef RIGEL_GC_COMPACTION_H
#define RIGEL_GC_COMPACTION_H

#include "heap.h"

#pragma GCC visibility push(hidden)

#if RGC_COMPACTION

// Notes how much of the occupied memory allocation has left unfilled. For a collection's start.
void rgc_measure_holes(rgc_heap *heap);

// Compacts if the host allows it, and the policy or stress mode wants it.
void rgc_compact_if_worthwhile(rgc_thread *collector);

#else

static inline void rgc_measure_holes(rgc_heap *heap)
{
    (void)heap;
}

static inline void rgc_compact_if_worthwhile(rgc_thread *collector)
{
    (void)collector;
}

#endif

#pragma GCC visibility pop

#endif
