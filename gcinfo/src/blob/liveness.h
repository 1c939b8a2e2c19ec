// The last part of a blob: which tracked slots are live at each safepoint and inside the ranges.
// A set of slots is read as a series of windows, so no method is too big for the stack.
#ifndef GCINFO_BLOB_LIVENESS_H
#define GCINFO_BLOB_LIVENESS_H

#include "places.h"
#include "slot_table.h"

enum {
    TRANSITION_BITS = 1 + CHUNK_OFFSET_BITS,
    MAX_POINTER_WIDTH = 32,
};

// --- Sets of slots, as plain bits or as run lengths

typedef struct slot_set {
    bit_reader bits;
    uint32_t slots_left;
    bool is_run_length;
    bool swaps_bases;
    bool run_is_live;
    uint32_t run_left;
} slot_set;

HOT_INLINE slot_set plain_set(bit_reader bits, uint32_t slot_count)
{
    return (slot_set){.bits = bits, .slots_left = slot_count};
}

HOT_INLINE uint32_t read_run_length(slot_set *set)
{
    if (set->run_is_live != set->swaps_bases) {
        return bits_unsigned(&set->bits, LIVE_RUN_BASE);
    }
    return bits_unsigned(&set->bits, DEAD_RUN_BASE);
}

// A set that starts with a bit saying how it is coded.
HOT_INLINE slot_set tagged_set(bit_reader bits, uint32_t slot_count)
{
    slot_set set = plain_set(bits, slot_count);
    set.is_run_length = bits_read(&set.bits, 1);
    if (set.is_run_length) {
        set.swaps_bases = bits_read(&set.bits, 1);
        set.run_left = read_run_length(&set); // the first run is dead, and may be empty
    }
    return set;
}

HOT_INLINE uint64_t expand_runs(slot_set *set, uint32_t count)
{
    uint64_t window = 0;
    for (uint32_t filled = 0; filled < count;) {
        if (set->run_left == 0) {
            set->run_is_live = !set->run_is_live;
            set->run_left = read_run_length(set) + 1;
        }
        uint32_t length = smaller(set->run_left, count - filled);
        window |= set->run_is_live ? low_bits(length) << filled : 0;
        filled += length;
        set->run_left -= length;
    }
    if (UNLIKELY(set->run_left > set->slots_left)) {
        bits_fail(&set->bits, GCINFO_BAD_LIVE_SET);
    }
    return window;
}

HOT_INLINE uint64_t next_set_window(slot_set *set)
{
    uint32_t count = smaller(set->slots_left, SLOT_WINDOW);
    set->slots_left -= count;
    return set->is_run_length ? expand_runs(set, count) : bits_read(&set->bits, count);
}

// Reads the set to its end, and returns the number of its members.
HOT_INLINE uint32_t skip_set(slot_set *set)
{
    uint32_t members = 0;
    while (set->slots_left > 0) {
        members += count_bits(next_set_window(set));
    }
    return members;
}

// --- Where the sets and chunks lie

typedef struct liveness_tables {
    uint32_t slot_count;
    uint32_t set_pointer_width;   // zero: the sets themselves stand in the table
    uint32_t chunk_pointer_width; // zero: nothing is ever live in a range
    uint32_t chunk_count;
    uint64_t set_table;
    uint64_t chunk_table;
    uint64_t pool; // what both kinds of pointer count from
} liveness_tables;

HOT_INLINE uint32_t read_pointer_width(bit_reader *bits, uint32_t bias)
{
    uint32_t width = bits_unsigned(bits, POINTER_WIDTH_BASE) + bias;
    if (UNLIKELY(width > MAX_POINTER_WIDTH)) {
        bits_fail(bits, GCINFO_BAD_NUMBER);
        return 0;
    }
    return width;
}

// Moves the reader past both tables.
HOT_INLINE liveness_tables open_liveness(bit_reader *bits, uint32_t safepoint_count,
                                         uint32_t joined_length, uint32_t slot_count)
{
    liveness_tables tables = {.slot_count = slot_count};
    if (slot_count > 0 && safepoint_count > 0) {
        tables.set_pointer_width = bits_read(bits, 1) ? read_pointer_width(bits, 1) : 0;
        tables.set_table = bits->position;
        uint32_t row_width = tables.set_pointer_width ? tables.set_pointer_width : slot_count;
        if (bits_expect(bits, safepoint_count, row_width)) {
            bits->position += (uint64_t)safepoint_count * row_width;
        }
    }
    if (slot_count > 0 && joined_length > 0) {
        tables.chunk_pointer_width = read_pointer_width(bits, 0);
        tables.chunk_table = bits->position;
        uint32_t chunk_count = (joined_length + CHUNK_LENGTH - 1) / CHUNK_LENGTH;
        tables.chunk_count = tables.chunk_pointer_width ? chunk_count : 0;
        bits->position += (uint64_t)tables.chunk_count * tables.chunk_pointer_width;
    }
    tables.pool = (bits->position + 7) & ~(uint64_t)7;
    return tables;
}

