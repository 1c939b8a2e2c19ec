// The ways from managed code into the collector that may collect, where no runtime provides them.
// Each records its caller's registers, from which the host then walks the stack.
#include "assembly.h"
#include "exhaustion.h"
#include "request.h"

#include <rigel/gc_host.h>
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

static rgc_thread *attached_thread(const stackwalk_registers *caller)
{
    rgc_thread *thread = rgc_abi_thread();
    if (thread->heap == NULL) {
        rgc_host_panic(NULL, "managed code allocated or collected before the heap was started",
                       (const void *)caller->pc);
    }
    return thread;
}

void *rgc_abi_new_array(stackwalk_registers *caller, rgc_type type, intptr_t length)
{
    if (length < 0 || length > INT32_MAX) {
        rgc_host_allocation_failed(RGC_ABI_OVERFLOW, caller);
    }
    rgc_thread *thread = attached_thread(caller);
    void *previous = swap_caller(thread, caller);
    void *object = rgc_abi_allocate_array(thread, type, (uint32_t)length, 0);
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
    rgc_thread *thread = attached_thread(caller);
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

// Reloads what the entry point saved, and leaves the stack as it was just after the call of it. The
// caller's registers lie below the new stack pointer, so all of them are read before it moves.
// clang-format off
#ifdef __x86_64__
#define THROW_FROM                                                                                 \
    "mov 3*8(%rdi), %rbx\n"                                                                        \
    "mov 5*8(%rdi), %rbp\n"                                                                        \
    "mov 12*8(%rdi), %r12\n"                                                                       \
    "mov 13*8(%rdi), %r13\n"                                                                       \
    "mov 14*8(%rdi), %r14\n"                                                                       \
    "mov 15*8(%rdi), %r15\n"                                                                       \
    "mov 32*8(%rdi), %rax\n"                                                                       \
    "mov 4*8(%rdi), %rsp\n"                                                                        \
    "push %rax\n"                                                                                  \
    "mov %edx, %edi\n"                                                                             \
    "jmp *%rsi\n"
#else
#define THROW_FROM                                                                                 \
    "ldp x19, x20, [x0, 19*8]\n"                                                                   \
    "ldp x21, x22, [x0, 21*8]\n"                                                                   \
    "ldp x23, x24, [x0, 23*8]\n"                                                                   \
    "ldp x25, x26, [x0, 25*8]\n"                                                                   \
    "ldp x27, x28, [x0, 27*8]\n"                                                                   \
    "ldr x29, [x0, 29*8]\n"                                                                        \
    "ldp x9, x30, [x0, 31*8]\n"                                                                    \
    "mov sp, x9\n"                                                                                 \
    "mov w0, w2\n"                                                                                 \
    "mov x16, x1\n"                                                                                \
    "br x16\n"
#endif
RGC_ASM_CODE("rgc_abi_throw", RGC_ASM_FUNCTION("rgc_abi_throw_from", THROW_FROM));
// clang-format on
