#include "program/frame.h"

gcinfo_error find_frame_rule(const program *app, const gcinfo_function *body, uint64_t address,
                             bool is_interrupted, stackwalk_rule *rule)
{
    stackwalk_image image = {.methods = &app->image};
    return stackwalk_find_rule(&image, body, address, is_interrupted, rule);
}

// ILC's tables describe no epilog, so the rule for a call at the very end is that of the body.
gcinfo_error find_body_rule(const program *app, const gcinfo_function *body, stackwalk_rule *rule)
{
    return find_frame_rule(app, body, body->start + body->size, false, rule);
}

uint32_t return_address_register(gcinfo_cpu cpu)
{
    return cpu == GCINFO_X64 ? STACKWALK_X64_RETURN_ADDRESS : GCINFO_ARM64_LR;
}

uint32_t stack_pointer_register(gcinfo_cpu cpu)
{
    return cpu == GCINFO_X64 ? GCINFO_X64_RSP : GCINFO_ARM64_SP;
}

const char *rule_register_name(gcinfo_cpu cpu, uint32_t number)
{
    if (cpu == GCINFO_X64 && number == STACKWALK_X64_RETURN_ADDRESS) {
        return "rip";
    }
    const char *name = gcinfo_register_name(cpu, number);
    return name ? name : "?";
}
