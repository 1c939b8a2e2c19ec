// Filling in rigel/gc_description.h.
#ifndef RIGEL_GC_CYCLE_DESCRIPTION_H
#define RIGEL_GC_CYCLE_DESCRIPTION_H

#include "heap.h"

#pragma GCC visibility push(hidden)

#if RGC_DESCRIBES

void rgc_describe(rgc_heap *heap);

static inline void rgc_describe_world(rgc_heap *heap, bool is_stopped)
{
    heap->description.is_stopped = is_stopped;
}

#else

static inline void rgc_describe(rgc_heap *heap)
{
    (void)heap;
}

static inline void rgc_describe_world(rgc_heap *heap, bool is_stopped)
{
    (void)heap, (void)is_stopped;
}

#endif

#pragma GCC visibility pop

#endif
