// Building a frame rule, for every reader of tables or instructions.
#ifndef STACKWALK_CPU_RULE_BUILDER_H
#define STACKWALK_CPU_RULE_BUILDER_H

#include "../../../base/bits.h"
#include "registers.h"

enum {
    // Keeps every sum of offsets within 32 bits.
    LARGEST_FRAME = 1 << 29,
};

RIGEL_CHECK_FUNCTION bool is_sound_rule(const stackwalk_rule *rule, gcinfo_target target)
{
    return rule->cfa_register < register_count(target) && !(rule->saved & rule->lost) &&
           !(rule->from_base & ~rule->saved) && rule->base_register < register_count(target);
}

// The offsets are left unset: each counts only once its bit in `saved` does.
static inline void clear_rule(stackwalk_rule *rule, gcinfo_target target)
{
    rule->cfa_offset = 0;
    rule->cfa_register = (uint8_t)stack_register(target);
    rule->flags = rule->base_register = 0;
    rule->saved = rule->lost = rule->from_base = 0;
}

static inline void rule_save(stackwalk_rule *rule, uint32_t number, int32_t offset)
{
    rule->saved |= register_bit(number);
    rule->offsets[number] = offset;
}

// For a rule whose offsets are heights above some point of the frame: rebases them on the CFA.
static inline void set_cfa_by_height(stackwalk_rule *rule, int32_t cfa_height, int32_t base_height)
{
    rule->cfa_offset = cfa_height - base_height;
    for (uint32_t saved = rule->saved; saved; saved &= saved - 1) {
        rule->offsets[lowest_bit(saved)] -= cfa_height;
    }
}

// The rule at a function's first instruction.
static inline void entry_rule(stackwalk_rule *rule, gcinfo_target target)
{
    clear_rule(rule, target);
    if (!is_arm64(target)) {
        rule->cfa_offset = STACK_WORD;
        rule_save(rule, STACKWALK_X64_RETURN_ADDRESS, -STACK_WORD);
    }
}

#endif
