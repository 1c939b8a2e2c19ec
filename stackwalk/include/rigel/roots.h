// How roots reach a collector. This is all that a collector needs to know of the walker.
#ifndef RIGEL_ROOTS_H
#define RIGEL_ROOTS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    // The value may point inside an object, one past its end, or outside the heap.
    STACKWALK_ROOT_INTERIOR = 1,
    // The target must not move.
    STACKWALK_ROOT_PINNED = 2,
    // The value may be any bits at all. Always comes with the two flags above.
    STACKWALK_ROOT_CONSERVATIVE = 4,
};

// Receives the place that holds a root, so a moving collector can update it. The place may hold
// null. A place is reported more than once only if it is pinned.
typedef void (*stackwalk_visitor)(void *context, void **slot, uint32_t flags);

#ifdef __cplusplus
}
#endif

#endif
