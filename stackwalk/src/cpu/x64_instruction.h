// The operands and effects of the integer instructions that epilogs, stubs and barriers are made
// of.
#ifndef STACKWALK_CPU_X64_INSTRUCTION_H
#define STACKWALK_CPU_X64_INSTRUCTION_H

#include "../../../base/byte_reader.h"
#include "registers.h"
#include "x64_encoding.h"

enum {
    X64_POP_FIRST = 0x58,
    X64_PUSH_FIRST = 0x50,
    X64_RETURN = 0xc3,
    X64_LEAVE = 0xc9,
    X64_ARITHMETIC_IMM32 = 0x81,
    X64_ARITHMETIC_IMM8 = 0x83,
    X64_MOVE_TO_RM = 0x89,
    X64_MOVE_TO_REG = 0x8b,
    X64_LOAD_ADDRESS = 0x8d,
    X64_APX = 0xd5, // stands for any instruction of that extension, whose epilogs we cannot read

    // The operations that the ModRM byte selects.
    X64_OPERATION_ADD = 0,
    X64_OPERATION_SUBTRACT = 5,

    X64_BASE_RIP = 16,
    X64_BASE_OTHER = 17, // has an index, or no base
};

typedef struct x64_instruction {
    uint32_t opcode;
    uint8_t operation; // the ModRM byte's middle field
    uint8_t reg;       // that field, or the opcode's low bits, as a register
    uint8_t rm;        // a register, or a memory operand's base
    bool rm_is_memory;
    bool is_wide;
    int32_t displacement;
    int32_t immediate;
    uint32_t written; // a bit for each register that it names as a destination
} x64_instruction;

// Returns false for an instruction outside our subset.
__attribute__((visibility("hidden"))) bool stackwalk_x64_decode(byte_reader *code,
                                                                x64_instruction *instruction);

#endif
