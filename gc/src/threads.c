// The list of threads, what they have allocated, and stopping them.
#include "core.h"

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
    return RGC_ACCOUNTING ? thread->claimed_bytes - unused_bytes(thread) : 0;
}

// Like rgc_report_allocation, but leaves out the buffers that the thread still has.
static void report_exactly(rgc_thread *thread)
{
    size_t unused = RGC_ACCOUNTING && (RGC_THREADS || !RGC_COLLECTS) ? unused_bytes(thread) : 0;
    thread->claimed_bytes -= unused;
    rgc_report_allocation(thread);
    thread->claimed_bytes += unused;
}

void rgc_attach(rgc_heap *heap, rgc_thread *thread)
{
    __builtin_memset(thread, 0, sizeof *thread);
    thread->heap = heap;
    if (RGC_OBJECTS == RGC_OBJECTS_METHOD_TABLE) {
        thread->references_flag = heap->references_flag;
    }
    uintptr_t entered = rgc_enter_and_lock(heap);
    thread->next = heap->threads;
    if (RGC_THREADS && thread->next != NULL) {
        thread->next->previous = thread;
    }
    heap->threads = thread;
    heap->thread_count += RGC_THREADS;
    rgc_unlock_and_leave(heap, entered);
}

void rgc_detach(rgc_thread *thread)
{
    rgc_heap *heap = thread->heap;
    uintptr_t entered = rgc_enter_and_lock(heap);
    rgc_space_settle(thread, false);
    report_exactly(thread);
    // Only builds with threads keep `previous`, which saves this search.
    rgc_thread **link = thread->previous != NULL ? &thread->previous->next : &heap->threads;
    while (*link != thread) {
        link = &(*link)->next;
    }
    *link = thread->next;
    if (thread->next != NULL) {
        thread->next->previous = thread->previous;
    }
    heap->thread_count -= RGC_THREADS;
    __builtin_memset(thread, 0, sizeof *thread);
    rgc_unlock_and_leave(heap, entered);
}

rgc_thread *rgc_first_thread(const rgc_heap *heap)
{
    return heap->threads;
}

bool rgc_keeps_buffers(const rgc_thread *thread, const rgc_thread *collector)
{
    return RGC_THREADS && thread != collector && !thread->at_safepoint;
}

void rgc_stop(rgc_thread *collector)
{
    rgc_heap *heap = collector->heap;
    if (RGC_THREADS) {
        rgc_host_stop_world(heap->config.host, collector);
    }
    for (rgc_thread *thread = heap->threads; thread != NULL; thread = thread->next) {
        rgc_space_settle(thread, rgc_keeps_buffers(thread, collector));
        report_exactly(thread);
    }
}

void rgc_resume(rgc_thread *collector)
{
    if (!RGC_THREADS) {
        return;
    }
    rgc_heap *heap = collector->heap;
    for (rgc_thread *thread = heap->threads; thread != NULL; thread = thread->next) {
        if (rgc_keeps_buffers(thread, collector)) {
            rgc_space_unsettle(thread);
        }
    }
    rgc_host_resume_world(heap->config.host, collector);
}
