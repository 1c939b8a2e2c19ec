// Sizes, and sets that are kept as the bits of words.
#ifndef RIGEL_GC_ARITHMETIC_H
#define RIGEL_GC_ARITHMETIC_H

#include "../../base/bits.h"
#include "../../base/compiler.h"

#include <stddef.h>
#include <stdint.h>

enum {
    RGC_WORD_BITS = 64
};

HOT_INLINE size_t rgc_min(size_t first, size_t second)
{
    return first < second ? first : second;
}

HOT_INLINE size_t rgc_max(size_t first, size_t second)
{
    return first > second ? first : second;
}

// How far `size` is above `bound`, or zero.
HOT_INLINE size_t rgc_excess(size_t size, size_t bound)
{
    return size > bound ? size - bound : 0;
}

HOT_INLINE size_t rgc_round_up(size_t size, size_t power_of_two)
{
    return (size + power_of_two - 1) & -power_of_two;
}

HOT_INLINE unsigned rgc_log2(uint64_t value)
{
    return RGC_WORD_BITS - 1 - (unsigned)__builtin_clzll(value);
}

// The bit that stands for `index`, within its word.
HOT_INLINE uint64_t rgc_bit(size_t index)
{
    return (uint64_t)1 << index % RGC_WORD_BITS;
}

// A word with its lowest `count` bits set, from 1 to all of them.
HOT_INLINE uint64_t rgc_low_bits(size_t count)
{
    return UINT64_MAX >> (RGC_WORD_BITS - count);
}

// Takes the lowest member out of a set that is not empty.
HOT_INLINE size_t rgc_take_lowest(uint64_t *set)
{
    size_t index = (size_t)__builtin_ctzll(*set);
    *set &= *set - 1;
    return index;
}

#endif
