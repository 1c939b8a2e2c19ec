// How a thread comes to rest and leaves it again: P/Invokes, polls and hijacks.
#include "kernel.h"

uint32_t RhpTrapThreads;

STACKWALK_HANDLER void rgc_kernel_enter_native(void *frame);
STACKWALK_HANDLER void rgc_kernel_poll(stackwalk_registers *caller);
STACKWALK_HANDLER void rgc_kernel_hijack_arrived(stackwalk_registers *registers);
void RhpPInvokeReturn(void *frame);
void RhpReversePInvoke(void **frame);
void RhpReversePInvokeReturn(void **frame);

// --- Waiting

bool rgc_kernel_can_yield(const rgc_kernel_thread *thread)
{
    return thread->had_interrupts && !thread->is_handler && !thread->is_yielding;
}

bool rgc_kernel_is_held(const rgc_kernel_thread *thread)
{
    return rgc_kernel_is_gathering_without(thread) && rgc_kernel_can_yield(thread);
}

void rgc_kernel_pass_time(rgc_kernel_thread *thread)
{
    rgc_kernel_relax();
    if (!rgc_kernel_can_yield(thread)) {
        return;
    }
    thread->is_yielding = true;
    rgc_host_unmask_interrupts(rgc_kernel_hook_argument());
    rgc_host_yield(rgc_kernel_hook_argument());
    rgc_host_mask_interrupts(rgc_kernel_hook_argument());
    thread->is_yielding = false;
    thread->had_interrupts = true;
}

void rgc_kernel_wait_while_held(rgc_kernel_thread *thread)
{
    if (rgc_kernel_is_held(thread)) {
        rgc_kernel_note_arrival();
    }
    while (rgc_kernel_is_held(thread)) {
        rgc_kernel_pass_time(thread);
    }
}

void rgc_kernel_end_rest(void **field)
{
    void *value = __atomic_exchange_n(field, NULL, __ATOMIC_SEQ_CST);
    while (rgc_kernel_world() & RGC_WORLD_STOPPED) {
        __atomic_store_n(field, value, __ATOMIC_RELEASE);
        while (rgc_kernel_world() & RGC_WORLD_STOPPED) {
            rgc_kernel_relax();
        }
        __atomic_store_n(field, NULL, __ATOMIC_SEQ_CST);
    }
}

// Rests at `frame` for as long as a collection wants. Interrupts are masked.
static void wait_at(rgc_kernel_thread *thread, void *frame)
{
    __atomic_store_n(&thread->transition, frame, __ATOMIC_RELEASE);
    rgc_kernel_wait_while_held(thread);
    rgc_kernel_end_rest(&thread->transition);
}

static bool mask_for_waiting(rgc_kernel_thread *thread)
{
    thread->had_interrupts = rgc_host_mask_interrupts(rgc_kernel_hook_argument());
    return thread->had_interrupts;
}

static void restore_interrupts(bool had_interrupts)
{
    if (had_interrupts) {
        rgc_host_unmask_interrupts(rgc_kernel_hook_argument());
    }
}

static void wait_masked_at(rgc_kernel_thread *thread, void *frame)
{
    bool had_interrupts = mask_for_waiting(thread);
    wait_at(thread, frame);
    restore_interrupts(had_interrupts);
}

// --- P/Invoke. A hook that is written in C# makes no transitions inside a critical region.

void rgc_kernel_enter_native(void *frame)
{
    rgc_kernel_thread *thread = rgc_kernel_current();
    if (thread->critical_depth == 0) {
        __atomic_store_n(&thread->transition, frame, __ATOMIC_RELEASE);
    }
}

static void *leave_native(void)
{
    rgc_kernel_thread *thread = rgc_kernel_current();
    void *frame = __atomic_exchange_n(&thread->transition, NULL, __ATOMIC_SEQ_CST);
    if (__builtin_expect(rgc_kernel_world() != 0, 0) && frame != NULL) {
        __atomic_store_n(&thread->transition, frame, __ATOMIC_RELEASE);
        wait_masked_at(thread, frame);
    }
    return frame;
}

void RhpPInvokeReturn(void *frame)
{
    (void)frame;
    leave_native();
}

void RhpReversePInvoke(void **frame)
{
    *frame = leave_native();
}

void RhpReversePInvokeReturn(void **frame)
{
    rgc_kernel_enter_native(*frame);
}

// --- Polls and hijacks

// A hijacked method may have jumped to an entry point, which then saw the trampoline as its caller.
static void restore_caller(rgc_kernel_thread *thread, stackwalk_registers *caller)
{
    if (caller->pc == (uintptr_t)rgc_kernel_trampoline) {
        stackwalk_unhijack(&thread->hijack);
        caller->pc = thread->hijack.return_address;
    }
}

void rgc_kernel_save_caller(rgc_kernel_thread *thread, stackwalk_registers *caller,
                            stackwalk_transition *frame)
{
    restore_caller(thread, caller);
    stackwalk_context context = {.saved = caller, .stop = STACKWALK_AT_CALL};
    stackwalk_save_transition(rgc_kernel.program.methods.target, &context, frame);
}

void rgc_kernel_poll(stackwalk_registers *caller)
{
    rgc_kernel_thread *thread = rgc_kernel_current();
    if (thread->critical_depth != 0) {
        return;
    }
    bool had_interrupts = mask_for_waiting(thread);
    if ((rgc_kernel_world() & RGC_WORLD_STOPPED) || rgc_kernel_is_held(thread)) {
        stackwalk_transition frame;
        rgc_kernel_save_caller(thread, caller, &frame);
        wait_at(thread, &frame);
    }
    restore_interrupts(had_interrupts);
}

STACKWALK_DEFINE_ENTRY(RhpGcPoll, rgc_kernel_poll);

void rgc_kernel_hijack_arrived(stackwalk_registers *registers)
{
    rgc_kernel_thread *thread = rgc_kernel_current();
    stackwalk_context context = stackwalk_hijack_arrived(&thread->hijack, registers);
    stackwalk_transition frame;
    stackwalk_save_transition(rgc_kernel.program.methods.target, &context, &frame);
    __atomic_fetch_add(&rgc_kernel.scans.hijacked_returns, 1, __ATOMIC_RELAXED);
    if (thread->critical_depth == 0) {
        wait_masked_at(thread, &frame);
    }
}

void rgc_kernel_unhijack(void)
{
    uintptr_t entered = rgc_kernel_enter();
    stackwalk_unhijack(&rgc_kernel_current()->hijack);
    rgc_kernel_leave(entered);
}

void rgc_kernel_unhijack_caller(stackwalk_registers *caller)
{
    uintptr_t entered = rgc_kernel_enter();
    restore_caller(rgc_kernel_current(), caller);
    rgc_kernel_unhijack();
    rgc_kernel_leave(entered);
}
