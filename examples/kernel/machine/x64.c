// QEMU's PC: the local APIC, the HPET and the first serial port.
#include "machine.h"

enum {
    CODE_SELECTOR = 0x10,
    DATA_SELECTOR = 0x18,
    INTERRUPTS_ENABLED = 0x200,
    INTERRUPT_GATE = 0x8e00,
    FIRST_VECTOR = 32, // one for each interrupt_cause; below them are the faults
    VECTOR_COUNT = FIRST_VECTOR + 3,
    SECOND_CPU_PAGE = 8,
};

enum {
    PORT_PIC_MASK = 0x21,
    PORT_SERIAL = 0x3f8,
    PORT_EXIT = 0xf4,
};

enum {
    APIC_END_OF_INTERRUPT = 0xb0,
    APIC_CONTROL = 0xf0,
    APIC_COMMAND = 0x300,
    APIC_TIMER = 0x320,
    APIC_TIMER_COUNT = 0x380,
    APIC_TIMER_DIVISOR = 0x3e0,
    APIC_ENABLED = 0x1ff,
    APIC_DIVIDE_BY_ONE = 0xb, // QEMU then counts nanoseconds
    APIC_TO_OTHERS = 0xc4000,
    APIC_INIT = 0x500,
    APIC_START = 0x600,
};

enum {
    HPET_CONTROL = 0x10,
    HPET_COUNTER = 0xf0,
    HPET_NANOSECONDS = 10,
};

static const uintptr_t apic = 0xfee00000;
static const uintptr_t hpet = 0xfed00000;
static const uint32_t gs_base_register = 0xc0000101;

typedef struct context {
    uint8_t vectors[16][16];
    uint64_t general[GCINFO_X64_REGISTERS];
    uint64_t cause;
    uint64_t pc;
    uint64_t code_selector;
    uint64_t flags;
    uint64_t sp;
    uint64_t stack_selector;
} context;

#define PLACE(field) STACKWALK_AT(__builtin_offsetof(context, field))
#define GENERAL(number) PLACE(general[number])

const stackwalk_layout interrupt_layout = {
    .general = {GENERAL(0), GENERAL(1), GENERAL(2), GENERAL(3), PLACE(sp), GENERAL(5), GENERAL(6),
                GENERAL(7), GENERAL(8), GENERAL(9), GENERAL(10), GENERAL(11), GENERAL(12),
                GENERAL(13), GENERAL(14), GENERAL(15)},
    .pc = PLACE(pc),
    .size = sizeof(context),
};

#define WORD(index) STACKWALK_AT((index) * sizeof(uint64_t))

// A stackwalk_registers, then the return address.
const stackwalk_layout throw_layout = {
    .general = {[3] = WORD(3), [5] = WORD(5), [12] = WORD(12), WORD(13), WORD(14), WORD(15)},
    .pc = WORD(33),
    .size = 34 * sizeof(uint64_t),
};

const stackwalk_layout funclet_layout = {
    .general = {[3] = WORD(1), [5] = WORD(2), [12] = WORD(3), WORD(4), WORD(5), WORD(6)},
    .pc = WORD(7),
    .size = 8 * sizeof(uint64_t),
};

typedef struct gate {
    uint16_t address_low;
    uint16_t selector;
    uint16_t kind;
    uint16_t address_middle;
    uint64_t address_high;
} gate;

// What %gs points at. The first word is the collector's.
typedef struct cpu_record {
    rgc_kernel_thread *current;
    uint32_t number;
} cpu_record;

extern const char fault_stub[], timer_stub[], other_cpu_stub[], yield_stub[];
extern const char second_cpu_start[], second_cpu_end[];
void machine_fault(const uint64_t *frame);

_Alignas(16) char boot_stacks[CPU_COUNT][BOOT_STACK_SIZE];
static cpu_record cpus[CPU_COUNT];
static gate gates[VECTOR_COUNT];

static void write_port(uint16_t port, uint8_t value)
{
    __asm__ volatile("outb %0, %1" : : "a"(value), "Nd"(port));
}

static void write_apic(uint32_t offset, uint32_t value)
{
    *(volatile uint32_t *)(apic + offset) = value;
}

