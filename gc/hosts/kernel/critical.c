#include "critical.h"

#include "../../../base/assertion.h"
#include "hijack.h"
#include "rest.h"

#include <rigel/stackwalk_entry.h>

STACKWALK_HANDLER void rgc_kernel_rest_below(stackwalk_registers *caller, rgc_kernel_action action,
                                             void *argument);

static void check_caller_is_native(const rgc_kernel_thread *thread)
{
    const stackwalk_registers *caller = thread->allocator.caller;
    if (caller != NULL && rgc_kernel_is_managed_code(caller->pc)) {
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
            rgc_kernel_end_rest(&thread->transition);
        }
    }
    return had_interrupts;
}

void rgc_host_leave_critical(void *host, uintptr_t entered)
{
    rgc_kernel_thread *thread = rgc_kernel_current();
    RIGEL_ASSERT(thread->critical_depth != 0 && thread->transition == NULL);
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
    RIGEL_ASSERT(thread->critical_depth != 0);
    uint32_t depth = thread->critical_depth;
    void *transition = thread->critical_transition;
    void *caller = thread->allocator.caller;
    stackwalk_transition frame;
    if (transition == NULL) {
        rgc_kernel_save_caller(thread, caller != NULL ? caller : own_caller, &frame);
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
