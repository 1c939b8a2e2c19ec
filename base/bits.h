// Arithmetic on bits, and loads that need no alignment.
#ifndef RIGEL_BASE_BITS_H
#define RIGEL_BASE_BITS_H

#include "assertion.h"

#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tables are read with plain loads");

static inline uint64_t low_bits(uint32_t count)
{
    RIGEL_ASSERT(count < 64);
    return ((uint64_t)1 << count) - 1;
}

typedef struct bit_field {
    uint8_t first;
    uint8_t width;
} bit_field;

static inline uint32_t field_of(uint32_t word, bit_field field)
{
    RIGEL_ASSERT(field.first + field.width <= 32);
    return word >> field.first & (uint32_t)low_bits(field.width);
}

static inline int64_t sign_extend(uint64_t value, uint32_t width)
{
    RIGEL_ASSERT(width > 0 && width <= 64);
    return (int64_t)(value << (64 - width)) >> (64 - width);
}

static inline int32_t signed_field_of(uint32_t word, bit_field field)
{
    return (int32_t)sign_extend(field_of(word, field), field.width);
}

static inline uint32_t smaller(uint32_t first, uint32_t second)
{
    return first < second ? first : second;
}

static inline uint32_t lowest_bit(uint64_t bits)
{
    RIGEL_ASSERT(bits != 0);
    return (uint32_t)__builtin_ctzll(bits);
}

// gcc's builtin would need libgcc on CPUs without the instruction.
static inline uint32_t count_bits(uint64_t bits)
{
#if defined(__clang__) || defined(__POPCNT__)
    return (uint32_t)__builtin_popcountll(bits);
#else
    bits -= (bits >> 1) & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333);
    bits = (bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f;
    return (uint32_t)((bits * 0x0101010101010101) >> 56);
#endif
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

#endif
