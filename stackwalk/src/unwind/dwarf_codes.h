// The numbers of DWARF's call frame instructions and registers.
#ifndef STACKWALK_UNWIND_DWARF_CODES_H
#define STACKWALK_UNWIND_DWARF_CODES_H

#include "../../../base/compiler.h"
#include "../cpu/registers.h"

enum {
    DW_CFA_NOP = 0x00,
    DW_CFA_ADVANCE_LOC1 = 0x02,
    DW_CFA_ADVANCE_LOC2 = 0x03,
    DW_CFA_ADVANCE_LOC4 = 0x04,
    DW_CFA_OFFSET_EXTENDED = 0x05,
    DW_CFA_RESTORE_EXTENDED = 0x06,
    DW_CFA_UNDEFINED = 0x07,
    DW_CFA_SAME_VALUE = 0x08,
    DW_CFA_REMEMBER_STATE = 0x0a,
    DW_CFA_RESTORE_STATE = 0x0b,
    DW_CFA_DEF_CFA = 0x0c,
    DW_CFA_DEF_CFA_REGISTER = 0x0d,
    DW_CFA_DEF_CFA_OFFSET = 0x0e,
    DW_CFA_DEF_CFA_EXPRESSION = 0x0f,
    DW_CFA_EXPRESSION = 0x10,
    DW_CFA_OFFSET_EXTENDED_SF = 0x11,
    DW_CFA_DEF_CFA_SF = 0x12,
    DW_CFA_DEF_CFA_OFFSET_SF = 0x13,
    DW_CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
    DW_CFA_GNU_ARGS_SIZE = 0x2e,
    // These three keep an operand in their low bits.
    DW_CFA_ADVANCE_LOC = 0x40,
    DW_CFA_OFFSET = 0x80,
    DW_CFA_RESTORE = 0xc0,
    DW_CFA_OPERAND_MASK = 0x3f,

    DW_OP_DEREF = 0x06,
    DW_OP_BREG0 = 0x70,
};

// Our number for a column, or GCINFO_NO_REGISTER for one that cannot matter, such as a SIMD
// register.
HOT_INLINE uint32_t register_of_column(gcinfo_target target, uint64_t column)
{
    static const uint8_t x64[] = {
        0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15, STACKWALK_X64_RETURN_ADDRESS};
    if (is_arm64(target)) {
        return column < GCINFO_ARM64_REGISTERS ? (uint32_t)column : GCINFO_NO_REGISTER;
    }
    return column < sizeof x64 ? x64[column] : GCINFO_NO_REGISTER;
}

#endif
