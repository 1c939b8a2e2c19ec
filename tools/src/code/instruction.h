// Instruction boundaries, calls and branch targets.
//
// Capstone cannot serve here: it formats every instruction that it decodes, which alone takes
// longer than a whole dump may, and version 4 loses the boundary at most AVX-512 instructions.
#ifndef TOOL_INSTRUCTION_H
#define TOOL_INSTRUCTION_H

#include <rigel/gcinfo_base.h>

typedef enum instruction_kind {
    INSTRUCTION_OTHER,
    INSTRUCTION_CALL,
    INSTRUCTION_JUMP,    // unconditional
    INSTRUCTION_INVALID, // the next boundary is a guess
} instruction_kind;

typedef struct instruction {
    uint8_t length;   // at least 1
    uint8_t kind;     // an instruction_kind
    bool is_relative; // its meaning depends on its address
    bool has_target;
    uint64_t target; // of a direct branch, or of an operand relative to the instruction
} instruction;

// Each measures the first instruction of `code`, which is not empty.
instruction measure_x64_instruction(const gcinfo_bytes *code);
instruction measure_arm64_instruction(const gcinfo_bytes *code);

// How far the prolog at the start of `code` lowers SP, which a rule based on the frame pointer does
// not tell. Zero if that is not plain to see.
uint64_t arm64_frame_size(gcinfo_bytes code);

static inline instruction measure_instruction(gcinfo_cpu cpu, const gcinfo_bytes *code)
{
    return cpu == GCINFO_X64 ? measure_x64_instruction(code) : measure_arm64_instruction(code);
}

#endif
