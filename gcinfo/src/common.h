// Small things that every file of the library uses.
#ifndef GCINFO_COMMON_H
#define GCINFO_COMMON_H

#include <rigel/gcinfo_base.h>

// The readers are fast only when their state stays in registers, which takes inlining. A build
// for size shares one copy of each instead, and leaves out the short cuts for common cases.
#ifdef __OPTIMIZE_SIZE__
#define FAVOURS_SPEED 0
#define UNROLLED
#define HOT_INLINE static __attribute__((unused))
#else
#define FAVOURS_SPEED 1
#define UNROLLED _Pragma("GCC unroll 16")
#define HOT_INLINE static inline __attribute__((always_inline))
#endif

#define NOT_INLINE static __attribute__((noinline, unused))
#define RARELY_CALLED static __attribute__((noinline, cold, unused))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define STATUS_MESSAGE(name, message) message "\0"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tables are read with plain loads");

static inline gcinfo_error error_at(uint32_t status, uint64_t address)
{
    return (gcinfo_error){status, address};
}

static inline gcinfo_error no_error(void)
{
    return (gcinfo_error){GCINFO_OK, 0};
}

static inline bool cpu_compiled_in(uint32_t cpu)
{
#ifdef GCINFO_ONLY_CPU
    return cpu == GCINFO_ONLY_CPU;
#else
    return cpu == GCINFO_X64 || cpu == GCINFO_ARM64;
#endif
}

// Constant in a build for one CPU, so the other's code drops out.
static inline bool is_arm64(gcinfo_target target)
{
    return !cpu_compiled_in(GCINFO_X64) ||
           (cpu_compiled_in(GCINFO_ARM64) && target.cpu == GCINFO_ARM64);
}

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

// For a count below 64.
static inline uint64_t low_bits(uint32_t count)
{
    return ((uint64_t)1 << count) - 1;
}

static inline int64_t sign_extend(uint64_t value, uint32_t width)
{
    return (int64_t)(value << (64 - width)) >> (64 - width);
}

static inline uint32_t smaller(uint32_t first, uint32_t second)
{
    return first < second ? first : second;
}

static inline uint32_t lowest_bit(uint64_t bits)
{
    return (uint32_t)__builtin_ctzll(bits);
}

// The builtin would need libgcc on CPUs without the instruction.
static inline uint32_t count_bits(uint64_t bits)
{
    bits -= (bits >> 1) & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333);
    bits = (bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f;
    return (uint32_t)((bits * 0x0101010101010101) >> 56);
}

static inline uint32_t load_u32(const uint8_t *data)
{
    uint32_t value;
    __builtin_memcpy(&value, data, sizeof value);
    return value;
}

static inline uint64_t load_u64(const uint8_t *data)
{
    uint64_t value;
    __builtin_memcpy(&value, data, sizeof value);
    return value;
}

// In strings that lie end to end. Unlike a table of pointers, those need no relocation.
static inline const char *nth_string(const char *strings, uint32_t index)
{
    for (; index > 0; strings++) {
        index -= *strings == '\0';
    }
    return strings;
}

static inline bool bytes_contain(const gcinfo_bytes *bytes, uint64_t address)
{
    return address - bytes->address < bytes->size;
}

#endif
