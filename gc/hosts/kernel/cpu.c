// All that differs between the two CPUs.
#include "../../abi/assembly.h"
#include "kernel.h"

#if RGC_ABI_THREAD == RGC_ABI_THREAD_IN_VARIABLE
__attribute__((used)) RGC_ABI_HIDDEN rgc_thread *rgc_abi_thread_pointer;
#elif RGC_ABI_THREAD != RGC_ABI_THREAD_IN_CPU
#error "The kernel host needs RGC_ABI_THREAD_IN_VARIABLE or RGC_ABI_THREAD_IN_CPU"
#endif

void rgc_kernel_set_current(rgc_kernel_thread *thread)
{
#if RGC_ABI_THREAD == RGC_ABI_THREAD_IN_VARIABLE
    __atomic_store_n(&rgc_abi_thread_pointer, &thread->allocator, __ATOMIC_RELAXED);
#elif defined(__x86_64__)
    __asm__ volatile("mov %0, %%gs:" RGC_TEXT(RGC_ABI_GS_OFFSET) : : "r"(thread) : "memory");
#else
    __asm__ volatile("msr tpidr_el1, %0" : : "r"(thread) : "memory");
#endif
}

void rgc_kernel_relax(void)
{
#ifdef __x86_64__
    __asm__ volatile("pause" : : : "memory");
#else
    __asm__ volatile("yield" : : : "memory");
#endif
}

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

// A return address is looked up less one, so the trampoline's own must lie inside its bounds.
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
