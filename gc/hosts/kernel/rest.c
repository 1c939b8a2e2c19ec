#include "rest.h"

#include "../../../base/assertion.h"
#include "cpu.h"
#include "state.h"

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
    RIGEL_ASSERT(thread->transition != NULL && thread->critical_depth == 0);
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
    while (rgc_kernel_is_world_stopped()) {
        __atomic_store_n(field, value, __ATOMIC_RELEASE);
        while (rgc_kernel_is_world_stopped()) {
            rgc_kernel_relax();
        }
        __atomic_store_n(field, NULL, __ATOMIC_SEQ_CST);
    }
}

void rgc_kernel_rest_at(rgc_kernel_thread *thread, void *frame)
{
    __atomic_store_n(&thread->transition, frame, __ATOMIC_RELEASE);
    rgc_kernel_wait_while_held(thread);
    rgc_kernel_end_rest(&thread->transition);
}

bool rgc_kernel_mask_for_waiting(rgc_kernel_thread *thread)
{
    thread->had_interrupts = rgc_host_mask_interrupts(rgc_kernel_hook_argument());
    return thread->had_interrupts;
}

void rgc_kernel_restore_interrupts(bool had_interrupts)
{
    if (had_interrupts) {
        rgc_host_unmask_interrupts(rgc_kernel_hook_argument());
    }
}

void rgc_kernel_mask_and_rest_at(rgc_kernel_thread *thread, void *frame)
{
    bool had_interrupts = rgc_kernel_mask_for_waiting(thread);
    rgc_kernel_rest_at(thread, frame);
    rgc_kernel_restore_interrupts(had_interrupts);
}
