// The bit reader. Reads never fail: past the end they give zeros, which end every number and
// list. The decoder asks bits_error() once a part is read and before it trusts it.
#ifndef GCINFO_BLOB_BIT_READER_H
#define GCINFO_BLOB_BIT_READER_H

#include "../../../base/bits.h"
#include "../../../base/compiler.h"
#include "../../../base/errors.h"

typedef struct bit_reader {
    const uint8_t *data;
    uint64_t size;
    uint64_t position; // in bits
} bit_reader;

enum {
    // An 8-byte load, less the up to 7 bits that were already read of its first byte.
    BITS_PER_PEEK = 57,
    // Numbers are smaller than this, so they still fit 32 bits when scaled to bytes.
    NUMBER_LIMIT = 1 << 27,
    // A reader that has met damage keeps the status in the top bits of its position. That moves
    // it past the end, and costs the fast path nothing.
    BITS_STATUS_SHIFT = 56,
};

static inline bit_reader bits_open(const gcinfo_bytes *bytes)
{
    return (bit_reader){bytes->data, bytes->size, 0};
}

HOT_INLINE bit_reader bits_at(const bit_reader *bits, uint64_t position)
{
    return (bit_reader){bits->data, bits->size, position};
}

HOT_INLINE bool bits_failed(const bit_reader *bits)
{
    return UNLIKELY(bits->position > bits->size * 8);
}

// The first failure stands.
HOT_INLINE void bits_fail(bit_reader *bits, uint32_t status)
{
    if (!bits_failed(bits)) {
        bits->position |= (uint64_t)status << BITS_STATUS_SHIFT;
    }
}

HOT_INLINE gcinfo_error bits_error(const bit_reader *bits, const gcinfo_bytes *bytes)
{
    if (!bits_failed(bits)) {
        return no_error();
    }
    uint32_t status = (uint32_t)(bits->position >> BITS_STATUS_SHIFT);
    uint64_t offset = (bits->position & low_bits(BITS_STATUS_SHIFT)) / 8;
    return error_at(status ? status : GCINFO_TRUNCATED,
                    bytes->address + (offset < bits->size ? offset : bits->size));
}

RARELY_CALLED uint64_t load_last_bytes(const uint8_t *data, uint64_t size, uint64_t first)
{
    uint64_t word = 0;
    for (uint64_t index = size; index > first; index--) {
        word = word << 8 | data[index - 1];
    }
    return word;
}

HOT_INLINE bool has_whole_word(const bit_reader *bits)
{
    return bits->position / 8 + 8 <= bits->size;
}

// `is_inside` promises that no check is needed.
HOT_INLINE uint64_t bits_peek_if(const bit_reader *bits, bool is_inside)
{
    RIGEL_ASSERT(!is_inside || has_whole_word(bits));
    uint64_t first = bits->position / 8;
    uint64_t word = is_inside || LIKELY(has_whole_word(bits))
                        ? load_u64(bits->data + first)
                        : load_last_bytes(bits->data, bits->size, first);
    return word >> (bits->position % 8);
}

HOT_INLINE uint64_t bits_peek(const bit_reader *bits)
{
    return bits_peek_if(bits, false);
}

HOT_INLINE uint64_t bits_read(bit_reader *bits, uint32_t count)
{
    RIGEL_ASSERT(count <= BITS_PER_PEEK);
    uint64_t value = bits_peek(bits) & low_bits(count);
    bits->position += count;
    return value;
}

// Row `index` of a table of `width`-bit fields that starts at `table`.
HOT_INLINE uint64_t bits_field(const bit_reader *bits, uint64_t table, uint32_t index,
                               uint32_t width)
{
    bit_reader row = bits_at(bits, table + (uint64_t)index * width);
    return bits_read(&row, width);
}

// Whether `count` more items of at least `least_bits` each can follow. Checking this keeps the
// time spent on a damaged blob within that for its size.
HOT_INLINE bool bits_expect(bit_reader *bits, uint64_t count, uint32_t least_bits)
{
    if (UNLIKELY(bits->position + count * least_bits > bits->size * 8)) {
        bits_fail(bits, GCINFO_TRUNCATED);
        return false;
    }
    return true;
}

