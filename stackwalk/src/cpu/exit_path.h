// What the instructions between some point and a function's exit do to the stack. Both CPUs'
// instruction readers record their findings here.
//
// A conditional branch is followed as not taken: the stack has one shape at an instruction,
// whichever way execution then goes, so any path to an exit will do.
#ifndef STACKWALK_CPU_EXIT_PATH_H
#define STACKWALK_CPU_EXIT_PATH_H

#include "../../../base/byte_reader.h"
#include "code.h"
#include "rule_builder.h"

enum {
    // Longer than any epilog, and than the stubs and barriers that we know.
    EXIT_PATH_LIMIT = 96,
    // Keeps the sum of a path's adjustments within 32 bits.
    LARGEST_STACK_STEP = 1 << 24,
};

typedef enum path_step {
    PATH_CONTINUES,
    PATH_EXITS,
    PATH_ENDS, // at a call, or an instruction that we do not know
    PATH_UNREADABLE,
} path_step;

// Offsets count from the value that `rule->cfa_register` has at the starting point.
typedef struct exit_path {
    const code_scope *scope;
    stackwalk_rule *rule;
    uint64_t pc;
    int32_t sp;
    uint32_t stored;    // registers that the path itself has stored, at rule->offsets[]
    uint32_t clobbered; // registers that it has changed and not reloaded
} exit_path;

static inline exit_path start_path(const code_scope *scope, uint64_t pc, stackwalk_rule *rule)
{
    clear_rule(rule, scope->target);
    return (exit_path){.scope = scope, .rule = rule, .pc = pc};
}

static inline path_step path_move_sp(exit_path *path, int64_t distance)
{
    if (distance > LARGEST_STACK_STEP || distance < -LARGEST_STACK_STEP) {
        return PATH_UNREADABLE;
    }
    path->sp += (int32_t)distance;
    return PATH_CONTINUES;
}

// Only a register's first store can be its save. Later ones are spills.
static inline void path_store(exit_path *path, uint32_t number, int32_t offset)
{
    uint32_t bit = register_bit(number);
    if (!((path->stored | path->clobbered | path->rule->saved) & bit)) {
        path->stored |= bit;
        path->rule->offsets[number] = offset;
    }
}

// A register's last load is its restore. If the path did the save too, it is not yet saved.
static inline void path_load(exit_path *path, uint32_t number, int32_t offset)
{
    uint32_t bit = register_bit(number);
    path->clobbered &= ~bit;
    if (!(path->stored & bit) || path->rule->offsets[number] != offset) {
        path->stored &= ~bit;
        rule_save(path->rule, number, offset);
    }
}

// Managed code leaves a body by a jump only to make a tail call, and native code enters managed
// code only at a method's start.
static inline path_step path_jump(exit_path *path, uint64_t target)
{
    const gcinfo_function *body = path->scope->managed_body;
    path->pc = target;
    bool leaves = body ? target <= body->start || target >= body->start + body->size
                       : bytes_contain(path->scope->managed_code, target);
    return leaves ? PATH_EXITS : PATH_CONTINUES;
}

static inline uint32_t needed_registers(gcinfo_target target)
{
    return callee_saved_registers(target) | register_bit(return_register(target));
}

static inline exit_search finish_path(exit_path *path, path_step last)
{
    uint32_t needed = needed_registers(path->scope->target);
    if (last == PATH_UNREADABLE) {
        return EXIT_UNREADABLE;
    }
    if (last != PATH_EXITS || (path->clobbered & needed)) {
        return EXIT_NOT_NEAR;
    }
    path->rule->saved &= needed;
    set_cfa_by_height(path->rule, path->sp, 0);
    return EXIT_FOUND;
}

#endif
