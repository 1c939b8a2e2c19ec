// A thread is at rest, and may be scanned, while either of two fields is set: `transition`, when it
// is in native code, and `interrupted`, when an interrupt has saved its context. To leave its rest
// it clears the field and then reads RhpTrapThreads; a collector sets that and then reads the
// fields. So one of them always sees the other.
//
// While a collector gathers threads at exact places, those that are at one already are held: they
// stay at rest and yield, so that the others get the CPU.
#ifndef RIGEL_GC_KERNEL_REST_H
#define RIGEL_GC_KERNEL_REST_H

#include <rigel/gc_kernel.h>

// Whether the thread may let others run, given the state of interrupts outside its critical region.
RGC_ABI_HIDDEN bool rgc_kernel_can_yield(const rgc_kernel_thread *thread);

// Whether the thread should wait for a gathering to end before it goes on.
RGC_ABI_HIDDEN bool rgc_kernel_is_held(const rgc_kernel_thread *thread);

// For both, the thread is at rest with interrupts masked. The first yields once, or else spins.
RGC_ABI_HIDDEN void rgc_kernel_pass_time(rgc_kernel_thread *thread);
RGC_ABI_HIDDEN void rgc_kernel_wait_while_held(rgc_kernel_thread *thread);

// Clears one of the two fields that put a thread at rest, as soon as no collector relies on it.
RGC_ABI_HIDDEN void rgc_kernel_end_rest(void **field);

// Masks interrupts and restores them, around a wait outside any critical region.
RGC_ABI_HIDDEN bool rgc_kernel_mask_for_waiting(rgc_kernel_thread *thread);
RGC_ABI_HIDDEN void rgc_kernel_restore_interrupts(bool had_interrupts);

// Rests at a transition frame for as long as a collection wants. For the first, interrupts are
// masked already.
RGC_ABI_HIDDEN void rgc_kernel_rest_at(rgc_kernel_thread *thread, void *frame);
RGC_ABI_HIDDEN void rgc_kernel_mask_and_rest_at(rgc_kernel_thread *thread, void *frame);

#endif
