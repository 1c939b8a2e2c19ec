#include "cpu.h"

#include "../../abi/assembly.h"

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
