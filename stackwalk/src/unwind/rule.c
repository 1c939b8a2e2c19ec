// Chooses between a function's unwind table and its instructions.
//
// Tables are right at every call and wherever GCInfo is valid, but not always in between: ILC's
// describe no epilogs, and ILC's and clang 14's DWARF on arm64, like a one-word encoding, describe
// only the result of the prolog.
#include "rule.h"
#include "../cpu/code.h"
#include "dwarf.h"
#include "foreign.h"
#include "usual_cfi.h"

static exit_search find_exit_rule(const code_scope *scope, uint64_t pc, stackwalk_rule *rule)
{
    if (!scope->bytes.data || !bytes_contain(&scope->bytes, pc)) {
        return EXIT_UNREADABLE;
    }
    return is_arm64(scope->target) ? stackwalk_arm64_exit_rule(scope, pc, rule)
                                   : stackwalk_x64_exit_rule(scope, pc, rule);
}

bool stackwalk_bare_code_rule(const stackwalk_image *image, uint64_t pc, bool is_dispatch_stub,
                              stackwalk_rule *rule)
{
    code_scope scope = scope_of(image, NULL);
    scope.is_dispatch_stub = is_dispatch_stub;
    return find_exit_rule(&scope, pc, rule) == EXIT_FOUND;
}

static bool has_dwarf(const gcinfo_function *function)
{
    return LIKELY(function->unwind_kind == GCINFO_UNWIND_FDE);
}

NOT_INLINE gcinfo_error find_interrupted_rule(const stackwalk_image *image,
                                              const gcinfo_function *function, uint64_t pc,
                                              stackwalk_rule *rule)
{
    code_scope scope = scope_of(image, function);
    exit_search search = find_exit_rule(&scope, pc, rule);
    if (search == EXIT_FOUND) {
        return no_error();
    }
    if (search == EXIT_UNREADABLE && function->is_managed) {
        return error_at(STACKWALK_UNSUPPORTED_UNWIND, pc);
    }
    if (!has_dwarf(function)) {
        return stackwalk_foreign_rule(image, function, pc, true, rule);
    }
    bool in_first_row;
    gcinfo_error error = stackwalk_dwarf_rule(image->methods, function, pc, rule, &in_first_row);
    // Such a table has one row for the whole prolog, which says that nothing has been pushed.
    bool is_empty = !error.status && rule->cfa_offset == 0 && !(rule->saved | rule->lost);
    if (is_arm64(scope.target) && is_empty && (in_first_row || function->is_managed) &&
        stackwalk_arm64_prolog_rule(&scope, function->start, pc, NULL, rule) != PROLOG_RUNNING) {
        return error_at(STACKWALK_UNSUPPORTED_UNWIND, pc);
    }
    return error;
}

NOT_INLINE gcinfo_error find_rule_at_call(const stackwalk_image *image,
                                          const gcinfo_function *function, uint64_t pc,
                                          stackwalk_rule *rule)
{
    if (!has_dwarf(function)) {
        return stackwalk_foreign_rule(image, function, pc, false, rule);
    }
    // After a native call that never returns, the next row may belong to another block. Managed
    // code has no such rows, and there `pc` may also be a fault just after the prolog.
    bool in_first_row;
    return stackwalk_dwarf_rule(image->methods, function, function->is_managed ? pc : pc - 1, rule,
                                &in_first_row);
}

RIGEL_CHECK_FUNCTION bool equals_rule_of_table(const stackwalk_image *image,
                                               const gcinfo_function *function, uint64_t pc,
                                               const stackwalk_rule *rule)
{
    stackwalk_rule full;
    bool is_equal = !find_rule_at_call(image, function, pc, &full).status &&
                    full.cfa_register == rule->cfa_register &&
                    full.cfa_offset == rule->cfa_offset && full.saved == rule->saved;
    for (uint32_t saved = rule->saved; is_equal && saved; saved &= saved - 1) {
        is_equal = full.offsets[lowest_bit(saved)] == rule->offsets[lowest_bit(saved)];
    }
    return is_equal;
}

HOT_INLINE gcinfo_error choose_rule(const stackwalk_image *image, const gcinfo_function *function,
                                    uint64_t pc, bool is_interrupted, stackwalk_rule *rule)
{
    if (UNLIKELY(is_interrupted)) {
        return find_interrupted_rule(image, function, pc, rule);
    }
    bool is_usual = function->is_managed && has_dwarf(function) &&
                    find_usual_rule(image->methods, function, pc, rule);
    RIGEL_ASSERT(!is_usual || equals_rule_of_table(image, function, pc, rule));
    return LIKELY(is_usual) ? no_error() : find_rule_at_call(image, function, pc, rule);
}

gcinfo_error stackwalk_find_rule(const stackwalk_image *image, const gcinfo_function *function,
                                 uint64_t pc, bool is_interrupted, stackwalk_rule *rule)
{
    gcinfo_error error = choose_rule(image, function, pc, is_interrupted, rule);
    RIGEL_ASSERT(error.status || is_sound_rule(rule, image->methods->target));
    return error;
}
