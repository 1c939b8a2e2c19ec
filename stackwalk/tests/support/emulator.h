// One CPU that single-steps, on Unicorn. It keeps the true call stack from the calls and returns
// that it sees, which is what the walker's frames are held against.
#ifndef TESTS_EMULATOR_H
#define TESTS_EMULATOR_H

#include <rigel/stackwalk.h>
#include <unicorn/unicorn.h>

enum {
    VECTOR_SIZE = 16,
    MOST_VECTORS = 32,
};

typedef struct cpu_state {
    stackwalk_registers registers;
    uint8_t vectors[MOST_VECTORS][VECTOR_SIZE];
} cpu_state;

typedef struct emulator {
    uc_engine *engine;
    uint8_t cpu;
    cpu_state state; // valid after emulator_load_state
    uint64_t pc;
    uint64_t sp;
    // The registers of each waiting caller, as they will be after the return. The youngest is last.
    stackwalk_registers *callers;
    size_t depth;
    size_t most_depth;
    void (*before_instruction)(void *context);
    void *context;
    uint64_t next_pc;
    uint64_t steps_left;
} emulator;

void emulator_open(emulator *cpu, uint8_t cpu_kind, size_t most_depth);
void emulator_close(emulator *cpu);

// Makes the bytes appear at an address. Both are page-aligned.
void emulator_map(emulator *cpu, uint64_t address, void *bytes, size_t size);

uint32_t emulator_sp_register(const emulator *cpu);

// Copy all registers to `state`, and the general ones back.
void emulator_load_state(emulator *cpu);
void emulator_store_state(emulator *cpu);

uint64_t emulator_read_word(const emulator *cpu, uint64_t address);
void emulator_write_word(emulator *cpu, uint64_t address, uint64_t value);

// Continues somewhere else, in place of the current instruction.
void emulator_jump(emulator *cpu, uint64_t pc);

// Runs from `state` until `end`, calling `before_instruction` for each instruction.
void emulator_run(emulator *cpu, uint64_t end);

#endif