HOT_INLINE slot_set safepoint_set(const bit_reader *bits, const liveness_tables *tables,
                                  uint32_t index)
{
    if (tables->set_pointer_width == 0) {
        uint64_t row = tables->set_table + (uint64_t)index * tables->slot_count;
        return plain_set(bits_at(bits, row), tables->slot_count);
    }
    uint64_t pointer = bits_field(bits, tables->set_table, index, tables->set_pointer_width);
    return tagged_set(bits_at(bits, tables->pool + pointer), tables->slot_count);
}

// --- Chunks: liveness over CHUNK_LENGTH offsets of the joined ranges
//
// A chunk names the slots that are live anywhere in it, gives the state of each at its end, and
// then lists for each the offsets at which that state flips.

typedef struct chunk_states {
    uint64_t end_states; // a position
    bit_reader transitions;
    uint32_t offset;
    uint64_t transition_offsets; // a bit for the offset of each transition read so far
} chunk_states;

typedef struct chunk_reader {
    slot_set members;
    chunk_states states;
} chunk_reader;

// Where a chunk lies, or zero if nothing changes in it.
HOT_INLINE uint64_t chunk_position(const bit_reader *bits, const liveness_tables *tables,
                                   uint32_t chunk)
{
    RIGEL_ASSERT(chunk < tables->chunk_count);
    uint64_t pointer = bits_field(bits, tables->chunk_table, chunk, tables->chunk_pointer_width);
    return pointer ? tables->pool + pointer - 1 : 0;
}

// `bits` stands just past the chunk's members.
HOT_INLINE chunk_states open_states(const bit_reader *bits, uint32_t member_count, uint32_t offset)
{
    return (chunk_states){bits->position, bits_at(bits, bits->position + member_count), offset, 0};
}

// Prepares to read the slots that are live at `offset` within the chunk.
HOT_INLINE chunk_reader open_chunk(bit_reader bits, uint32_t slot_count, uint32_t offset)
{
    slot_set members = tagged_set(bits, slot_count);
    slot_set counted = members;
    uint32_t member_count = skip_set(&counted);
    return (chunk_reader){members, open_states(&counted.bits, member_count, offset)};
}

// For the next `count` members, a bit each: whether its state at the offset differs from that at
// the chunk's end. A zero bit ends a member's list, so counting zeros skips idle members at once.
HOT_INLINE uint64_t read_later_flips(chunk_states *chunk, uint32_t count)
{
    uint64_t flips = 0;
    uint32_t member = 0;
    uint64_t past_transitions = chunk->transitions.position; // but for the members' zero bits
    while (member < count) {
        chunk->transitions.position = past_transitions + member;
        // A set bit above the window shows how much of it is left.
        uint64_t window = (bits_peek(&chunk->transitions) & low_bits(BITS_PER_PEEK)) |
                          (uint64_t)1 << BITS_PER_PEEK;
        for (;;) {
            uint32_t ended = lowest_bit(window);
            member += ended;
            window >>= ended;
            if (member >= count || window >> TRANSITION_BITS == 0) {
                break;
            }
            uint32_t offset = (uint32_t)(window >> 1) % CHUNK_LENGTH;
            chunk->transition_offsets |= (uint64_t)1 << offset;
            flips ^= (uint64_t)(offset > chunk->offset) << member;
            window >>= TRANSITION_BITS;
            past_transitions += TRANSITION_BITS;
        }
    }
    chunk->transitions.position = past_transitions + count;
    return flips;
}

// Moves the nth bit of `states` to the nth set bit of `members`. Most chunks have under eight
// members, and always doing eight spares a mispredicted end of the loop.
HOT_INLINE uint64_t spread_over(uint64_t members, uint64_t states)
{
    enum {
        BITS_AT_ONCE = 8
    };
    uint64_t window = 0;
    do {
        UNROLLED
        for (uint32_t bit = 0; bit < BITS_AT_ONCE; bit++, states >>= 1, members &= members - 1) {
            window |= members & -members & -(states & 1);
        }
    } while (states);
    return window;
}

// Returns those of the next window's members that are live. The transitions come last, so they
// fail if any earlier part of the chunk does.
HOT_INLINE uint64_t live_members(chunk_states *chunk, uint64_t members, uint32_t count)
{
    RIGEL_ASSERT(count == count_bits(members) && count <= SLOT_WINDOW);
    bit_reader end_states = bits_at(&chunk->transitions, chunk->end_states);
    chunk->end_states += count;
    uint64_t states = bits_read(&end_states, count) ^ read_later_flips(chunk, count);
    return spread_over(members, states);
}

HOT_INLINE uint64_t next_chunk_window(chunk_reader *chunk)
{
    uint64_t members = next_set_window(&chunk->members);
    return members ? live_members(&chunk->states, members, count_bits(members)) : 0;
}

// The same for a chunk of a single window, whose members need not be read twice. Moves the reader
// from the chunk's start to its end.
HOT_INLINE uint64_t read_small_chunk(bit_reader *bits, uint32_t slot_count, uint32_t offset)
{
    slot_set set = tagged_set(*bits, slot_count);
    uint64_t members = next_set_window(&set);
    uint32_t count = count_bits(members);
    chunk_states states = open_states(&set.bits, count, offset);
    uint64_t window = live_members(&states, members, count);
    bits->position = states.transitions.position;
    return window;
}

#endif
