#include "allocation.h"

#include "../../abi/assembly.h"
#include "../../abi/exhaustion.h"
#include "../../dotnet/system/answers.h"
#include "region_callback.h"
#include "runtime.h"
#include "threads.h"

#include <rigel/gc_posix.h>

enum {
    STOCK_FINALIZABLE = 1,
    STOCK_HAS_REFERENCES = 2,
    STOCK_ZEROING_OPTIONAL = 16,
    STOCK_PINNED_HEAP = 64,
    // Longer ones are left to the runtime, which knows the limits on length.
    LONGEST_REFILLED_ARRAY = RGC_BLOCK_SIZE,
};

RGC_ABI_HIDDEN void *aot_refill(rgc_type type, uintptr_t length);

__attribute__((used)) void *aot_refill(rgc_type type, uintptr_t length)
{
    rgc_thread *thread = &rgc_current_thread;
    if (thread->heap == NULL || length > LONGEST_REFILLED_ARRAY) {
        return NULL;
    }
    uint32_t flags = RGC_NO_WAIT | (type->flags & thread->references_flag ? RGC_REFERENCES : 0);
    return rgc_allocate_slowly(thread, type, (uint32_t)length, rgc_size_of(type, (uint32_t)length),
                               flags);
}

void *aot_allocate(void *self, void *context, size_t size, uint32_t flags)
{
    (void)self, (void)context;
    uint32_t our_flags = (flags & STOCK_FINALIZABLE ? RGC_FINALIZABLE : 0) |
                         (flags & STOCK_HAS_REFERENCES ? RGC_REFERENCES : 0) |
                         (flags & STOCK_PINNED_HEAP ? RGC_PINNED : 0) |
                         (flags & STOCK_ZEROING_OPTIONAL ? RGC_UNZEROED : 0);
    void *object = rgc_abi_allocate(aot_thread(), NULL, 0, size, our_flags);
    aot_check_region_callback();
    return object;
}

// The runtime's helper must be reached by a jump, as it takes its return address for managed
// code's. No release has all five, so the references are weak; RhpNewFast's brings in the rest.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are strings to join
// clang-format off
#ifdef __x86_64__
#define NO_LENGTH "xor %esi, %esi\n"
#define MISS(name, prepare) RGC_ASM_FUNCTION("rgc_miss_" name,                                     \
    prepare                                                                                        \
    "sub $24, %rsp\n"                                                                              \
    RGC_ASM_CFI(".cfi_adjust_cfa_offset 24\n")                                                     \
    "mov %rdi, (%rsp)\n"                                                                           \
    "mov %rsi, 8(%rsp)\n"                                                                          \
    "call aot_refill\n"                                                                            \
    "mov (%rsp), %rdi\n"                                                                           \
    "mov 8(%rsp), %rsi\n"                                                                          \
    "add $24, %rsp\n"                                                                              \
    RGC_ASM_CFI(".cfi_adjust_cfa_offset -24\n")                                                    \
    "test %rax, %rax\n"                                                                            \
    "jz 1f\n"                                                                                      \
    "ret\n"                                                                                        \
    "1: jmp __real_" name "@PLT\n")
#else
#define NO_LENGTH "mov x1, xzr\n"
#define MISS(name, prepare) RGC_ASM_FUNCTION("rgc_miss_" name,                                     \
    prepare                                                                                        \
    "stp x29, x30, [sp, -32]!\n"                                                                   \
    RGC_ASM_CFI(".cfi_def_cfa_offset 32\n .cfi_offset x29, -32\n .cfi_offset x30, -24\n")          \
    "stp x0, x1, [sp, 16]\n"                                                                       \
    "bl aot_refill\n"                                                                              \
    "ldp x9, x1, [sp, 16]\n"                                                                       \
    "ldp x29, x30, [sp], 32\n"                                                                     \
    RGC_ASM_CFI(".cfi_def_cfa_offset 0\n .cfi_restore x29\n .cfi_restore x30\n")                   \
    "cbz x0, 1f\n"                                                                                 \
    "ret\n"                                                                                        \
    "1: mov x0, x9\n"                                                                              \
    "b __real_" name "\n")
#endif
#define ARRAY_MISS(name) ".weak __real_" name "\n" MISS(name, "")

RGC_ASM_CODE("aot_misses",
    MISS("RhpNewFast", NO_LENGTH)
    ARRAY_MISS("RhNewString")
    ARRAY_MISS("RhpNewArray")
    ARRAY_MISS("RhpNewArrayFast")
    ARRAY_MISS("RhpNewPtrArrayFast"));
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

// --- The runtime would answer these two from its allocation contexts

int64_t aot_thread_allocated(void) SYMBOL("__wrap_RhGetAllocatedBytesForCurrentThread");
int64_t aot_exactly_allocated(void) SYMBOL("__wrap_RhGetTotalAllocatedBytesPrecise");

int64_t aot_thread_allocated(void)
{
    return (int64_t)rgc_thread_allocated_bytes(&rgc_current_thread);
}

int64_t aot_exactly_allocated(void)
{
    return (int64_t)rgc_dotnet_exactly_allocated(aot_thread());
}
