#include "cpu.h"

#include "../../abi/assembly.h"

// It has no heap and no buffers, so an allocation misses, and its entry point then panics.
static rgc_kernel_thread thread_before_start;

#if RGC_ABI_THREAD == RGC_ABI_THREAD_IN_VARIABLE
__attribute__((used)) RGC_ABI_HIDDEN rgc_thread *rgc_abi_thread_pointer =
    &thread_before_start.allocator;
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

void rgc_kernel_catch_early_allocation(void)
{
    // On x64 the kernel may not have set up the segment yet, and a store through it would fault.
#if RGC_ABI_THREAD == RGC_ABI_THREAD_IN_VARIABLE || !defined(__x86_64__)
    rgc_kernel_set_current(&thread_before_start);
#else
    (void)thread_before_start;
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
