// Chooses between a function's unwind table and its instructions.
//
// Tables are right at every call and wherever GCInfo is valid, but not always in between: ILC's
// describe no epilogs, and ILC's and clang 14's DWARF on arm64, like a one-word encoding, describe
// only the result of the prolog.
#include "rule.h"
#include "../cpu/code.h"
#include "compact.h"
#include "dwarf.h"
#include "usual_cfi.h"
#include "windows.h"

static code_scope scope_of(const stackwalk_image *image, const gcinfo_function *function)
{
    const gcinfo_image *methods = image->methods;
    bool is_managed = function && function->is_managed;
    return (code_scope){
        .target = methods->target,
        .bytes = is_managed ? methods->code : image->text,
        .managed_code = &methods->code,
        .managed_body = is_managed ? function : NULL,
    };
}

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

#ifdef STACKWALK_ONLY_DWARF
#define HAS_OTHER_TABLES 0
#else
#define HAS_OTHER_TABLES 1
#endif

static bool has_dwarf(const gcinfo_function *function)
{
    return !HAS_OTHER_TABLES || LIKELY(function->unwind_kind == GCINFO_UNWIND_FDE);
}

static gcinfo_error find_other_table_rule(const stackwalk_image *image,
                                          const gcinfo_function *function, uint64_t pc,
                                          stackwalk_rule *rule)
{
    // Never reached, but an unoptimised build would otherwise refer to the unwinders below.
    if (!HAS_OTHER_TABLES) {
        return error_at(STACKWALK_UNSUPPORTED_UNWIND, pc);
    }
    code_scope scope = scope_of(image, function);
    if (function->unwind_kind == GCINFO_UNWIND_COMPACT) {
        return stackwalk_compact_rule(&scope, function, rule);
    }
    if (!is_arm64(scope.target)) {
        return stackwalk_windows_x64_rule(image->methods, function, pc, rule);
    }
    if (function->unwind_kind == GCINFO_UNWIND_PACKED) {
        stackwalk_packed_arm64_rule(scope.target, function->unwind_word, rule);
        return no_error();
    }
    return stackwalk_windows_arm64_rule(image->methods, function, pc, rule);
}

// A one-word rule stands if the prolog has built all of that frame before `pc`. A Mach-O linker
// gives neighbouring native functions one entry, so where such a function starts is unknown.
NOT_INLINE bool correct_for_prolog(const code_scope *scope, const gcinfo_function *function,
                                   uint64_t pc, stackwalk_rule *rule)
{
    enum {
        PACKED_KIND_BITS = 2,
        PACKED_FRAGMENT = 2, // a part of a function that has no prolog
    };
    if (function->unwind_kind == GCINFO_UNWIND_PACKED &&
        field_of(function->unwind_word, 0, PACKED_KIND_BITS) == PACKED_FRAGMENT) {
        return true;
    }
    if (!is_arm64(scope->target) ||
        (function->unwind_kind == GCINFO_UNWIND_COMPACT && !function->is_managed)) {
        return false;
    }
    stackwalk_rule partial;
    prolog_search search = stackwalk_arm64_prolog_rule(scope, function->start, pc, rule, &partial);
    if (search == PROLOG_RUNNING) {
        *rule = partial;
    }
    return search != PROLOG_UNREADABLE;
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
    gcinfo_error error;
    bool is_readable = true;
    if (has_dwarf(function)) {
        bool in_first_row;
        error = stackwalk_dwarf_rule(image->methods, function, pc, rule, &in_first_row);
        bool is_empty = !error.status && rule->cfa_offset == 0 && !(rule->saved | rule->lost);
        if (is_arm64(scope.target) && is_empty && (in_first_row || function->is_managed)) {
            is_readable = stackwalk_arm64_prolog_rule(&scope, function->start, pc, NULL, rule) ==
                          PROLOG_RUNNING;
        }
    } else {
        error = find_other_table_rule(image, function, pc, rule);
        if (!error.status && function->unwind_kind != GCINFO_UNWIND_WINDOWS) {
            is_readable = correct_for_prolog(&scope, function, pc, rule);
        }
    }
    return is_readable ? error : error_at(STACKWALK_UNSUPPORTED_UNWIND, pc);
}

NOT_INLINE gcinfo_error find_rule_at_call(const stackwalk_image *image,
                                          const gcinfo_function *function, uint64_t pc,
                                          stackwalk_rule *rule)
{
    if (!has_dwarf(function)) {
        return find_other_table_rule(image, function, pc, rule);
    }
    // After a native call that never returns, the next row may belong to another block. Managed
    // code has no such rows, and there `pc` may also be a fault just after the prolog.
    bool in_first_row;
    return stackwalk_dwarf_rule(image->methods, function, function->is_managed ? pc : pc - 1, rule,
                                &in_first_row);
}

gcinfo_error stackwalk_find_rule(const stackwalk_image *image, const gcinfo_function *function,
                                 uint64_t pc, bool is_interrupted, stackwalk_rule *rule)
{
    if (UNLIKELY(is_interrupted)) {
        return find_interrupted_rule(image, function, pc, rule);
    }
    bool is_usual = function->is_managed && has_dwarf(function) &&
                    find_usual_rule(image->methods, function, pc, rule);
    return LIKELY(is_usual) ? no_error() : find_rule_at_call(image, function, pc, rule);
}
