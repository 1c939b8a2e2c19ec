// The roots: what the host reports, and the ranges that are registered.
#ifndef RIGEL_GC_CYCLE_ROOTS_H
#define RIGEL_GC_CYCLE_ROOTS_H

#include "heap.h"

#pragma GCC visibility push(hidden)

// The world is stopped. The visitor's context is the heap.
void rgc_each_root(rgc_thread *collector, stackwalk_visitor visit);

// The object that a root names: for an exact one its value, whatever that is; otherwise an object
// of the heap, or zero.
uintptr_t rgc_object_of_root(rgc_heap *heap, void *const *place, uint32_t flags);

// Adding to and removing from a list that is read without the lock. Both are under it.
void rgc_link_range(rgc_range **list, rgc_range *range);
void rgc_unlink_range(rgc_range **list, const rgc_range *range);

#pragma GCC visibility pop

#endif
