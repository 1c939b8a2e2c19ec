// The registers that unwinding follows. A set of them has a bit for each.
#ifndef STACKWALK_CPU_REGISTERS_H
#define STACKWALK_CPU_REGISTERS_H

#include "../../../base/assertion.h"
#include "../../../base/target.h"

#include <rigel/stackwalk_rule.h>

enum {
    STACK_WORD = 8,
    ARM64_INSTRUCTION = 4,
};

static inline uint32_t register_bit(uint32_t number)
{
    RIGEL_ASSERT(number < STACKWALK_REGISTERS);
    return (uint32_t)1 << number;
}

static inline uint32_t return_register(gcinfo_target target)
{
    return is_arm64(target) ? GCINFO_ARM64_LR : STACKWALK_X64_RETURN_ADDRESS;
}

// The registers that a callee gives back unchanged. GCInfo's set differs on arm64, where it has the
// platform register and lacks the frame pointer.
static inline uint32_t callee_saved_registers(gcinfo_target target)
{
    enum {
        ARM64_X19_TO_X29 = 0x3ff80000
    };
    return is_arm64(target) ? ARM64_X19_TO_X29 : preserved_registers(target);
}

#endif
