// The shape of a body's frame, as the stack walker sees it.
#ifndef TOOL_FRAME_H
#define TOOL_FRAME_H

#include "program/method.h"

#include <rigel/stackwalk_rule.h>

// The rule at an address in a body: for a frame that returns there, or is interrupted there.
gcinfo_error find_frame_rule(const program *app, const gcinfo_function *body, uint64_t address,
                             bool is_interrupted, stackwalk_rule *rule);

// The rule once the prolog is done.
gcinfo_error find_body_rule(const program *app, const gcinfo_function *body, stackwalk_rule *rule);

// Its number in a rule.
uint32_t return_address_register(gcinfo_cpu cpu);
uint32_t stack_pointer_register(gcinfo_cpu cpu);
const char *rule_register_name(gcinfo_cpu cpu, uint32_t number);

#endif
