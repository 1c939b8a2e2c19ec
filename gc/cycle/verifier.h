// The verifier, which looks for damage that the program or its host has done. The world is stopped.
#ifndef RIGEL_GC_VERIFIER_H
#define RIGEL_GC_VERIFIER_H

#include "heap.h"

#pragma GCC visibility push(hidden)

#if RGC_DEBUGGING

// If rgc_config.verify is set, these two check, and panic at a fault.
void rgc_verify_heap(rgc_thread *collector);
void rgc_verify_exact_root(rgc_heap *heap, void *const *place);

#else

static inline void rgc_verify_heap(rgc_thread *collector)
{
    (void)collector;
}

static inline void rgc_verify_exact_root(rgc_heap *heap, void *const *place)
{
    (void)heap, (void)place;
}

#endif

#pragma GCC visibility pop

#endif
