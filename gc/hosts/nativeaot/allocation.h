// Allocation when a helper's cursor has no room. A refill from the thread's own block needs no
// transition frame. Anything else goes on to the runtime's helper, which finds its own allocation
// context empty, builds the frame, calls aot_allocate, and throws if that fails.
#ifndef RIGEL_GC_NATIVEAOT_ALLOCATION_H
#define RIGEL_GC_NATIVEAOT_ALLOCATION_H

#include <stddef.h>
#include <stdint.h>

// IGCHeap::Alloc. The runtime writes the type and the length, before the thread can next be
// stopped.
void *aot_allocate(void *self, void *context, size_t size, uint32_t flags);

#endif
