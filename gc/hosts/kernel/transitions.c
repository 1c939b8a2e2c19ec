// What compiled code calls as it enters and leaves native code, polls and throws.
#include "cpu.h"
#include "critical.h"
#include "hijack.h"
#include "rest.h"
#include "state.h"

#include <rigel/stackwalk_entry.h>

STACKWALK_HANDLER void rgc_kernel_enter_native(void *frame);
STACKWALK_HANDLER void rgc_kernel_poll(stackwalk_registers *caller);
void RhpPInvokeReturn(void *frame);
void RhpReversePInvoke(void **frame);
void RhpReversePInvokeReturn(void **frame);

// --- P/Invoke

// A transition frame has the return address, the frame pointer, a word that we leave alone, flags
// that say that only SP follows, and SP. Its method has saved all the other registers.
// clang-format off
#ifdef __x86_64__
STACKWALK_ASM_FUNCTION(RhpPInvoke,
    "mov (%rsp), %rax\n"
    "mov %rax, (%rdi)\n"
    "mov %rbp, 8(%rdi)\n"
    "movq $0x8000, 24(%rdi)\n"
    "lea 8(%rsp), %rax\n"
    "mov %rax, 32(%rdi)\n"
    "jmp rgc_kernel_enter_native\n");
#else
STACKWALK_ASM_FUNCTION(RhpPInvoke,
    "stp x29, x30, [x0]\n"
    "mov x9, 0x400\n"
    "mov x10, sp\n"
    "stp x9, x10, [x0, 24]\n"
    "b rgc_kernel_enter_native\n");
#endif
// clang-format on

// Managed code may run before there are threads, and as a hook or as memcpy inside a critical
// region. No collection can see it then, so it makes no transitions.
static bool makes_transitions(void)
{
    return rgc_kernel.has_threads && rgc_kernel_current()->critical_depth == 0;
}

void rgc_kernel_enter_native(void *frame)
{
    if (makes_transitions()) {
        __atomic_store_n(&rgc_kernel_current()->transition, frame, __ATOMIC_RELEASE);
    }
}

// Returns the transition frame that the thread had.
static void *leave_native(void)
{
    if (!rgc_kernel.has_threads) {
        rgc_kernel_catch_early_allocation();
        // This method may go on to start the host, and is then the oldest on its stack.
        return RGC_NOT_IN_MANAGED_CODE;
    }
    if (!makes_transitions()) {
        return NULL;
    }
    rgc_kernel_thread *thread = rgc_kernel_current();
    void *frame = __atomic_exchange_n(&thread->transition, NULL, __ATOMIC_SEQ_CST);
    if (__builtin_expect(rgc_kernel_world() != 0, 0) && frame != NULL) {
        __atomic_store_n(&thread->transition, frame, __ATOMIC_RELEASE);
        rgc_kernel_mask_and_rest_at(thread, frame);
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

// --- Polls

void rgc_kernel_poll(stackwalk_registers *caller)
{
    if (!makes_transitions()) {
        return;
    }
    rgc_kernel_thread *thread = rgc_kernel_current();
    bool had_interrupts = rgc_kernel_mask_for_waiting(thread);
    if (rgc_kernel_is_world_stopped() || rgc_kernel_is_held(thread)) {
        stackwalk_transition frame;
        rgc_kernel_save_caller(thread, caller, &frame);
        rgc_kernel_rest_at(thread, &frame);
    }
    rgc_kernel_restore_interrupts(had_interrupts);
}

STACKWALK_DEFINE_ENTRY(RhpGcPoll, rgc_kernel_poll);

// --- Throws

void rgc_kernel_unhijack(void)
{
    uintptr_t entered = rgc_kernel_enter();
    stackwalk_unhijack(&rgc_kernel_current()->hijack);
    rgc_kernel_leave(entered);
}

void rgc_kernel_unhijack_caller(stackwalk_registers *caller)
{
    uintptr_t entered = rgc_kernel_enter();
    rgc_kernel_restore_caller(rgc_kernel_current(), caller);
    rgc_kernel_unhijack();
    rgc_kernel_leave(entered);
}

void rgc_kernel_throw_from(void *caller, rgc_abi_thrower thrower, rgc_abi_failure failure)
{
    rgc_kernel_unhijack_caller(caller);
    rgc_abi_throw_from(caller, thrower, failure);
}
