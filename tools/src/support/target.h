// Targets as people write them, such as net10-linux-x64.
#ifndef TOOL_TARGET_H
#define TOOL_TARGET_H

#include <rigel/gcinfo_base.h>

enum {
    FIRST_RELEASE = 8,
    LAST_RELEASE = 11,
};

static inline int release_of(gcinfo_target target)
{
    return FIRST_RELEASE + target.version - GCINFO_NET8;
}

const char *cpu_name(uint32_t cpu);
const char *abi_name(uint32_t abi);

// Sets the fields that the text names. Returns false if one of its words means nothing.
bool parse_target(const char *text, gcinfo_target *target);

#endif
