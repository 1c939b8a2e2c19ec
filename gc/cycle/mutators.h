// The threads that allocate, which the field calls mutators: what each has allocated, and stopping
// them. All of this is under the lock.
#ifndef RIGEL_GC_MUTATORS_H
#define RIGEL_GC_MUTATORS_H

#include "heap.h"

#pragma GCC visibility push(hidden)

// Adds what the thread has claimed since it last did so to the heap's total.
HOT_INLINE void rgc_report_allocation(rgc_thread *thread)
{
    RIGEL_ASSERT(thread->heap->is_locked);
    uint64_t *total = &thread->heap->statistics.allocated_bytes;
    RGC_STORE(total, *total + thread->claimed_bytes - thread->reported_bytes);
    thread->reported_bytes = thread->claimed_bytes;
}

// Stops the world and settles every thread, which makes the heap walkable and its totals exact.
// Another thread's collection may run before it returns: see rgc_host_stop_world.
void rgc_stop(rgc_thread *collector);
void rgc_resume(rgc_thread *collector);

// The same two with the critical region and the lock, for a caller that has neither.
uintptr_t rgc_begin_inspection(rgc_thread *thread);
void rgc_end_inspection(rgc_thread *thread, uintptr_t entered);

#pragma GCC visibility pop

#endif
