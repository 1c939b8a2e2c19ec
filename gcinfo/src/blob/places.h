// The second part of a blob: the safepoints and interruptible ranges at which liveness is known.
// All offsets here are in code units.
#ifndef GCINFO_BLOB_PLACES_H
#define GCINFO_BLOB_PLACES_H

#include "header.h"

#define NO_PLACE UINT32_MAX

typedef struct safepoint_table {
    uint64_t position;
    uint32_t count;
    uint32_t width;
} safepoint_table;

static inline uint32_t code_units(const gcinfo_header *header, gcinfo_target target)
{
    return header->code_length >> code_unit_shift(target);
}

// Moves the reader past the table.
HOT_INLINE safepoint_table open_safepoints(bit_reader *bits, const gcinfo_header *header,
                                           gcinfo_target target)
{
    uint32_t units = code_units(header, target);
    uint32_t ceiling_log2 = (uint32_t)(31 - __builtin_clz((2 * units - 1) | 1));
    safepoint_table table = {bits->position, header->safepoint_count, ceiling_log2};
    if (UNLIKELY(table.count > units)) {
        bits_fail(bits, GCINFO_BAD_SAFEPOINT);
    }
    bits->position += (uint64_t)table.count * table.width;
    return table;
}

HOT_INLINE uint32_t safepoint_at(const bit_reader *bits, const safepoint_table *table,
                                 uint32_t index)
{
    RIGEL_ASSERT(index < table->count);
    return (uint32_t)bits_field(bits, table->position, index, table->width);
}

// Returns the safepoint's index or NO_PLACE. The halving compiles to conditional moves. It follows
// the row's position beside its index, since a multiplication would delay each next load.
HOT_INLINE uint32_t search_safepoints(const bit_reader *bits, const safepoint_table *table,
                                      uint32_t offset, bool is_inside)
{
    uint64_t mask = low_bits(table->width);
    bit_reader row = bits_at(bits, table->position);
    uint32_t index = 0;
    for (uint32_t count = table->count; count > 1; count -= count / 2) {
        bit_reader middle = bits_at(bits, row.position + (uint64_t)(count / 2) * table->width);
        bool is_passed = (bits_peek_if(&middle, is_inside) & mask) <= offset;
        row.position = is_passed ? middle.position : row.position;
        index += count / 2 & -(uint32_t)is_passed;
    }
    return (bits_peek_if(&row, is_inside) & mask) == offset ? index : NO_PLACE;
}

// The reader stands past the table, so one check of it serves for all rows.
HOT_INLINE uint32_t find_safepoint(const bit_reader *bits, const safepoint_table *table,
                                   uint32_t offset)
{
    if (table->count == 0) {
        return NO_PLACE;
    }
    return LIKELY(has_whole_word(bits)) ? search_safepoints(bits, table, offset, true)
                                        : search_safepoints(bits, table, offset, false);
}

// Liveness inside ranges is recorded as if they were joined end to end.
typedef struct code_range {
    uint32_t start;
    uint32_t end;
    uint32_t joined_start;
} code_range;

static inline uint32_t joined_end(const code_range *range)
{
    return range->joined_start + (range->end - range->start);
}

// Replaces `*range`, which starts zeroed, with the next one. Returns false if it lies outside the
// method. The reader may have failed either way.
HOT_INLINE bool next_range(bit_reader *bits, uint32_t units, code_range *range)
{
    range->joined_start = joined_end(range);
    uint64_t window = bits_peek(bits);
    range->start = range->end + window_unsigned(bits, &window, RANGE_BASE);
    range->end = range->start + window_mixed(bits, &window, RANGE_BASE) + 1;
    if (UNLIKELY(range->end > units)) {
        bits_fail(bits, GCINFO_BAD_RANGE);
        return false;
    }
    return true;
}

typedef struct range_search {
    uint32_t joined_offset; // or NO_PLACE
    uint32_t joined_length;
} range_search;

// Moves the reader past all ranges.
HOT_INLINE range_search search_ranges(bit_reader *bits, const gcinfo_header *header,
                                      gcinfo_target target, uint32_t offset)
{
    if (header->range_count == 0 || !bits_expect(bits, header->range_count, 2 * (RANGE_BASE + 1))) {
        return (range_search){NO_PLACE, 0};
    }
    uint32_t units = code_units(header, target);
    uint32_t found = NO_PLACE;
    code_range range = {0, 0, 0};
    for (uint32_t left = header->range_count; left > 0 && next_range(bits, units, &range); left--) {
        uint32_t distance = offset - range.start;
        found = distance < range.end - range.start ? range.joined_start + distance : found;
    }
    return (range_search){found, joined_end(&range)};
}

#endif
