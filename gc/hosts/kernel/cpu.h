// What the host does to its own CPU.
#ifndef RIGEL_GC_KERNEL_CPU_H
#define RIGEL_GC_KERNEL_CPU_H

#include <rigel/gc_kernel.h>

// Tells the CPU that it is in a spin loop.
RGC_ABI_HIDDEN void rgc_kernel_relax(void);

// Sets what rgc_abi_thread returns on this CPU. Interrupts are masked.
RGC_ABI_HIDDEN void rgc_kernel_set_current(rgc_kernel_thread *thread);

// For managed code that runs before the host has started: makes an allocation panic, not fault.
RGC_ABI_HIDDEN void rgc_kernel_catch_early_allocation(void);

#endif
