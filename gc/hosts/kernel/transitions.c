// How a thread comes to rest and leaves it again: P/Invokes, polls, hijacks, critical regions and
// interrupts.
#include "kernel.h"

uint32_t RhpTrapThreads;

STACKWALK_HANDLER void rgc_kernel_enter_native(void *frame);
STACKWALK_HANDLER void rgc_kernel_poll(stackwalk_registers *caller);
STACKWALK_HANDLER void rgc_kernel_hijack_arrived(stackwalk_registers *registers);
STACKWALK_HANDLER void rgc_kernel_rest_below(stackwalk_registers *caller, rgc_kernel_action action,
                                             void *argument);
void RhpPInvokeReturn(void *frame);
void RhpReversePInvoke(void **frame);
void RhpReversePInvokeReturn(void **frame);

// --- Waiting

bool rgc_kernel_can_yield(const rgc_kernel_thread *thread)
{
    return thread->had_interrupts && !thread->is_handler && !thread->is_yielding;
}

static bool is_gathering_without(const rgc_kernel_thread *thread)
{
    const rgc_kernel_thread *gatherer = __atomic_load_n(&rgc_kernel.gatherer, __ATOMIC_RELAXED);
    return gatherer != NULL && gatherer != thread;
}

bool rgc_kernel_is_held(const rgc_kernel_thread *thread)
{
    return is_gathering_without(thread) && rgc_kernel_can_yield(thread);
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

static void note_arrival(void)
{
    __atomic_fetch_add(&rgc_kernel.arrivals, 1, __ATOMIC_RELAXED);
}

void rgc_kernel_wait_while_held(rgc_kernel_thread *thread)
{
    if (rgc_kernel_is_held(thread)) {
        note_arrival();
    }
    while (rgc_kernel_is_held(thread)) {
        rgc_kernel_pass_time(thread);
    }
}

// Clears one of the two fields that put a thread at rest, as soon as no collector relies on it.
static void end_rest(void **field)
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
    end_rest(&thread->transition);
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

static void save_caller(rgc_kernel_thread *thread, stackwalk_registers *caller,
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
        save_caller(thread, caller, &frame);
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

// --- Critical regions. Native code leaves its rest for as long as it is in one.

static void check_caller_is_native(const rgc_kernel_thread *thread)
{
    const stackwalk_registers *caller = thread->allocator.caller;
    gcinfo_bytes code = rgc_kernel.program.methods.code;
    if (caller != NULL && caller->pc - code.address < code.size) {
        rgc_host_panic(rgc_kernel_hook_argument(),
                       "managed code was not entered by an [UnmanagedCallersOnly] method",
                       (const void *)caller->pc);
    }
}

uintptr_t rgc_host_enter_critical(void *host)
{
    bool had_interrupts = rgc_host_mask_interrupts(host);
    rgc_kernel_thread *thread = rgc_kernel_current();
    if (thread->critical_depth++ == 0) {
        thread->had_interrupts = had_interrupts;
        thread->critical_transition = thread->transition;
        if (thread->transition == RGC_NOT_IN_MANAGED_CODE) {
            check_caller_is_native(thread);
        }
        if (thread->transition != NULL) {
            end_rest(&thread->transition);
        }
    }
    return had_interrupts;
}

void rgc_host_leave_critical(void *host, uintptr_t entered)
{
    rgc_kernel_thread *thread = rgc_kernel_current();
    if (--thread->critical_depth == 0) {
        __atomic_store_n(&thread->transition, thread->critical_transition, __ATOMIC_RELEASE);
    }
    if (entered) {
        rgc_host_unmask_interrupts(host);
    }
}

// `own_caller` is in C, so a walk from there is conservative. It is the last resort.
void rgc_kernel_rest_below(stackwalk_registers *own_caller, rgc_kernel_action action,
                           void *argument)
{
    rgc_kernel_thread *thread = rgc_kernel_current();
    uint32_t depth = thread->critical_depth;
    void *transition = thread->critical_transition;
    void *caller = thread->allocator.caller;
    stackwalk_transition frame;
    if (transition == NULL) {
        save_caller(thread, caller != NULL ? caller : own_caller, &frame);
    }
    // The action may run the kernel's scheduler, and that may be managed code.
    thread->critical_depth = 0;
    thread->allocator.caller = NULL;
    __atomic_store_n(&thread->transition, transition != NULL ? transition : &frame,
                     __ATOMIC_RELEASE);
    action(thread, argument);
    __atomic_store_n(&thread->transition, NULL, __ATOMIC_SEQ_CST);
    thread->allocator.caller = caller;
    thread->critical_transition = transition;
    thread->critical_depth = depth;
}

STACKWALK_DEFINE_ENTRY(rgc_kernel_at_rest, rgc_kernel_rest_below);

// --- Interrupts

static uint64_t saved_pc(const void *saved)
{
    const stackwalk_layout *layout = rgc_kernel.config.interrupt_layout;
    size_t offset = layout != NULL ? layout->pc - 1U : offsetof(stackwalk_registers, pc);
    return *(const uint64_t *)((const char *)saved + offset);
}

rgc_kernel_thread *rgc_kernel_enter_interrupt(rgc_kernel_thread *handler, void *saved)
{
    rgc_kernel_thread *thread = rgc_kernel_current();
    __atomic_store_n(&thread->interrupted_pc, saved_pc(saved), __ATOMIC_RELAXED);
    handler->is_handler = true;
    if (!handler->has_own_stack) {
        handler->stack = thread->stack;
    }
    // Any other place is no news. The collector would answer it with an interrupt, which would be
    // pending when the thread resumes and be news in turn, so the thread would never move.
    bool is_news = rgc_kernel_world() == RGC_WORLD_GATHERING && thread->transition == NULL &&
                   is_gathering_without(thread) && rgc_kernel_was_at_safe_stop(thread);
    __atomic_store_n(&thread->interrupted, saved, __ATOMIC_RELEASE);
    if (is_news) {
        note_arrival();
    }
    rgc_kernel_set_current(handler);
    return thread;
}

void rgc_kernel_resume(rgc_kernel_thread *thread)
{
    void *saved = thread->interrupted;
    if (saved != NULL) {
        end_rest(&thread->interrupted);
    }
    thread->is_given_up = false;
    // Where this fails, the thread is tried again at its next interrupt.
    if (saved != NULL && thread->transition == NULL && is_gathering_without(thread)) {
        stackwalk_context context = {.saved = saved,
                                     .layout = rgc_kernel.config.interrupt_layout,
                                     .stop = STACKWALK_INTERRUPTED};
        stackwalk_hijack(&thread->hijack, &rgc_kernel.program.walker, &thread->stack, &context,
                         (uintptr_t)rgc_kernel_trampoline);
    }
    rgc_kernel_set_current(thread);
}

bool rgc_kernel_may_run(const rgc_kernel_thread *thread)
{
    if (!is_gathering_without(thread)) {
        return true;
    }
    if (__atomic_load_n(&thread->transition, __ATOMIC_RELAXED) != NULL) {
        return !thread->is_yielding;
    }
    return __atomic_load_n(&thread->interrupted, __ATOMIC_RELAXED) == NULL ||
           !rgc_kernel_was_at_safe_stop(thread);
}
