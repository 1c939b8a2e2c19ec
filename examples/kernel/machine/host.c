// Starts the collector, and defines those of its hooks that are the same on both CPUs.
#include "machine.h"

// NOLINTBEGIN(bugprone-reserved-identifier): ILC and the linker name these
extern const char __ReadyToRunHeader[], __start___managedcode[], __stop___managedcode[];
uintptr_t __security_cookie = 0x5a17c0de5eed;
// NOLINTEND(bugprone-reserved-identifier)
extern const char text_start[], text_end[], eh_frame_start[], eh_frame_end[];
extern const char eh_table_start[], eh_table_end[];
extern const char RhpThrowEx[], throw_end[], call_funclet[], funclet_returned[], call_funclet_end[];
extern const uint64_t preemptions_wanted;

void RhpFallbackFailFast(void);
void rigel_assertion_failed(const char *file, int line, const char *condition);

static stackwalk_stub describe(const char *start, const char *end, const stackwalk_layout *layout)
{
    stackwalk_stub_kind kind = layout ? STACKWALK_STUB_FRAME_AT_CALL : STACKWALK_STUB_OPAQUE;
    return (stackwalk_stub){(uintptr_t)start, (uintptr_t)end, layout, .kind = kind};
}

// Where the CPUs take turns, the other would not otherwise run during a collection.
static void let_other_cpu_run(void *host, const rgc_event *event)
{
    (void)host;
    (void)event;
    machine_relax();
}

static void start_collector(void)
{
    // An emulated CPU may stand still for a long time.
    const uint64_t patience_in_slices = 50000;
    // After its call, call_funclet may cut the stack back to the frame that catches.
    const stackwalk_stub thunks[] = {
        describe(RhpThrowEx, throw_end, &throw_layout),
        describe(call_funclet, funclet_returned, &funclet_layout),
        describe(funclet_returned, call_funclet_end, NULL),
    };
    rgc_kernel_config config = {
        .sections = {.module_header = __ReadyToRunHeader,
                     .managed_code = {__start___managedcode, __stop___managedcode},
                     .text = {text_start, text_end},
                     .eh_frame = {eh_frame_start, eh_frame_end},
                     .eh_table = {eh_table_start, eh_table_end}},
        .interrupt_layout = &interrupt_layout,
        .stubs = thunks,
        .stub_count = sizeof thunks / sizeof thunks[0],
        .has_finalizer_thread = true,
        .patience_nanoseconds = patience_in_slices * shortest_slice_nanoseconds,
        // Poison makes a lost object show at once. A real kernel would leave it off.
        .heap = {.poison = true, .chunk_size = (size_t)256 * 1024, .on_event = let_other_cpu_run},
        .memory_size = pages_free_bytes(),
    };
#if MOVES_OBJECTS
    config.heap.compacts = true;
    // Stress mode moves all that it can at each collection. With this period it adds none of its
    // own.
    config.heap.stress = (uint32_t)-1;
#endif
    const char *failure =
        rgc_kernel_start(&config, &idle_threads[0].gc, boot_stacks[0], BOOT_STACK_SIZE);
    if (failure != NULL) {
        panic(failure, 0);
    }
}

// Once a CPU is set up, its first thread has nothing to do but wait.
void start_cpu(uint32_t number)
{
    machine_set_up_cpu(number);
    if (number == 0) {
        start_collector();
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

// Called only where Rigel is compiled with RIGEL_ASSERTIONS=1, as it is for the tests.
void rigel_assertion_failed(const char *file, int line, const char *condition)
{
    (void)file;
    panic(condition, (uint64_t)line);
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

void rgc_host_allocation_failed(rgc_abi_failure failure, void *caller)
{
    rgc_kernel_throw_from(caller, kernel_throw_failure, failure);
}
