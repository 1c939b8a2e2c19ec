// Chooses between a function's unwind table and its instructions.
//
// ILC's tables describe prologs only, and on arm64 only their result; so do clang 14's on arm64.
// They are right at every call and wherever GCInfo is valid, but not in between.
#include "unwind.h"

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

__attribute__((noinline)) static gcinfo_error find_interrupted_rule(const stackwalk_image *image,
                                                                    const gcinfo_function *function,
                                                                    uint64_t pc,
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
    bool in_first_row;
    gcinfo_error error = stackwalk_dwarf_rule(image->methods, function, pc, rule, &in_first_row);
    bool may_be_in_prolog = is_arm64(scope.target) && in_first_row && rule->cfa_offset == 0 &&
                            !(rule->saved | rule->lost);
    if (!error.status && may_be_in_prolog &&
        !stackwalk_arm64_prolog_rule(&scope, function->start, pc, rule)) {
        return error_at(STACKWALK_UNSUPPORTED_UNWIND, pc);
    }
    return error;
}

gcinfo_error stackwalk_find_rule(const stackwalk_image *image, const gcinfo_function *function,
                                 uint64_t pc, bool is_interrupted, stackwalk_rule *rule)
{
    if (UNLIKELY(is_interrupted)) {
        return find_interrupted_rule(image, function, pc, rule);
    }
    // After a native call that never returns, the next row may belong to another block. Managed
    // code has no such rows, and there `pc` may also be a fault just after the prolog.
    bool in_first_row;
    return stackwalk_dwarf_rule(image->methods, function, function->is_managed ? pc : pc - 1, rule,
                                &in_first_row);
}
