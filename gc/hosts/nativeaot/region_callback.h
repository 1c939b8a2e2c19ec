// GC.RegisterNoGCRegionCallback. The runtime's finalizer thread asks us for work, and runs it.
#ifndef RIGEL_GC_NATIVEAOT_REGION_CALLBACK_H
#define RIGEL_GC_NATIVEAOT_REGION_CALLBACK_H

#include "runtime.h"

// IGCHeap::EnableNoGCRegionCallback. Returns an rgc_region_callback.
int aot_set_region_callback(void *self, finalizer_work *callback, uint64_t size);

// After each allocation that reached the heap: has the callback run once its size is allocated.
void aot_check_region_callback(void);

// Once a region has ended or broken. The callback runs only if allocation was the cause.
void aot_close_region_callback(bool was_exceeded);

// IGCHeap::GetExtraWorkForFinalization
finalizer_work *aot_take_finalizer_work(void *self);

#endif
