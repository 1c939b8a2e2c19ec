// A short cut for the call frame instructions that ILC writes on x64: pushes, at most one
// allocation, and padding. It gives the rule that dwarf.c's machine would.
#ifndef STACKWALK_UNWIND_USUAL_CFI_H
#define STACKWALK_UNWIND_USUAL_CFI_H

#include "../../../base/tables/usual_fde.h"
#include "../cpu/rule_builder.h"
#include "dwarf_codes.h"

// Whether the CIE is the one that every x64 compiler writes, whose rule is entry_rule's.
static inline bool is_usual_x64_cie(gcinfo_target target, const gcinfo_cie *cie)
{
    enum {
        RSP_COLUMN = 7,
        PLAIN_SIZE = 5,
        PADDED_SIZE = 7
    };
    const uint8_t *code = cie->instructions.data;
    const uint32_t define_rsp_and_save_return =
        DW_CFA_DEF_CFA | RSP_COLUMN << 8 | STACK_WORD << 16 |
        (uint32_t)(DW_CFA_OFFSET | STACKWALK_X64_RETURN_ADDRESS) << 24;
    uint64_t size = cie->instructions.size;
    bool has_usual_size =
        size == PLAIN_SIZE || (size == PADDED_SIZE && (code[5] | code[6]) == DW_CFA_NOP);
    return !is_arm64(target) && cie->code_alignment == 1 && cie->data_alignment == -STACK_WORD &&
           cie->return_column == STACKWALK_X64_RETURN_ADDRESS && !cie->is_signal_frame &&
           has_usual_size && load_u32(code) == define_rsp_and_save_return && code[4] == 1;
}

enum {
    LEB128_MORE = 0x80,
    LEB128_BITS = 7,
    // An advance and the CFA's new offset. A push goes on with a register and its place.
    STEP_SIZE = 3,
    STEP_MASK = 0xff00 | (uint8_t)~DW_CFA_OPERAND_MASK,
    STEP_PATTERN = DW_CFA_ADVANCE_LOC | DW_CFA_DEF_CFA_OFFSET << 8,
    PUSH_SIZE = 5,
};

typedef struct usual_cfi {
    const uint8_t *next;
    const uint8_t *end;
    uint32_t distance; // of the last row from the function's start
} usual_cfi;

HOT_INLINE void read_usual_pushes(usual_cfi *cfi, stackwalk_rule *rule)
{
    const gcinfo_target x64 = {.cpu = GCINFO_X64};
    const uint32_t column_mask = GCINFO_X64_REGISTERS - 1;
    const uint32_t mask = STEP_MASK | LEB128_MORE << 16 | ~column_mask << 24;
    const uint32_t pattern = STEP_PATTERN | (uint32_t)DW_CFA_OFFSET << 24;
    const uint8_t *first = cfi->next;
    uint32_t saved = rule->saved;
    for (; cfi->end - cfi->next >= PUSH_SIZE; cfi->next += PUSH_SIZE) {
        uint32_t bytes = load_u32(cfi->next);
        uint8_t words = cfi->next[PUSH_SIZE - 1];
        if ((bytes & mask) != pattern || words >= LEB128_MORE) {
            break;
        }
        uint32_t number = register_of_column(x64, bytes >> 24 & column_mask);
        cfi->distance += bytes & DW_CFA_OPERAND_MASK;
        rule->offsets[number] = words * -STACK_WORD;
        saved |= register_bit(number);
    }
    rule->saved = saved;
    rule->cfa_offset = cfi->next != first ? cfi->next[STEP_SIZE - 1 - PUSH_SIZE] : STACK_WORD;
}

// Of less than 16 KiB.
HOT_INLINE void read_usual_allocation(usual_cfi *cfi, stackwalk_rule *rule)
{
    const uint8_t *step = cfi->next;
    if (cfi->end - step < STEP_SIZE || ((step[0] | step[1] << 8) & STEP_MASK) != STEP_PATTERN) {
        return;
    }
    bool is_long = step[STEP_SIZE - 1] >= LEB128_MORE;
    if (is_long && (cfi->end - step == STEP_SIZE || step[STEP_SIZE] >= LEB128_MORE)) {
        return;
    }
    cfi->distance += step[0] & DW_CFA_OPERAND_MASK;
    rule->cfa_offset =
        step[STEP_SIZE - 1] % LEB128_MORE | (is_long ? step[STEP_SIZE] << LEB128_BITS : 0);
    cfi->next += STEP_SIZE + is_long;
}

// An FDE's fields come before its instructions, so its last word can always be read.
HOT_INLINE bool is_only_padding_left(const usual_cfi *cfi)
{
    size_t left = (size_t)(cfi->end - cfi->next);
    uint64_t last_word = load_u64(cfi->end - sizeof(uint64_t));
    return left < sizeof(uint64_t) && (last_word & ~(UINT64_MAX >> 8 * left)) == DW_CFA_NOP;
}

// Returns false unless the function's instructions have that shape, and `pc` is past its prolog.
HOT_INLINE bool find_usual_rule(const gcinfo_image *image, const gcinfo_function *function,
                                uint64_t pc, stackwalk_rule *rule)
{
    gcinfo_fde fde;
    if (!is_usual_x64_cie(image->target, &image->managed_cie) ||
        !read_usual_fde(&image->unwind, function->unwind_record, &image->managed_cie, &fde)) {
        return false;
    }
    usual_cfi cfi = {fde.instructions.data, fde.instructions.data + fde.instructions.size, 0};
    entry_rule(rule, (gcinfo_target){.cpu = GCINFO_X64});
    read_usual_pushes(&cfi, rule);
    read_usual_allocation(&cfi, rule);
    return is_only_padding_left(&cfi) && cfi.distance <= pc - function->start &&
           !(rule->saved & register_bit(GCINFO_X64_RSP));
}

#endif
