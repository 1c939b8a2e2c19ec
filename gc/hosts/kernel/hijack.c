#include "hijack.h"

#include "../../abi/assembly.h"
#include "rest.h"
#include "state.h"

#include <rigel/stackwalk_entry.h>

STACKWALK_HANDLER void rgc_kernel_hijack_arrived(stackwalk_registers *registers);

extern RGC_ABI_HIDDEN const char rgc_kernel_trampoline[];
extern RGC_ABI_HIDDEN const char rgc_kernel_trampoline_start[], rgc_kernel_trampoline_end[];

// A return address is looked up less one, so the trampoline's bounds start an instruction early.
// clang-format off
__asm__(".pushsection .text\n"
        ".balign 16\n"
        RGC_ASM_HIDDEN_LABEL("rgc_kernel_trampoline_start")
        "nop\n"
        ".popsection\n");
STACKWALK_DEFINE_TRAMPOLINE(rgc_kernel_trampoline, rgc_kernel_hijack_arrived);
__asm__(".pushsection .text\n"
        RGC_ASM_HIDDEN_LABEL("rgc_kernel_trampoline_end")
        ".popsection\n");
// clang-format on

stackwalk_stub rgc_kernel_describe_trampoline(void)
{
    return (stackwalk_stub){.start = (uintptr_t)rgc_kernel_trampoline_start,
                            .end = (uintptr_t)rgc_kernel_trampoline_end,
                            .kind = STACKWALK_STUB_OPAQUE};
}

void rgc_kernel_hijack(rgc_kernel_thread *thread, void *saved)
{
    stackwalk_context context = rgc_kernel_interrupt_context(saved);
    stackwalk_hijack(&thread->hijack, &rgc_kernel.program.walker, &thread->stack, &context,
                     (uintptr_t)rgc_kernel_trampoline);
}

void rgc_kernel_hijack_arrived(stackwalk_registers *registers)
{
    rgc_kernel_thread *thread = rgc_kernel_current();
    stackwalk_context context = stackwalk_hijack_arrived(&thread->hijack, registers);
    stackwalk_transition frame;
    stackwalk_save_transition(rgc_kernel.program.methods.target, &context, &frame);
    __atomic_fetch_add(&rgc_kernel.scans.hijacked_returns, 1, __ATOMIC_RELAXED);
    if (thread->critical_depth == 0) {
        rgc_kernel_mask_and_rest_at(thread, &frame);
    }
}

bool rgc_kernel_is_trampoline(const stackwalk_registers *caller)
{
    return caller->pc == (uintptr_t)rgc_kernel_trampoline;
}

void rgc_kernel_restore_caller(rgc_kernel_thread *thread, stackwalk_registers *caller)
{
    if (rgc_kernel_is_trampoline(caller)) {
        stackwalk_unhijack(&thread->hijack);
        caller->pc = thread->hijack.return_address;
    }
}

void rgc_kernel_save_caller(rgc_kernel_thread *thread, stackwalk_registers *caller,
                            stackwalk_transition *frame)
{
    rgc_kernel_restore_caller(thread, caller);
    stackwalk_context context = {.saved = caller, .stop = STACKWALK_AT_CALL};
    stackwalk_save_transition(rgc_kernel.program.methods.target, &context, frame);
}
