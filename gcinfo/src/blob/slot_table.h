// The third part of a blob: the slot table.
//
// Its length is known only once it is decoded, and the live sets come after it. So it is decoded
// into a batch on the stack; a table too long for one batch is skipped, then decoded as it is used.
//
// Registers, tracked stack slots and untracked ones form three groups. In each, slots are stored
// whole up to the first that has no flags, and from there on as deltas.
#ifndef GCINFO_BLOB_SLOT_TABLE_H
#define GCINFO_BLOB_SLOT_TABLE_H

#include "header.h"

enum {
    // Sets of slots are read this many at a time: the whole bytes that one peek is sure to give.
    SLOT_WINDOW = BITS_PER_PEEK / 8 * 8,
    SLOT_BATCH = SLOT_WINDOW,
    LEAST_SLOT_BITS = REGISTER_DELTA_BASE + 1,
    SHORT_DELTA_BITS = SLOT_KIND_BITS + STACK_SLOT_DELTA_BASE + 1,
    SHORT_DELTAS_PER_PEEK = BITS_PER_PEEK / SHORT_DELTA_BITS,
};

// A gcinfo_slot as two numbers, which take fewer instructions to make than its four fields.
typedef union packed_slot {
    gcinfo_slot slot;
    struct {
        uint32_t offset;
        uint32_t tag;
    };
} packed_slot;

enum {
    TAG_REGISTER_SHIFT = 8,
    TAG_FLAGS_SHIFT = 16,
    TAG_STORED_FLAGS = (GCINFO_SLOT_INTERIOR | GCINFO_SLOT_PINNED) << TAG_FLAGS_SHIFT,
    TAG_IMPOSSIBLE = 1 << 30,
};

static inline uint32_t make_tag(uint32_t kind, uint32_t number)
{
    return kind + (number << TAG_REGISTER_SHIFT);
}

typedef struct slot_counts {
    uint32_t registers;
    uint32_t tracked; // registers included
    uint32_t all;
} slot_counts;

typedef struct slot_table {
    slot_counts counts;
    uint32_t register_limit;
    uint32_t stack_tags[1 << SLOT_KIND_BITS]; // for each stored kind
    uint32_t batch_end;
    bit_reader rest; // in a large table, stands at slot `batch_end`
    packed_slot batch[SLOT_BATCH];
} slot_table;

HOT_INLINE slot_counts read_slot_counts(bit_reader *bits, gcinfo_target target)
{
    slot_counts counts = {0, 0, 0};
    uint64_t window = bits_peek(bits);
    if (window_read(bits, &window, 1)) {
        counts.registers = read_count(bits, &window, target);
    }
    counts.tracked = counts.all = counts.registers;
    if (window_read(bits, &window, 1)) {
        counts.tracked += window_unsigned(bits, &window, STACK_SLOT_COUNT_BASE);
        counts.all = counts.tracked + window_unsigned(bits, &window, UNTRACKED_COUNT_BASE);
    }
    return bits_expect(bits, counts.all, LEAST_SLOT_BITS) ? counts : (slot_counts){0, 0, 0};
}

#pragma GCC visibility push(hidden)

// Decodes a table that fits one batch, and returns the position of its end.
uint64_t gcinfo_read_small_table(slot_table *table);

// Only checks a larger one, and returns the same.
uint64_t gcinfo_skip_large_table(slot_table *table);

// Decodes the next batch of a large table, in place of the one before.
void gcinfo_read_next_batch(slot_table *table);

#pragma GCC visibility pop

HOT_INLINE void set_stack_tags(slot_table *table, const gcinfo_header *header, gcinfo_target target)
{
    bool has_frame = header->frame_register != GCINFO_NO_REGISTER;
    uint32_t *tags = table->stack_tags;
    tags[GCINFO_SLOT_CALLER_SP] = make_tag(GCINFO_SLOT_CALLER_SP, GCINFO_NO_REGISTER);
    tags[GCINFO_SLOT_SP] = make_tag(GCINFO_SLOT_SP, stack_register(target));
    tags[GCINFO_SLOT_FRAME] =
        has_frame ? make_tag(GCINFO_SLOT_FRAME, header->frame_register) : TAG_IMPOSSIBLE;
    tags[GCINFO_SLOT_REGISTER] = TAG_IMPOSSIBLE;
}

// Moves the reader past the table. It fails if any slot names a register that the CPU lacks, or a
// frame register that the method lacks.
HOT_INLINE void open_slot_table(bit_reader *bits, const gcinfo_header *header, gcinfo_target target,
                                slot_table *table)
{
    table->counts = read_slot_counts(bits, target);
    table->register_limit = register_count(target);
    set_stack_tags(table, header, target);
    table->rest = *bits;
    bool is_small = LIKELY(table->counts.all <= SLOT_BATCH);
    bits->position = is_small ? gcinfo_read_small_table(table) : gcinfo_skip_large_table(table);
}

// The slots from `index` to the end of its window. Indexes must not fall from one call to the next.
HOT_INLINE const packed_slot *slots_from(slot_table *table, uint32_t index)
{
    RIGEL_ASSERT(index < table->counts.all && index + SLOT_BATCH >= table->batch_end);
    while (UNLIKELY(index >= table->batch_end)) {
        gcinfo_read_next_batch(table);
    }
    return &table->batch[index + SLOT_BATCH - table->batch_end];
}

#endif
