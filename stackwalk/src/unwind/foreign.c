// Windows' unwind codes describe each instruction of a prolog. Its packed records and Mach-O's
// compact encodings are one word, which describes only the finished frame.
#include "foreign.h"

#include "../../../base/tables/xdata.h"
#include "../../../base/target.h"
#include "compact.h"
#include "windows.h"

#ifndef STACKWALK_ONLY_DWARF

static gcinfo_error read_foreign_table(const gcinfo_image *methods, const code_scope *scope,
                                       const gcinfo_function *function, uint64_t pc,
                                       stackwalk_rule *rule)
{
    if (function->unwind_kind == GCINFO_UNWIND_COMPACT) {
        return stackwalk_compact_rule(scope, function, rule);
    }
    if (!is_arm64(scope->target)) {
        return stackwalk_windows_x64_rule(methods, function, pc, rule);
    }
    if (function->unwind_kind == GCINFO_UNWIND_PACKED) {
        stackwalk_packed_arm64_rule(scope->target, function->unwind_word, rule);
        return no_error();
    }
    return stackwalk_windows_arm64_rule(methods, function, pc, rule);
}

// A one-word rule stands if the prolog has built all of that frame before `pc`. A Mach-O linker
// gives neighbouring native functions one entry, so where such a function starts is unknown.
NOT_INLINE bool correct_for_prolog(const code_scope *scope, const gcinfo_function *function,
                                   uint64_t pc, stackwalk_rule *rule)
{
    if (function->unwind_kind == GCINFO_UNWIND_PACKED &&
        field_of(function->unwind_word, PACKED_KIND) == PACKED_FRAGMENT) {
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

gcinfo_error stackwalk_foreign_rule(const stackwalk_image *image, const gcinfo_function *function,
                                    uint64_t pc, bool is_interrupted, stackwalk_rule *rule)
{
    code_scope scope = scope_of(image, function);
    gcinfo_error error = read_foreign_table(image->methods, &scope, function, pc, rule);
    if (error.status || !is_interrupted || function->unwind_kind == GCINFO_UNWIND_WINDOWS) {
        return error;
    }
    return correct_for_prolog(&scope, function, pc, rule)
               ? no_error()
               : error_at(STACKWALK_UNSUPPORTED_UNWIND, pc);
}

#endif
