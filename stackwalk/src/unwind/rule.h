// What the walker asks of rule.c, besides the public stackwalk_find_rule.
#ifndef STACKWALK_UNWIND_RULE_H
#define STACKWALK_UNWIND_RULE_H

#include <rigel/stackwalk_rule.h>

#pragma GCC visibility push(hidden)

// The rule at an interrupted instruction of native code that has no unwind record.
bool stackwalk_bare_code_rule(const stackwalk_image *image, uint64_t pc, bool is_dispatch_stub,
                              stackwalk_rule *rule);

#pragma GCC visibility pop

#endif
