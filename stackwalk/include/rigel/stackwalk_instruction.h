// Instruction boundaries, calls and branch targets, from the decoder that the walker reads epilogs
// with. The walker needs none of this from its user; this header is for tools.
#ifndef RIGEL_STACKWALK_INSTRUCTION_H
#define RIGEL_STACKWALK_INSTRUCTION_H

#include <rigel/gcinfo_base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum stackwalk_instruction_kind {
    STACKWALK_INSTRUCTION_OTHER,
    STACKWALK_INSTRUCTION_CALL,
    STACKWALK_INSTRUCTION_JUMP,    // unconditional
    STACKWALK_INSTRUCTION_APX,     // any other of Intel's APX, in which the walker reads no epilog
    STACKWALK_INSTRUCTION_INVALID, // so the next boundary is a guess
} stackwalk_instruction_kind;

typedef struct stackwalk_instruction {
    uint8_t length;      // at least 1
    uint8_t kind;        // a stackwalk_instruction_kind
    uint8_t is_relative; // its meaning depends on its address
    uint8_t has_target;
    uint64_t target; // of a direct branch, or on x64 of an operand relative to the instruction
} stackwalk_instruction;

// Each describes the first instruction of `code`, which is not empty.
stackwalk_instruction stackwalk_x64_instruction(const gcinfo_bytes *code);
stackwalk_instruction stackwalk_arm64_instruction(const gcinfo_bytes *code);

// How far the prolog at the start of `code` lowers SP, which a rule that is based on the frame
// pointer does not tell. Zero if that is not plain to see.
uint32_t stackwalk_arm64_frame_size(const gcinfo_bytes *code);

#ifdef __cplusplus
}
#endif

#endif
