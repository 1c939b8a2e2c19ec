// Frame rules from Mach-O compact encodings.
#ifndef STACKWALK_UNWIND_COMPACT_H
#define STACKWALK_UNWIND_COMPACT_H

#include "../cpu/code.h"

#pragma GCC visibility push(hidden)

gcinfo_error stackwalk_compact_rule(const code_scope *scope, const gcinfo_function *function,
                                    stackwalk_rule *rule);

#pragma GCC visibility pop

#endif
