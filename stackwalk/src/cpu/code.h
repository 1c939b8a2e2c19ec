// Frame rules from the instructions themselves, for the places where unwind tables are wrong or
// missing: epilogs, arm64 prologs and leaf stubs.
#ifndef STACKWALK_CPU_CODE_H
#define STACKWALK_CPU_CODE_H

#include <rigel/stackwalk_rule.h>

#pragma GCC visibility push(hidden)

// The code that an instruction reader may follow.
typedef struct code_scope {
    gcinfo_target target;
    gcinfo_bytes bytes;
    const gcinfo_bytes *managed_code;
    const gcinfo_function *managed_body; // null in native code
    bool is_dispatch_stub;               // its calls return, and its indirect jumps leave it
} code_scope;

// `function` may be null, for code with no unwind record.
static inline code_scope scope_of(const stackwalk_image *image, const gcinfo_function *function)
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

#pragma GCC visibility pop

#endif
