// What the kernel tells the host around an interrupt, and asks it before it runs a thread.
#include "../../../base/assertion.h"
#include "cpu.h"
#include "hijack.h"
#include "rest.h"
#include "state.h"

static uint64_t saved_pc(const void *saved)
{
    const stackwalk_layout *layout = rgc_kernel.config.interrupt_layout;
    size_t offset = layout != NULL ? layout->pc - 1U : offsetof(stackwalk_registers, pc);
    return *(const uint64_t *)((const char *)saved + offset);
}

// A collection that has given up on a thread waits for it again once it has moved. One that is
// found at the same native instruction each time has not: it is halting there, with no transition.
static void note_interrupted_pc(rgc_kernel_thread *thread, uint64_t pc)
{
    if (pc != thread->interrupted_pc || rgc_kernel_is_managed_code(pc)) {
        thread->is_given_up = false;
    }
    __atomic_store_n(&thread->interrupted_pc, pc, __ATOMIC_RELAXED);
}

// The thread has left its rest, so a collector may be waiting for it. Were the kernel's memcpy in
// C# to wait for that collector in turn, neither would go on; in a critical region it does not.
static void hijack_before_resuming(rgc_kernel_thread *thread, void *saved)
{
    rgc_kernel_thread *current = rgc_kernel_current();
    current->critical_depth++;
    rgc_kernel_hijack(thread, saved);
    current->critical_depth--;
}

rgc_kernel_thread *rgc_kernel_enter_interrupt(rgc_kernel_thread *handler, void *saved)
{
    if (!rgc_kernel.has_threads) {
        rgc_host_panic(NULL, "rgc_kernel_enter_interrupt was called before rgc_kernel_start",
                       saved);
    }
    rgc_kernel_thread *thread = rgc_kernel_current();
    RIGEL_ASSERT(thread != handler && thread->interrupted == NULL);
    note_interrupted_pc(thread, saved_pc(saved));
    handler->is_handler = true;
    if (!handler->has_own_stack) {
        handler->stack = thread->stack;
    }
    // The gatherer answers an arrival by interrupting every CPU. Were each interrupt an arrival,
    // the next would be pending whenever the thread resumed, and it would never move. So only one
    // that finds the thread at an exact place counts.
    bool has_arrived = rgc_kernel_world() == RGC_WORLD_GATHERING && thread->transition == NULL &&
                       rgc_kernel_is_gathering_without(thread) &&
                       rgc_kernel_was_at_safe_stop(thread);
    __atomic_store_n(&thread->interrupted, saved, __ATOMIC_RELEASE);
    if (has_arrived) {
        rgc_kernel_note_arrival();
    }
    rgc_kernel_set_current(handler);
    return thread;
}

void rgc_kernel_resume(rgc_kernel_thread *thread)
{
    void *saved = thread->interrupted;
    if (saved != NULL) {
        rgc_kernel_end_rest(&thread->interrupted);
    }
    thread->was_resumed = true;
    // Where this fails, the thread is tried again at its next interrupt.
    if (saved != NULL && thread->transition == NULL && rgc_kernel_is_gathering_without(thread)) {
        hijack_before_resuming(thread, saved);
    }
    rgc_kernel_set_current(thread);
}

bool rgc_kernel_may_run(const rgc_kernel_thread *thread)
{
    if (!rgc_kernel_is_gathering_without(thread)) {
        return true;
    }
    if (__atomic_load_n(&thread->transition, __ATOMIC_RELAXED) != NULL) {
        return !thread->is_yielding;
    }
    return __atomic_load_n(&thread->interrupted, __ATOMIC_RELAXED) == NULL ||
           !rgc_kernel_was_at_safe_stop(thread);
}
