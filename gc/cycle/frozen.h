// Frozen objects: those that lie outside the heap and never die.
#ifndef RIGEL_GC_FROZEN_H
#define RIGEL_GC_FROZEN_H

#include "heap.h"

#pragma GCC visibility push(hidden)

// rgc_is_frozen, for a caller that has the lock.
bool rgc_is_in_frozen_segment(const rgc_heap *heap, const void *address);

// Returns the first reference from the segment to the heap, if there is one. Under the lock.
rgc_fault rgc_check_frozen(rgc_heap *heap, const rgc_range *segment);

#pragma GCC visibility pop

#endif
