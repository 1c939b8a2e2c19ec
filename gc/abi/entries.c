// The ways from managed code into the collector that may collect, where no runtime provides them.
// Each records its caller's registers, from which the host then walks the stack.
#include "request.h"

#include <rigel/gc_abi.h>
#include <rigel/stackwalk_entry.h>

STACKWALK_HANDLER void *rgc_abi_new(stackwalk_registers *caller, rgc_type type);
STACKWALK_HANDLER void *rgc_abi_new_array(stackwalk_registers *caller, rgc_type type,
                                          intptr_t length);
STACKWALK_HANDLER void rgc_abi_collect(stackwalk_registers *caller, int32_t generation,
                                       uint32_t mode);

// The fences are for a collection that interrupts this thread.
static void *swap_caller(rgc_thread *thread, void *caller)
{
    void *previous = thread->caller;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread->caller = caller;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return previous;
}

void *rgc_abi_new_array(stackwalk_registers *caller, rgc_type type, intptr_t length)
{
    if (length < 0 || length > INT32_MAX) {
        rgc_host_allocation_failed(RGC_ABI_OVERFLOW, caller);
    }
    rgc_thread *thread = rgc_abi_thread();
    void *previous = swap_caller(thread, caller);
    void *object = rgc_new_array(thread, type, (uint32_t)length, 0);
    swap_caller(thread, previous);
    if (object == NULL) {
        rgc_host_allocation_failed(RGC_ABI_OUT_OF_MEMORY, caller);
    }
    return object;
}

void *rgc_abi_new(stackwalk_registers *caller, rgc_type type)
{
    return rgc_abi_new_array(caller, type, 0);
}

void rgc_abi_collect(stackwalk_registers *caller, int32_t generation, uint32_t mode)
{
    rgc_thread *thread = rgc_abi_thread();
    void *previous = swap_caller(thread, caller);
    rgc_abi_request_collection(thread, generation, mode);
    swap_caller(thread, previous);
}

STACKWALK_DEFINE_ENTRY(rgc_miss_RhpNewFast, rgc_abi_new);
STACKWALK_DEFINE_ENTRY(RhpNewFinalizable, rgc_abi_new);
STACKWALK_DEFINE_ENTRY(rgc_miss_RhpNewArray, rgc_abi_new_array);
STACKWALK_DEFINE_ENTRY(rgc_miss_RhpNewArrayFast, rgc_abi_new_array);
STACKWALK_DEFINE_ENTRY(rgc_miss_RhpNewPtrArrayFast, rgc_abi_new_array);
STACKWALK_DEFINE_ENTRY(rgc_miss_RhNewString, rgc_abi_new_array);
STACKWALK_DEFINE_ENTRY(RhpCollect, rgc_abi_collect);

// The real CoreLib exports its own RhCollect, which reaches RhpCollect by P/Invoke.
__asm__(".weak RhCollect\n"
        ".set RhCollect, RhpCollect\n");
