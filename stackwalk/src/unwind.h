// The sources of frame rules: unwind tables, and the instructions themselves.
#ifndef STACKWALK_UNWIND_H
#define STACKWALK_UNWIND_H

#include "byte_reader.h"

#include <rigel/stackwalk_rule.h>

#pragma GCC visibility push(hidden)

enum {
    STACK_WORD = 8,
    ARM64_INSTRUCTION = 4,
    // Keeps every sum of offsets within 32 bits.
    LARGEST_FRAME = 1 << 29,
};

static inline uint32_t field_of(uint32_t word, uint32_t first, uint32_t width)
{
    return word >> first & (uint32_t)low_bits(width);
}

static inline uint32_t register_bit(uint32_t number)
{
    return (uint32_t)1 << number;
}

static inline uint32_t return_register(gcinfo_target target)
{
    return is_arm64(target) ? GCINFO_ARM64_LR : STACKWALK_X64_RETURN_ADDRESS;
}

// The registers that a callee gives back unchanged. GCInfo's set differs on arm64, where it has the
// platform register and lacks the frame pointer.
static inline uint32_t callee_saved_registers(gcinfo_target target)
{
    enum {
        ARM64_X19_TO_X29 = 0x3ff80000
    };
    return is_arm64(target) ? ARM64_X19_TO_X29 : preserved_registers(target);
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

// The row of the function's FDE that holds at `pc`. Sets `*in_first_row` if no later row does.
gcinfo_error stackwalk_dwarf_rule(const gcinfo_image *image, const gcinfo_function *function,
                                  uint64_t pc, stackwalk_rule *rule, bool *in_first_row);

// These two hold in prologs as well.
gcinfo_error stackwalk_windows_x64_rule(const gcinfo_image *image, const gcinfo_function *function,
                                        uint64_t pc, stackwalk_rule *rule);
gcinfo_error stackwalk_windows_arm64_rule(const gcinfo_image *image,
                                          const gcinfo_function *function, uint64_t pc,
                                          stackwalk_rule *rule);

void stackwalk_packed_arm64_rule(gcinfo_target target, uint32_t word, stackwalk_rule *rule);

// The code that an instruction reader may follow.
typedef struct code_scope {
    gcinfo_target target;
    gcinfo_bytes bytes;
    const gcinfo_bytes *managed_code;
    const gcinfo_function *managed_body; // null in native code
    bool is_dispatch_stub;               // its calls return, and its indirect jumps leave it
} code_scope;

gcinfo_error stackwalk_compact_rule(const code_scope *scope, const gcinfo_function *function,
                                    stackwalk_rule *rule);

typedef enum exit_search {
    EXIT_FOUND,
    EXIT_NOT_NEAR,  // so this is no epilog
    EXIT_UNREADABLE // this may be an epilog, of a kind that we cannot read
} exit_search;

// Follows the instructions from `pc` to the function's exit, and derives the rule from what they
// pop. That is exact wherever it succeeds, and it succeeds everywhere in ILC's epilogs.
exit_search stackwalk_x64_exit_rule(const code_scope *scope, uint64_t pc, stackwalk_rule *rule);
exit_search stackwalk_arm64_exit_rule(const code_scope *scope, uint64_t pc, stackwalk_rule *rule);

typedef enum prolog_search {
    PROLOG_RUNNING,
    PROLOG_FINISHED,
    PROLOG_UNREADABLE,
} prolog_search;

// Derives the rule from what the instructions between `start` and `pc` have pushed, unless they
// finish the frame of `body`, which may be null.
prolog_search stackwalk_arm64_prolog_rule(const code_scope *scope, uint64_t start, uint64_t pc,
                                          const stackwalk_rule *body, stackwalk_rule *rule);

// The rule at an interrupted instruction of native code that has no unwind record.
bool stackwalk_bare_code_rule(const stackwalk_image *image, uint64_t pc, bool is_dispatch_stub,
                              stackwalk_rule *rule);

#pragma GCC visibility pop

#endif