// A variable-length number is groups of `base` bits, each followed by a bit that says "more".
typedef struct number_groups {
    uint64_t value;
    uint32_t count;
} number_groups;

NOT_INLINE number_groups join_groups(uint64_t window, uint32_t base)
{
    number_groups groups = {0, 0};
    while ((groups.count + 1) * (base + 1) <= BITS_PER_PEEK) {
        groups.value |= (window & low_bits(base)) << (groups.count++ * base);
        if (!(window >> base & 1)) {
            return groups;
        }
        window >>= base + 1;
    }
    return (number_groups){NUMBER_LIMIT, groups.count};
}

HOT_INLINE int32_t read_long_number(bit_reader *bits, uint32_t base, bool is_signed)
{
    number_groups groups = join_groups(bits_peek(bits), base);
    int64_t number =
        is_signed ? sign_extend(groups.value, groups.count * base) : (int64_t)groups.value;
    bits->position += (uint64_t)groups.count * (base + 1);
    if (UNLIKELY(number >= NUMBER_LIMIT || number < -NUMBER_LIMIT)) {
        bits_fail(bits, GCINFO_BAD_NUMBER);
        return 0;
    }
    return (int32_t)number;
}

// --- Several fields from one peek
//
// Decoding is bound by its number of instructions, and a peek costs more than a field. So these
// read from `*window`, which holds the reader's next bits, and move both. The caller peeks again
// before it can have taken more than BITS_PER_PEEK. A number takes at most short_groups()
// groups of the window: a longer one renews it.

static inline uint32_t short_groups(uint32_t base)
{
    return base <= 2 ? 5 - base : 2;
}

static inline uint32_t short_bits(uint32_t base)
{
    return short_groups(base) * (base + 1);
}

HOT_INLINE uint32_t window_read(bit_reader *bits, uint64_t *window, uint32_t count)
{
    RIGEL_ASSERT(((*window ^ bits_peek(bits)) & low_bits(count)) == 0 || bits_failed(bits));
    uint32_t value = (uint32_t)(*window & low_bits(count));
    *window >>= count;
    bits->position += count;
    return value;
}

// Branching on each group beats branch-free decoding, as most numbers have one.
HOT_INLINE int32_t window_number(bit_reader *bits, uint64_t *window, uint32_t base, bool is_signed)
{
    uint32_t lower = 0;
    UNROLLED
    for (uint32_t group = 0; group < short_groups(base); group++) {
        uint32_t field = window_read(bits, window, base + 1);
        if (LIKELY(!(field >> base))) {
            uint32_t top = is_signed ? (uint32_t)sign_extend(field, base) : field;
            return (int32_t)(lower | top << group * base);
        }
        lower |= (field & (uint32_t)low_bits(base)) << group * base;
    }
    bits->position -= short_bits(base);
    int32_t number = read_long_number(bits, base, is_signed);
    *window = bits_peek(bits);
    return number;
}

HOT_INLINE uint32_t window_unsigned(bit_reader *bits, uint64_t *window, uint32_t base)
{
    return (uint32_t)window_number(bits, window, base, false);
}

// The same for a field whose numbers have two groups about as often as one, so that a branch
// between the two would be mispredicted.
HOT_INLINE uint32_t window_mixed(bit_reader *bits, uint64_t *window, uint32_t base)
{
    const uint32_t both_more = 1U << base | 1U << (2 * base + 1);
    uint32_t groups = (uint32_t)*window;
    if (UNLIKELY((~groups & both_more) == 0)) {
        return window_unsigned(bits, window, base);
    }
    uint32_t more = groups >> base & 1;
    uint32_t width = base + 1 + more * (base + 1);
    *window >>= width;
    bits->position += width;
    uint32_t upper = groups >> 1 & (uint32_t)low_bits(base) << base;
    return (groups & (uint32_t)low_bits(base)) | (upper & -more);
}

HOT_INLINE uint32_t bits_unsigned(bit_reader *bits, uint32_t base)
{
    uint64_t window = bits_peek(bits);
    return window_unsigned(bits, &window, base);
}

HOT_INLINE int32_t bits_signed(bit_reader *bits, uint32_t base)
{
    uint64_t window = bits_peek(bits);
    return window_number(bits, &window, base, true);
}

#endif
