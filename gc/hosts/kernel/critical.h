// Critical regions, in which interrupts are masked and the thread is not at rest, so that no
// collection runs. Native code leaves its rest for as long as it is in one. They nest.
#ifndef RIGEL_GC_KERNEL_CRITICAL_H
#define RIGEL_GC_KERNEL_CRITICAL_H

#include "state.h"

static inline uintptr_t rgc_kernel_enter(void)
{
    return rgc_host_enter_critical(rgc_kernel_hook_argument());
}

static inline void rgc_kernel_leave(uintptr_t entered)
{
    rgc_host_leave_critical(rgc_kernel_hook_argument(), entered);
}

// In a critical region: calls `action` with the current thread at rest. The world must not be
// stopped by another thread when it returns.
typedef void (*rgc_kernel_action)(rgc_kernel_thread *thread, void *argument);
void rgc_kernel_at_rest(rgc_kernel_action action, void *argument);

#endif
