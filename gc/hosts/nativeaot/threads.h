// Each thread's allocation state, from its first allocation to its exit.
#ifndef RIGEL_GC_NATIVEAOT_THREADS_H
#define RIGEL_GC_NATIVEAOT_THREADS_H

#include <rigel/gc.h>

void aot_start_threads(void);

// The calling thread's, attached if it was not. May take the heap's lock.
rgc_thread *aot_thread(void);

// IGCHeap::FixAllocContext, which the runtime calls only as a thread exits.
void aot_thread_exits(void *self);

#endif
