// Splits any x64 instruction into its parts.
#ifndef STACKWALK_CPU_X64_ENCODING_H
#define STACKWALK_CPU_X64_ENCODING_H

#include <rigel/gcinfo_base.h>

// An opcode is its last byte, plus one of these unless it is a plain one-byte opcode.
enum {
    X64_TWO_BYTE = 0x100,  // after 0F
    X64_VECTOR = 0x200,    // the same, but with a VEX or EVEX prefix
    X64_OTHER_MAP = 0x300, // any of the remaining maps
};

enum {
    X64_CALL = 0xe8,
    X64_JUMP_NEAR = 0xe9,
    X64_JUMP_SHORT = 0xeb,
    X64_GROUP_5 = 0xff,

    // The operations of group 5.
    X64_OPERATION_CALL = 2,
    X64_OPERATION_JUMP = 4,

    X64_REX_B = 1,
    X64_REX_X = 2,
    X64_REX_R = 4,
    X64_REX_W = 8,

    // The ModRM byte is a mode in two bits, then two fields of three: reg (or an operation) and rm.
    // The SIB byte has a scale, an index and a base in the same places.
    X64_MODE_SHIFT = 6,
    X64_FIELD_BITS = 3,
    X64_FIELD_MASK = 7,
    X64_MODE_REGISTER = 3,
};

typedef struct x64_encoding {
    uint16_t opcode;
    uint8_t length;
    uint8_t rex;
    uint8_t modrm;
    uint8_t sib;
    bool has_sib;
    bool has_no_base; // so with no SIB byte, the displacement counts from the next instruction
    bool has_short_address;
    bool is_branch; // the immediate counts from the next instruction
    bool is_apx;
    int32_t displacement;
    int32_t immediate; // of a longer one, the low half
} x64_encoding;

static inline uint8_t x64_middle_field(uint8_t byte)
{
    return byte >> X64_FIELD_BITS & X64_FIELD_MASK;
}

// Returns false if `code` does not start with a whole instruction.
__attribute__((visibility("hidden"))) bool stackwalk_x64_split(const gcinfo_bytes *code,
                                                               x64_encoding *encoding);

#endif
