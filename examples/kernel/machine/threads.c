// Stacks and saved contexts, and telling the collector which thread runs. Scheduler.cs chooses it.
#include "machine.h"

native_thread idle_threads[CPU_COUNT];
static rgc_kernel_thread handlers[CPU_COUNT];
static rgc_kernel_thread nested_handlers[CPU_COUNT];
static volatile bool answers_in_c;

void attach_cpus(void)
{
    for (uint32_t cpu = 0; cpu < CPU_COUNT; cpu++) {
        rgc_kernel_attach(&handlers[cpu], NULL, 0);
        rgc_kernel_attach(&nested_handlers[cpu], NULL, 0);
        if (cpu != 0) {
            rgc_kernel_attach(&idle_threads[cpu].gc, boot_stacks[cpu], BOOT_STACK_SIZE);
        }
    }
}

void answer_other_cpu_in_c(bool is_on)
{
    answers_in_c = is_on;
}

// Slices are short and uneven, so that in time threads are preempted at every instruction.
void start_slice(void)
{
    const uint32_t spread = 4;
    static uint32_t states[CPU_COUNT];
    uint32_t *random = &states[machine_cpu_number()];
    *random = *random * 1664525 + 1013904223;
    uint32_t extra = (*random >> 8) % (spread * shortest_slice_nanoseconds);
    machine_set_timer(shortest_slice_nanoseconds + extra);
}

void linger(uint32_t nanoseconds)
{
    for (uint64_t start = rgc_host_nanoseconds(NULL);
         rgc_host_nanoseconds(NULL) - start < nanoseconds;) {
        machine_relax();
    }
}

// A handler that has unmasked interrupts is never switched away from.
static void interrupt_handler(interrupt_cause cause, void *saved)
{
    rgc_kernel_thread *nested = &nested_handlers[machine_cpu_number()];
    rgc_kernel_thread *interrupted = rgc_kernel_enter_interrupt(nested, saved);
    kernel_nested_interrupt(cause);
    rgc_kernel_resume(interrupted);
    start_slice();
}

void *switch_threads(interrupt_cause cause, void *saved)
{
    rgc_kernel_thread *handler = &handlers[machine_cpu_number()];
    if (rgc_abi_thread() == &handler->allocator) {
        interrupt_handler(cause, saved);
        return saved;
    }
    native_thread *interrupted = (native_thread *)rgc_kernel_enter_interrupt(handler, saved);
    interrupted->saved = saved;
    uint64_t pc = *(const uint64_t *)((const char *)saved + interrupt_layout.pc - 1);
    native_thread *next = interrupted;
    if (cause == CAUSE_OTHER_CPU && answers_in_c) {
        machine_relax(); // where the CPUs take turns, so that the collector sees the thread at rest
    } else {
        next = kernel_interrupt(cause, pc);
    }
    rgc_kernel_resume(&next->gc);
    // Last, as resuming may take longer than a slice.
    start_slice();
    return next->saved;
}

static void run_thread(void)
{
    kernel_thread_main();
    native_thread *thread = (native_thread *)rgc_abi_thread();
    rgc_kernel_detach(&thread->gc);
    __atomic_store_n(&thread->has_ended, true, __ATOMIC_RELEASE);
    for (;;) {
        machine_yield();
    }
}

// The stack lies above the record, in the same pages.
native_thread *thread_new(size_t stack_size)
{
    size_t size = RGC_PAGE_SIZE + stack_size;
    _Static_assert(sizeof(native_thread) <= RGC_PAGE_SIZE, "the record has one page");
    native_thread *thread = pages_take(size, RGC_PAGE_SIZE);
    if (thread == NULL) {
        panic("no memory for a stack of size", stack_size);
    }
    char *stack = (char *)thread + RGC_PAGE_SIZE;
    thread->size = size;
    thread->saved = machine_first_context(stack + stack_size, run_thread);
    rgc_kernel_attach(&thread->gc, stack, stack_size);
    return thread;
}

native_thread *thread_idle(uint32_t cpu)
{
    return &idle_threads[cpu];
}

bool thread_has_ended(const native_thread *thread)
{
    return __atomic_load_n(&thread->has_ended, __ATOMIC_ACQUIRE);
}

void thread_free(native_thread *thread)
{
    pages_give(thread, thread->size);
}
