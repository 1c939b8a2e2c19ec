// The heap's lock, behind rgc_host_lock. It is a ticket lock, and so fair: a CPU that collects
// again and again starves no handler on another.
#ifndef RIGEL_GC_KERNEL_LOCK_H
#define RIGEL_GC_KERNEL_LOCK_H

#include <rigel/gc_kernel.h>

// For a thread that is at rest already, and must not be held by a gathering.
RGC_ABI_HIDDEN void rgc_kernel_wait_for_lock(void);

RGC_ABI_HIDDEN bool rgc_kernel_holds_lock(void);

#endif
