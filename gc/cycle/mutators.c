#include "mutators.h"

#include "description.h"

static size_t unused_bytes(const rgc_thread *thread)
{
    size_t total = 0;
    for (size_t index = 0; index < RGC_CURSOR_COUNT; index++) {
        total += thread->cursors[index].limit - thread->cursors[index].next;
    }
    return total;
}

uint64_t rgc_thread_allocated_bytes(const rgc_thread *thread)
{
    return thread->claimed_bytes - unused_bytes(thread);
}

// Like rgc_report_allocation, but leaves out the runs that the thread still has.
static void report_exactly(rgc_thread *thread)
{
    size_t unused = unused_bytes(thread);
    thread->claimed_bytes -= unused;
    rgc_report_allocation(thread);
    thread->claimed_bytes += unused;
}

void rgc_attach(rgc_heap *heap, rgc_thread *thread)
{
    __builtin_memset(thread, 0, sizeof *thread);
    thread->heap = heap;
    thread->references_flag = heap->references_flag;
    uintptr_t entered = rgc_enter_and_lock(heap);
    thread->next = heap->threads;
    if (thread->next != NULL) {
        thread->next->previous = thread;
    }
    heap->threads = thread;
    heap->thread_count++;
    rgc_unlock_and_leave(heap, entered);
}

void rgc_detach(rgc_thread *thread)
{
    rgc_heap *heap = thread->heap;
    uintptr_t entered = rgc_enter_and_lock(heap);
    rgc_space_settle(&heap->space, thread);
    report_exactly(thread);
    rgc_thread **link = thread->previous != NULL ? &thread->previous->next : &heap->threads;
    RIGEL_ASSERT(*link == thread);
    *link = thread->next;
    if (thread->next != NULL) {
        thread->next->previous = thread->previous;
    }
    heap->thread_count--;
    __builtin_memset(thread, 0, sizeof *thread);
    rgc_unlock_and_leave(heap, entered);
}

rgc_thread *rgc_first_thread(const rgc_heap *heap)
{
    return heap->threads;
}

void rgc_stop(rgc_thread *collector)
{
    rgc_heap *heap = collector->heap;
    RIGEL_ASSERT(heap->is_locked && !heap->is_stopped && heap->phase == RGC_PHASE_IDLE);
#if RGC_THREADS
    rgc_host_stop_world(heap->config.host, collector);
#endif
    RGC_NOTE(heap->is_locked, true); // again, if the host let go of the lock in between
    RGC_NOTE(heap->is_stopped, true);
    rgc_describe_world(heap, true);
    for (rgc_thread *thread = heap->threads; thread != NULL; thread = thread->next) {
        if (rgc_may_be_allocating(thread, collector)) {
            rgc_space_settle_in_place(&heap->space, thread);
        } else {
            rgc_space_settle(&heap->space, thread);
        }
        report_exactly(thread);
    }
}

void rgc_resume(rgc_thread *collector)
{
    rgc_heap *heap = collector->heap;
    RIGEL_ASSERT(heap->is_locked && heap->is_stopped);
    RGC_NOTE(heap->is_stopped, false);
    rgc_describe_world(heap, false);
#if RGC_THREADS
    for (rgc_thread *thread = heap->threads; thread != NULL; thread = thread->next) {
        if (rgc_may_be_allocating(thread, collector)) {
            rgc_space_unsettle(&heap->space, thread);
        }
    }
    rgc_host_resume_world(heap->config.host, collector);
#endif
}

uintptr_t rgc_begin_inspection(rgc_thread *thread)
{
    uintptr_t entered = rgc_enter_and_lock(thread->heap);
    rgc_stop(thread);
    return entered;
}

void rgc_end_inspection(rgc_thread *thread, uintptr_t entered)
{
    rgc_resume(thread);
    rgc_unlock_and_leave(thread->heap, entered);
}
