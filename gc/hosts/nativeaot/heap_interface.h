// IGCHeap.
#ifndef RIGEL_GC_NATIVEAOT_HEAP_INTERFACE_H
#define RIGEL_GC_NATIVEAOT_HEAP_INTERFACE_H

#include "runtime.h"

virtual_object *aot_heap_interface(void);

#endif
