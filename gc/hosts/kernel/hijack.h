// Hijacking: a thread that was interrupted in no exact place has the return address of its top
// frame replaced by the trampoline's, so that it comes to rest when that frame returns.
#ifndef RIGEL_GC_KERNEL_HIJACK_H
#define RIGEL_GC_KERNEL_HIJACK_H

#include <rigel/gc_kernel.h>

// For an interrupted thread that is about to resume. It fails silently where that is unsafe.
RGC_ABI_HIDDEN void rgc_kernel_hijack(rgc_kernel_thread *thread, void *saved);

// A hijacked method may end by jumping to an entry point, which then takes the trampoline for its
// caller. The first says whether it has; the second gives `caller` the true return address.
RGC_ABI_HIDDEN bool rgc_kernel_is_trampoline(const stackwalk_registers *caller);
RGC_ABI_HIDDEN void rgc_kernel_restore_caller(rgc_kernel_thread *thread,
                                              stackwalk_registers *caller);

// Makes a transition frame of the registers that an entry point has saved.
RGC_ABI_HIDDEN void rgc_kernel_save_caller(rgc_kernel_thread *thread, stackwalk_registers *caller,
                                           stackwalk_transition *frame);

// For the walker, which cannot unwind the trampoline.
RGC_ABI_HIDDEN stackwalk_stub rgc_kernel_describe_trampoline(void);

#endif
