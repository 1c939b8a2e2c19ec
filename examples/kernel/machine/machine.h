// What the C# kernel stands on. x64.c and arm64.c each define the first part, and the other C
// files the rest.
#ifndef MACHINE_H
#define MACHINE_H

#include "rigel_gc.h"

// With one, the collector finds the current thread in a variable, as it does by default.
#ifndef CPU_COUNT
#define CPU_COUNT 2
#endif

#ifndef MOVES_OBJECTS
#define MOVES_OBJECTS 0
#endif

enum {
    BOOT_STACK_SIZE = 64 * 1024,
    // QEMU's exit status when all is well. No crash or load error gives it.
    EXIT_PASSED = 85,
    EXIT_FAILED = 3,
};

typedef enum interrupt_cause {
    CAUSE_TIMER,
    CAUSE_OTHER_CPU,
    CAUSE_YIELD,
} interrupt_cause;

// --- For each CPU architecture

extern const stackwalk_layout interrupt_layout;
// The frames of RhpThrowEx and of call_funclet while they wait in their calls.
extern const stackwalk_layout throw_layout, funclet_layout;
extern char boot_stacks[CPU_COUNT][BOOT_STACK_SIZE];

void machine_set_up_cpu(uint32_t number);
void machine_start_second_cpu(void);
uint32_t machine_cpu_number(void);
void machine_set_timer(uint32_t nanoseconds);
void machine_yield(void);
void machine_relax(void);
void machine_wait_for_interrupt(void);
void machine_write(char byte);
__attribute__((noreturn)) void machine_exit(uint32_t status);

// Puts a context at the top of a stack that will run `start` with interrupts enabled.
void *machine_first_context(char *stack_top, void (*start)(void));

// Called by the interrupt stub. Returns the context to resume.
void *machine_interrupt(void *saved);

// --- host.c

__attribute__((noreturn)) void start_cpu(uint32_t number);
__attribute__((noreturn)) void panic(const char *message, uint64_t value);

// --- threads.c

typedef struct native_thread {
    rgc_kernel_thread gc;
    void *saved;
    size_t size;
    bool has_ended;
} native_thread;

extern native_thread idle_threads[CPU_COUNT];

// `run` sets it: QEMU's clock runs at a different pace in each of its modes.
extern const uint32_t shortest_slice_nanoseconds;

void attach_cpus(void);
void answer_other_cpu_in_c(bool is_on); // without asking the scheduler
void start_slice(void);
void linger(uint32_t nanoseconds);
void *switch_threads(interrupt_cause cause, void *saved);
native_thread *thread_new(size_t stack_size);
native_thread *thread_idle(uint32_t cpu);
bool thread_has_ended(const native_thread *thread);
void thread_free(native_thread *thread);

// --- memory.c

void *pages_take(size_t size, size_t alignment);
void pages_give(void *pages, size_t size);
size_t pages_free_bytes(void);

// --- unwind.c

typedef struct clause {
    uint32_t kind;
    uint64_t handler;
    uint64_t type_or_filter;
} clause;

// Finds the next clause that covers `frame`, which it unwinds as far as that takes. `*cursor`
// starts at zero.
void unwind_to_next_clause(stackwalk_registers *frame, uint32_t *cursor, clause *found);

// --- In C#

void kernel_main(uint32_t cpu_count, uint64_t preemptions, bool has_generations);
void kernel_thread_main(void);
native_thread *kernel_interrupt(interrupt_cause cause, uint64_t pc);
void kernel_nested_interrupt(interrupt_cause cause);
__attribute__((noreturn)) void kernel_throw_failure(rgc_abi_failure failure);

#endif
