// QEMU's virt board: a GICv2, the virtual timer, a PL011 serial port, PSCI and semihosting.
#include "machine.h"

enum {
    DISTRIBUTOR_CONTROL = 0x08000000,
    DISTRIBUTOR_ENABLE = 0x08000100,
    DISTRIBUTOR_SEND = 0x08000f00,
    INTERFACE_CONTROL = 0x08010000,
    INTERFACE_PRIORITY_MASK = 0x08010004,
    INTERFACE_ACKNOWLEDGE = 0x0801000c,
    INTERFACE_END = 0x08010010,
    SERIAL_DATA = 0x09000000,
};

enum {
    OTHER_CPU_INTERRUPT = 0,
    TIMER_INTERRUPT = 27,
    SEND_TO_OTHERS = 1 << 24,
    NANOSECONDS_PER_COUNT = 16,
    INTERRUPTS_MASKED = 1 << 7,
    STATE_EL1 = 5,
    SYNDROME_CLASS_SHIFT = 26,
    SYNDROME_SVC = 0x15,
    SEMIHOSTING_EXIT = 0x18,
    SEMIHOSTING_APPLICATION_EXIT = 0x20026,
};

static const uint64_t psci_cpu_on = 0xc4000003;

// It lies on the stack, and SP is the address just past it.
typedef struct context {
    uint8_t vectors[32][16];
    uint64_t general[GCINFO_ARM64_SP];
    uint64_t pc;
    uint64_t state;
    uint64_t padding;
} context;

#define PLACE(field) STACKWALK_AT(__builtin_offsetof(context, field))
#define THREE(first) PLACE(general[first]), PLACE(general[(first) + 1]), PLACE(general[(first) + 2])

const stackwalk_layout interrupt_layout = {
    .general = {THREE(0), THREE(3), THREE(6), THREE(9), THREE(12), THREE(15), THREE(18), THREE(21),
                THREE(24), THREE(27), PLACE(general[GCINFO_ARM64_LR])},
    .pc = PLACE(pc),
    .size = sizeof(context),
};

// Both frames are a stackwalk_registers and a word of padding.
#define WORD(index) STACKWALK_AT((index) * sizeof(uint64_t))
#define FIVE(first) \
    WORD(first), WORD((first) + 1), WORD((first) + 2), WORD((first) + 3), WORD((first) + 4)
#define ENTRY_LAYOUT                                                      \
    {                                                                     \
        .general = {[19] = FIVE(19), FIVE(24), WORD(29)}, .pc = WORD(32), \
        .size = 34 * sizeof(uint64_t)                                     \
    }

const stackwalk_layout throw_layout = ENTRY_LAYOUT;
const stackwalk_layout funclet_layout = ENTRY_LAYOUT;

extern const char boot[];
void call_psci(uint64_t function, uint64_t cpu, const void *entry);
void call_semihosting(uint64_t operation, const uint64_t *arguments);
void *machine_trap(void *saved);

_Alignas(16) char boot_stacks[CPU_COUNT][BOOT_STACK_SIZE];

static volatile uint32_t *device(uintptr_t address)
{
    return (volatile uint32_t *)address;
}

void machine_set_up_cpu(uint32_t number)
{
    (void)number;
    *device(DISTRIBUTOR_CONTROL) = 1;
    *device(DISTRIBUTOR_ENABLE) = 1U << TIMER_INTERRUPT | 1U << OTHER_CPU_INTERRUPT;
    *device(INTERFACE_PRIORITY_MASK) = 0xff;
    *device(INTERFACE_CONTROL) = 1;
}

void machine_start_second_cpu(void)
{
    call_psci(psci_cpu_on, 1, boot);
}

uint32_t machine_cpu_number(void)
{
    uint64_t affinity;
    __asm__("mrs %0, mpidr_el1" : "=r"(affinity));
    return (uint8_t)affinity;
}

void machine_set_timer(uint32_t nanoseconds)
{
    uint64_t count = nanoseconds / NANOSECONDS_PER_COUNT;
    __asm__ volatile("msr cntv_tval_el0, %0; msr cntv_ctl_el0, %1" : : "r"(count), "r"(1UL));
}

void machine_yield(void)
{
    __asm__ volatile("yield; svc 0" : : : "memory");
}

void machine_relax(void)
{
    __asm__ volatile("yield");
}

void machine_wait_for_interrupt(void)
{
    __asm__ volatile("wfi");
}

void machine_write(char byte)
{
    *device(SERIAL_DATA) = (uint8_t)byte;
}

void machine_exit(uint32_t status)
{
    uint64_t arguments[] = {SEMIHOSTING_APPLICATION_EXIT, status};
    for (;;) {
        call_semihosting(SEMIHOSTING_EXIT, arguments);
    }
}

void *machine_first_context(char *stack_top, void (*start)(void))
{
    context *first = (context *)stack_top - 1;
    first->pc = (uintptr_t)start;
    first->state = STATE_EL1;
    return first;
}

// The timer keeps its line raised until it is stopped or set again.
void *machine_interrupt(void *saved)
{
    uint32_t interrupt = *device(INTERFACE_ACKNOWLEDGE);
    if (interrupt == TIMER_INTERRUPT) {
        __asm__ volatile("msr cntv_ctl_el0, xzr; isb");
    }
    *device(INTERFACE_END) = interrupt;
    return switch_threads(interrupt == TIMER_INTERRUPT ? CAUSE_TIMER : CAUSE_OTHER_CPU, saved);
}

void *machine_trap(void *saved)
{
    uint64_t syndrome;
    __asm__ volatile("mrs %0, esr_el1" : "=r"(syndrome));
    if (syndrome >> SYNDROME_CLASS_SHIFT != SYNDROME_SVC) {
        panic("a fault at", ((context *)saved)->pc);
    }
    return switch_threads(CAUSE_YIELD, saved);
}

// --- Hooks

bool rgc_host_mask_interrupts(void *host)
{
    (void)host;
    uint64_t flags;
    __asm__ volatile("mrs %0, daif; msr daifset, 2" : "=r"(flags) : : "memory");
    return !(flags & INTERRUPTS_MASKED);
}

void rgc_host_unmask_interrupts(void *host)
{
    (void)host;
    __asm__ volatile("msr daifclr, 2" : : : "memory");
}

void rgc_host_interrupt_cpus(void *host)
{
    (void)host;
    __asm__ volatile("dsb ish" : : : "memory");
    *device(DISTRIBUTOR_SEND) = SEND_TO_OTHERS | OTHER_CPU_INTERRUPT;
}

uint64_t rgc_host_nanoseconds(void *host)
{
    (void)host;
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count * NANOSECONDS_PER_COUNT;
}
