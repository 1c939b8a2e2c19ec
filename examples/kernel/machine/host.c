// Starts the collector, and defines those of its hooks that are the same on both CPUs.
#include "machine.h"

// NOLINTBEGIN(bugprone-reserved-identifier): ILC and the linker name these
extern const char __ReadyToRunHeader[], __start___managedcode[], __stop___managedcode[];
uintptr_t __security_cookie = 0x5a17c0de5eed;
// NOLINTEND(bugprone-reserved-identifier)
extern const char text_start[], text_end[], eh_frame_start[], eh_frame_end[];
extern const char eh_table_start[], eh_table_end[];
extern const uint64_t preemptions_wanted;

void RhpFallbackFailFast(void);

static const rgc_kernel_config config = {
    .sections = {.module_header = __ReadyToRunHeader,
                 .managed_code = {__start___managedcode, __stop___managedcode},
                 .text = {text_start, text_end},
                 .eh_frame = {eh_frame_start, eh_frame_end},
                 .eh_table = {eh_table_start, eh_table_end}},
    .interrupt_layout = &interrupt_layout,
    .has_finalizer_thread = true,
    // An emulated CPU may stand still for a long time.
    .patience_nanoseconds = (uint64_t)200 * 1000 * 1000,
    // Poison makes a lost object show at once. A real kernel would leave it off.
    .heap = {.poison = true, .chunk_size = (size_t)256 * 1024},
};

// Once a CPU is set up, its first thread has nothing to do but wait.
void start_cpu(uint32_t number)
{
    machine_set_up_cpu(number);
    if (number == 0) {
        const char *failure =
            rgc_kernel_start(&config, &idle_threads[0].gc, boot_stacks[0], BOOT_STACK_SIZE);
        if (failure != NULL) {
            panic(failure, 0);
        }
        attach_cpus();
        kernel_main(CPU_COUNT, preemptions_wanted, RGC_GENERATIONS);
        if (CPU_COUNT > 1) {
            machine_start_second_cpu();
        }
    } else {
        rgc_kernel_resume(&idle_threads[number].gc);
    }
    rgc_host_unmask_interrupts(NULL);
    machine_yield();
    for (;;) {
        machine_wait_for_interrupt();
    }
}

static void write_text(const char *text)
{
    for (; *text != '\0'; text++) {
        machine_write(*text);
    }
}

void panic(const char *message, uint64_t value)
{
    rgc_host_mask_interrupts(NULL);
    write_text("\npanic: ");
    write_text(message);
    write_text(" 0x");
    for (int shift = 60; shift >= 0; shift -= 4) {
        machine_write("0123456789abcdef"[value >> shift & 0xf]);
    }
    machine_write('\n');
    machine_exit(EXIT_FAILED);
}

// The private core library calls this where the real one would throw.
void RhpFallbackFailFast(void)
{
    panic("a run-time check failed at", (uintptr_t)__builtin_return_address(0));
}

// --- Hooks

void *rgc_host_acquire_pages(void *host, size_t size, size_t alignment)
{
    (void)host;
    return pages_take(size, alignment);
}

void rgc_host_release_pages(void *host, void *pages, size_t size)
{
    (void)host;
    pages_give(pages, size);
}

void rgc_host_yield(void *host)
{
    (void)host;
    machine_yield();
}

void rgc_host_panic(void *host, const char *message, const void *address)
{
    (void)host;
    panic(message, (uintptr_t)address);
}

// This kernel has no exceptions, so the thread ends. What only it held is then garbage.
void rgc_host_allocation_failed(rgc_abi_failure failure, void *caller)
{
    if (failure != RGC_ABI_OUT_OF_MEMORY) {
        panic("an array's length is out of range at", ((stackwalk_registers *)caller)->pc);
    }
    thread_end();
}
