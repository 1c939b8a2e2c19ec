// Between the heap and its policy: gathering facts, and following the plan.
#ifndef RIGEL_GC_BUDGET_H
#define RIGEL_GC_BUDGET_H

#include "heap.h"

#pragma GCC visibility push(hidden)

#if RGC_COLLECTS

// What the current collection has left, once it has swept.
rgc_facts rgc_gather_facts(const rgc_heap *heap);

// Plans from those facts, and sets the next budget.
void rgc_make_plan(rgc_heap *heap);

// As if a full collection had just found the heap empty.
HOT_INLINE void rgc_make_first_plan(rgc_heap *heap)
{
    heap->current.kind = RGC_FULL;
    rgc_make_plan(heap);
}

#else

static inline void rgc_make_first_plan(rgc_heap *heap)
{
    (void)heap;
}

#endif

#pragma GCC visibility pop

#endif
