// What sets off a collection before an allocation: the budget, and stress mode.
#ifndef RIGEL_GC_TRIGGERS_H
#define RIGEL_GC_TRIGGERS_H

#include "heap.h"

#pragma GCC visibility push(hidden)

#if RGC_COLLECTS

// The caller has the lock, and is about to allocate `slot_size` bytes.
void rgc_collect_if_due(rgc_thread *thread, size_t slot_size);

#else

static inline void rgc_collect_if_due(rgc_thread *thread, size_t slot_size)
{
    (void)thread, (void)slot_size;
}

#endif

#pragma GCC visibility pop

#endif