static void load_gates(void)
{
    const char *stubs[] = {timer_stub, other_cpu_stub, yield_stub};
    for (uint32_t vector = 0; vector < VECTOR_COUNT; vector++) {
        uintptr_t stub =
            (uintptr_t)(vector < FIRST_VECTOR ? fault_stub : stubs[vector - FIRST_VECTOR]);
        gates[vector] =
            (gate){(uint16_t)stub, CODE_SELECTOR, INTERRUPT_GATE, (uint16_t)(stub >> 16), 0};
    }
    struct __attribute__((packed)) {
        uint16_t limit;
        gate *table;
    } pointer = {sizeof gates - 1, gates};
    __asm__ volatile("lidt %0" : : "m"(pointer) : "memory");
}

void machine_set_up_cpu(uint32_t number)
{
    cpus[number].number = number;
    __asm__ volatile("wrmsr" : : "c"(gs_base_register), "a"(&cpus[number]), "d"(0) : "memory");
    load_gates();
    write_port(PORT_PIC_MASK, 0xff);
    write_apic(APIC_CONTROL, APIC_ENABLED);
    write_apic(APIC_TIMER_DIVISOR, APIC_DIVIDE_BY_ONE);
    write_apic(APIC_TIMER, FIRST_VECTOR + CAUSE_TIMER);
    *(volatile uint32_t *)(hpet + HPET_CONTROL) = 1;
}

void machine_start_second_cpu(void)
{
    __builtin_memcpy((void *)((uintptr_t)SECOND_CPU_PAGE * RGC_PAGE_SIZE), second_cpu_start,
                     (size_t)(second_cpu_end - second_cpu_start));
    write_apic(APIC_COMMAND, APIC_TO_OTHERS | APIC_INIT);
    write_apic(APIC_COMMAND, APIC_TO_OTHERS | APIC_START | SECOND_CPU_PAGE);
}

uint32_t machine_cpu_number(void)
{
    uint32_t number;
    __asm__("mov %%gs:%c1, %0" : "=r"(number) : "i"(__builtin_offsetof(cpu_record, number)));
    return number;
}

void machine_set_timer(uint32_t nanoseconds)
{
    write_apic(APIC_TIMER_COUNT, nanoseconds);
}

void machine_yield(void)
{
    __asm__ volatile("pause; int %0" : : "i"(FIRST_VECTOR + CAUSE_YIELD) : "memory");
}

void machine_relax(void)
{
    __asm__ volatile("pause");
}

void machine_wait_for_interrupt(void)
{
    __asm__ volatile("hlt");
}

void machine_write(char byte)
{
    write_port(PORT_SERIAL, (uint8_t)byte);
}

// QEMU exits with twice the value, plus one.
void machine_exit(uint32_t status)
{
    for (;;) {
        write_port(PORT_EXIT, (uint8_t)(status / 2));
    }
}

void *machine_first_context(char *stack_top, void (*start)(void))
{
    context *first = (context *)stack_top - 1;
    first->pc = (uintptr_t)start;
    first->code_selector = CODE_SELECTOR;
    first->flags = INTERRUPTS_ENABLED;
    first->sp = (uintptr_t)stack_top - sizeof(uint64_t); // as if it had been called
    first->stack_selector = DATA_SELECTOR;
    return first;
}

void *machine_interrupt(void *saved)
{
    interrupt_cause cause = (interrupt_cause)((context *)saved)->cause;
    // A tick that came during the handler would end the next slice before its first instruction.
    write_apic(APIC_TIMER_COUNT, 0);
    if (cause != CAUSE_YIELD) {
        write_apic(APIC_END_OF_INTERRUPT, 0);
    }
    return switch_threads(cause, saved);
}

// Some faults push an error code below the PC.
void machine_fault(const uint64_t *frame)
{
    panic("a fault at", frame[frame[1] == CODE_SELECTOR ? 0 : 1]);
}

// --- Hooks

bool rgc_host_mask_interrupts(void *host)
{
    (void)host;
    uint64_t flags;
    __asm__ volatile("pushf; pop %0; cli" : "=r"(flags) : : "memory");
    return flags & INTERRUPTS_ENABLED;
}

void rgc_host_unmask_interrupts(void *host)
{
    (void)host;
    __asm__ volatile("sti" : : : "memory");
}

void rgc_host_interrupt_cpus(void *host)
{
    (void)host;
    write_apic(APIC_COMMAND, APIC_TO_OTHERS | (FIRST_VECTOR + CAUSE_OTHER_CPU));
}

uint64_t rgc_host_nanoseconds(void *host)
{
    (void)host;
    return *(volatile uint64_t *)(hpet + HPET_COUNTER) * HPET_NANOSECONDS;
}
