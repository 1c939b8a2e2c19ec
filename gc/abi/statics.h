// The part of statics.c that a host with a runtime, which starts the module itself, may need too.
#ifndef RIGEL_GC_ABI_STATICS_H
#define RIGEL_GC_ABI_STATICS_H

#include <rigel/gc_abi.h>

// Registers the frozen objects of a ReadyToRun header's module with `frozen`, if it has any.
// Returns false if the header is damaged, or one of them refers to the heap. Waits.
RGC_ABI_HIDDEN bool rgc_abi_add_frozen_objects(rgc_heap *heap, const void *header,
                                               rgc_range *frozen);

#endif
