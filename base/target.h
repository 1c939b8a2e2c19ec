// Facts about the CPU and the calling convention that an image was compiled for.
#ifndef RIGEL_BASE_TARGET_H
#define RIGEL_BASE_TARGET_H

#include <rigel/gcinfo_base.h>

// In a build for one CPU these two are constant, so the compiler drops the other CPU's code.
#ifdef GCINFO_ONLY_CPU

static inline bool cpu_compiled_in(uint32_t cpu)
{
    return cpu == GCINFO_ONLY_CPU;
}

static inline bool is_arm64(gcinfo_target target)
{
    (void)target;
    return cpu_compiled_in(GCINFO_ARM64);
}

#else

static inline bool cpu_compiled_in(uint32_t cpu)
{
    return cpu == GCINFO_X64 || cpu == GCINFO_ARM64;
}

static inline bool is_arm64(gcinfo_target target)
{
    return target.cpu == GCINFO_ARM64;
}

#endif

static inline bool target_is_known(gcinfo_target target)
{
    return cpu_compiled_in(target.cpu) &&
           (target.abi == GCINFO_SYSTEM_V || target.abi == GCINFO_WINDOWS) &&
           target.version >= GCINFO_NET8 && target.version <= GCINFO_NET11;
}

static inline uint32_t register_count(gcinfo_target target)
{
    return is_arm64(target) ? GCINFO_ARM64_REGISTERS : GCINFO_X64_REGISTERS;
}

static inline uint32_t stack_register(gcinfo_target target)
{
    return is_arm64(target) ? GCINFO_ARM64_SP : GCINFO_X64_RSP;
}

static inline uint32_t usual_frame_register(gcinfo_target target)
{
    return is_arm64(target) ? GCINFO_ARM64_FP : GCINFO_X64_RBP;
}

// The registers that keep a reference across a call, one bit each.
static inline uint32_t preserved_registers(gcinfo_target target)
{
    enum {
        X64_RBX_RBP_R12_TO_R15 = 0xf028,
        X64_RSI_RDI = 0x00c0,
        ARM64_X18_TO_X28 = 0x1ffc0000,
    };
    if (is_arm64(target)) {
        return ARM64_X18_TO_X28;
    }
    return X64_RBX_RBP_R12_TO_R15 | (target.abi == GCINFO_WINDOWS ? X64_RSI_RDI : 0);
}

#endif
