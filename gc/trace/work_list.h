// A tracer's stack of work. It starts in memory of its own, and grows for as long as the host and
// the limit allow.
#ifndef RIGEL_GC_WORK_LIST_H
#define RIGEL_GC_WORK_LIST_H

#include "../pages/pages.h"

#pragma GCC visibility push(hidden)

enum {
    RGC_BUILT_IN_ENTRIES = 384
};

typedef struct rgc_work_list {
    uintptr_t *top;
    uintptr_t *end;
    uintptr_t *base;
    bool cannot_grow; // a larger one has been refused in this collection
    uintptr_t built_in[RGC_BUILT_IN_ENTRIES];
} rgc_work_list;

HOT_INLINE size_t rgc_work_depth(const rgc_work_list *work)
{
    return (size_t)(work->top - work->base);
}

// Makes the list an empty one in its own memory. It may be all zeros before.
void rgc_reset_work_list(rgc_work_list *work, rgc_pages *pages);

// For a list that is full. Returns false if there is no memory.
bool rgc_grow_work_list(rgc_work_list *work, rgc_pages *pages);

#pragma GCC visibility pop

#endif
