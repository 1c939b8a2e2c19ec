#include "emulator.h"

#include <check.h>
#include <stdlib.h>

enum {
    MOST_STEPS_PER_FRAME = 10000
};

#define CHECK_ENGINE(call) check_engine(call, #call)

// Check's own assertions report to the parent process even when they pass, which is too slow here.
static void check_engine(uc_err error, const char *call)
{
    if (error != UC_ERR_OK) {
        ck_abort_msg("%s: %s", call, uc_strerror(error));
    }
}

static bool on_x64(const emulator *cpu)
{
    return cpu->cpu == GCINFO_X64;
}

static uint32_t general_count(const emulator *cpu)
{
    return on_x64(cpu) ? GCINFO_X64_REGISTERS : GCINFO_ARM64_REGISTERS;
}

static int engine_register(const emulator *cpu, uint32_t number)
{
    static const int x64[] = {UC_X86_REG_RAX, UC_X86_REG_RCX, UC_X86_REG_RDX, UC_X86_REG_RBX,
                              UC_X86_REG_RSP, UC_X86_REG_RBP, UC_X86_REG_RSI, UC_X86_REG_RDI};
    static const int arm64_last[] = {UC_ARM64_REG_X29, UC_ARM64_REG_X30, UC_ARM64_REG_SP};
    if (on_x64(cpu)) {
        return number < 8 ? x64[number] : UC_X86_REG_R8 + (int)number - 8;
    }
    return number < GCINFO_ARM64_FP ? UC_ARM64_REG_X0 + (int)number
                                    : arm64_last[number - GCINFO_ARM64_FP];
}

static uint64_t read_general(const emulator *cpu, uint32_t number)
{
    uint64_t value = 0;
    CHECK_ENGINE(uc_reg_read(cpu->engine, engine_register(cpu, number), &value));
    return value;
}

static void read_registers(const emulator *cpu, stackwalk_registers *registers)
{
    for (uint32_t number = 0; number < general_count(cpu); number++) {
        registers->general[number] = read_general(cpu, number);
    }
    registers->pc = cpu->pc;
}

uint32_t emulator_sp_register(const emulator *cpu)
{
    return on_x64(cpu) ? GCINFO_X64_RSP : GCINFO_ARM64_SP;
}

void emulator_load_state(emulator *cpu)
{
    read_registers(cpu, &cpu->state.registers);
    int first = on_x64(cpu) ? UC_X86_REG_XMM0 : UC_ARM64_REG_Q0;
    for (uint32_t number = 0; number < general_count(cpu); number++) {
        CHECK_ENGINE(uc_reg_read(cpu->engine, first + (int)number, cpu->state.vectors[number]));
    }
}

void emulator_store_state(emulator *cpu)
{
    for (uint32_t number = 0; number < general_count(cpu); number++) {
        CHECK_ENGINE(uc_reg_write(cpu->engine, engine_register(cpu, number),
                                  &cpu->state.registers.general[number]));
    }
}

uint64_t emulator_read_word(const emulator *cpu, uint64_t address)
{
    uint64_t value;
    CHECK_ENGINE(uc_mem_read(cpu->engine, address, &value, sizeof value));
    return value;
}

void emulator_write_word(emulator *cpu, uint64_t address, uint64_t value)
{
    CHECK_ENGINE(uc_mem_write(cpu->engine, address, &value, sizeof value));
}

void emulator_jump(emulator *cpu, uint64_t pc)
{
    CHECK_ENGINE(uc_reg_write(cpu->engine, on_x64(cpu) ? UC_X86_REG_RIP : UC_ARM64_REG_PC, &pc));
}

// A call is whatever jumps and leaves the next instruction's address as the return address.
static bool has_called(const emulator *cpu, uint64_t pc, uint64_t sp)
{
    if (pc == cpu->next_pc || cpu->next_pc == 0) {
        return false;
    }
    if (on_x64(cpu)) {
        return sp == cpu->sp - sizeof sp && emulator_read_word(cpu, sp) == cpu->next_pc;
    }
    enum {
        BRANCH_MASK = 0x7c000000,
        BRANCH = 0x14000000,
        RETURN_OR_JUMP_BITS = 0x00600000,
        CALL_REGISTER = 0x00200000,
    };
    uint32_t word = (uint32_t)emulator_read_word(cpu, cpu->pc);
    bool links =
        (word & BRANCH_MASK) == BRANCH ? word >> 31 : (word & RETURN_OR_JUMP_BITS) == CALL_REGISTER;
    return links && read_general(cpu, GCINFO_ARM64_LR) == cpu->next_pc;
}

static void track_calls(emulator *cpu, uint64_t pc, uint64_t sp)
{
    uint32_t sp_register = emulator_sp_register(cpu);
    if (has_called(cpu, pc, sp)) {
        if (cpu->depth == cpu->most_depth) {
            ck_abort_msg("the program is deeper than expected");
        }
        stackwalk_registers *caller = &cpu->callers[cpu->depth++];
        read_registers(cpu, caller);
        caller->pc = cpu->next_pc;
        caller->general[sp_register] = cpu->sp;
    } else if (cpu->depth > 0 && cpu->callers[cpu->depth - 1].pc == pc &&
               cpu->callers[cpu->depth - 1].general[sp_register] == sp) {
        cpu->depth--;
    }
}

static void on_instruction(uc_engine *engine, uint64_t pc, uint32_t size, void *context)
{
    (void)engine;
    emulator *cpu = context;
    uint64_t sp = read_general(cpu, emulator_sp_register(cpu));
    if (cpu->steps_left-- == 0) {
        ck_abort_msg("the program does not end; it is at %#lx", pc);
    }
    track_calls(cpu, pc, sp);
    cpu->pc = pc;
    cpu->sp = sp;
    cpu->next_pc = pc + size;
    cpu->before_instruction(cpu->context);
}

void emulator_open(emulator *cpu, uint8_t cpu_kind, size_t most_depth)
{
    *cpu = (emulator){.cpu = cpu_kind, .most_depth = most_depth};
    cpu->callers = malloc(most_depth * sizeof *cpu->callers);
    CHECK_ENGINE(uc_open(on_x64(cpu) ? UC_ARCH_X86 : UC_ARCH_ARM64,
                         on_x64(cpu) ? UC_MODE_64 : UC_MODE_ARM, &cpu->engine));
    uc_hook hook;
    CHECK_ENGINE(uc_hook_add(cpu->engine, &hook, UC_HOOK_CODE, on_instruction, cpu, 1, 0));
}

void emulator_close(emulator *cpu)
{
    uc_close(cpu->engine);
    free(cpu->callers);
}

void emulator_map(emulator *cpu, uint64_t address, void *bytes, size_t size)
{
    CHECK_ENGINE(uc_mem_map_ptr(cpu->engine, address, size, UC_PROT_ALL, bytes));
}

void emulator_run(emulator *cpu, uint64_t end)
{
    cpu->depth = 0;
    cpu->next_pc = 0;
    cpu->steps_left = cpu->most_depth * MOST_STEPS_PER_FRAME;
    emulator_store_state(cpu);
    uc_err error = uc_emu_start(cpu->engine, cpu->state.registers.pc, end, 0, 0);
    ck_assert_msg(error == UC_ERR_OK, "at %#lx: %s", cpu->pc, uc_strerror(error));
    emulator_load_state(cpu);
}
