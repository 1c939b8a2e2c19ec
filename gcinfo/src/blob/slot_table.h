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

// Some slots of one group. Unless they are kept, they are only checked and skipped.
typedef struct slot_run {
    uint32_t count;
    bool is_kept;
    packed_slot *out;
    packed_slot previous; // has flags at the group's start
} slot_run;

HOT_INLINE void keep_slot(slot_run *run, uint32_t offset, uint32_t tag)
{
    if (run->is_kept) {
        run->out->offset = offset;
        run->out++->tag = tag;
    }
}

HOT_INLINE void read_registers(bit_reader *bits, slot_run run, const slot_table *table)
{
    uint32_t number = run.previous.slot.reg;
    uint32_t all_numbers = 0;
    for (uint32_t flags = run.previous.slot.flags; flags && run.count > 0; run.count--) {
        uint64_t window = bits_peek(bits);
        all_numbers |= number = window_unsigned(bits, &window, REGISTER_BASE);
        flags = window_read(bits, &window, SLOT_FLAG_BITS);
        keep_slot(&run, 0, make_tag(GCINFO_SLOT_REGISTER, number) + (flags << TAG_FLAGS_SHIFT));
    }
    // One loop, with a test that seldom holds, has one mispredicted end where two loops have two.
    uint64_t window = bits_peek(bits);
    uint64_t window_start = bits->position;
    for (; run.count > 0; run.count--) {
        if (UNLIKELY(bits->position >
                     window_start + BITS_PER_PEEK - short_bits(REGISTER_DELTA_BASE))) {
            window = bits_peek(bits);
            window_start = bits->position;
        }
        all_numbers |= number += window_unsigned(bits, &window, REGISTER_DELTA_BASE) + 1;
        keep_slot(&run, 0, make_tag(GCINFO_SLOT_REGISTER, number));
    }
    if (UNLIKELY(all_numbers >= table->register_limit)) { // a power of two
        bits_fail(bits, GCINFO_BAD_SLOT);
    }
}

// How many of the window's first slots are short deltas of this kind. Most are, and large frames
// have hundreds, so they are recognised a whole window at a time.
HOT_INLINE uint32_t count_short_deltas(uint64_t window, uint32_t kind)
{
    const uint64_t all = low_bits(SHORT_DELTAS_PER_PEEK * SHORT_DELTA_BITS);
    const uint64_t first_bits = all / low_bits(SHORT_DELTA_BITS);
    const uint64_t delta_bits = first_bits * low_bits(STACK_SLOT_DELTA_BASE) << SLOT_KIND_BITS;
    return lowest_bit(((window ^ first_bits * kind) & ~delta_bits) | ~all) / SHORT_DELTA_BITS;
}

HOT_INLINE uint32_t read_stack_tag(bit_reader *bits, uint64_t *window, const slot_table *table)
{
    uint32_t tag = table->stack_tags[window_read(bits, window, SLOT_KIND_BITS)];
    if (UNLIKELY(tag == TAG_IMPOSSIBLE)) {
        bits_fail(bits, GCINFO_BAD_SLOT);
    }
    return tag;
}

HOT_INLINE void read_stack_slots(bit_reader *bits, slot_run run, const slot_table *table,
                                 uint32_t group_flags)
{
    uint32_t offset = run.previous.offset;
    uint32_t tag = run.previous.tag;
    uint32_t group_tag = group_flags << TAG_FLAGS_SHIFT;
    for (; tag & TAG_STORED_FLAGS && run.count > 0; run.count--) {
        uint64_t window = bits_peek(bits);
        tag = read_stack_tag(bits, &window, table) | group_tag;
        offset = (uint32_t)window_number(bits, &window, STACK_SLOT_BASE, true) * STACK_UNIT;
        tag |= window_read(bits, &window, SLOT_FLAG_BITS) << TAG_FLAGS_SHIFT;
        keep_slot(&run, offset, tag);
    }
    while (run.count > 0) {
        uint64_t window = bits_peek(bits);
        uint32_t kind = tag & low_bits(SLOT_KIND_BITS);
        uint32_t count = smaller(run.count, count_short_deltas(window, kind));
        if (UNLIKELY(count == 0)) {
            tag = read_stack_tag(bits, &window, table) | group_tag;
            offset += window_unsigned(bits, &window, STACK_SLOT_DELTA_BASE) * STACK_UNIT;
            keep_slot(&run, offset, tag);
            run.count--;
            continue;
        }
        bits->position += (uint64_t)count * SHORT_DELTA_BITS;
        for (run.count -= count; run.is_kept && count > 0; count--, window >>= SHORT_DELTA_BITS) {
            offset +=
                (uint32_t)(window >> SLOT_KIND_BITS & low_bits(STACK_SLOT_DELTA_BASE)) * STACK_UNIT;
            keep_slot(&run, offset, tag);
        }
    }
}

// A whole group, from slot `first` up to `end`.
HOT_INLINE slot_run whole_group(slot_table *table, uint32_t first, uint32_t end, bool is_kept)
{
    RIGEL_ASSERT(first <= end && (!is_kept || end <= SLOT_BATCH));
    return (slot_run){
        end - first, is_kept, &table->batch[is_kept ? first : 0], {.tag = TAG_STORED_FLAGS}};
}

HOT_INLINE uint64_t read_all_slots(slot_table *table, bool is_kept)
{
    bit_reader bits = table->rest;
    const slot_counts *counts = &table->counts;
    read_registers(&bits, whole_group(table, 0, counts->registers, is_kept), table);
    read_stack_slots(&bits, whole_group(table, counts->registers, counts->tracked, is_kept), table,
                     0);
    read_stack_slots(&bits, whole_group(table, counts->tracked, counts->all, is_kept), table,
                     GCINFO_SLOT_UNTRACKED);
    return bits.position;
}

// Both return the position of the table's end. As functions, they have the registers to themselves.
NOT_INLINE uint64_t read_small_table(slot_table *table)
{
    table->batch_end = SLOT_BATCH;
    return read_all_slots(table, true);
}

NOT_INLINE uint64_t skip_large_table(slot_table *table)
{
    table->batch_end = 0;
    return read_all_slots(table, false);
}

// The part of a group that falls in the current batch. `last` ended the batch before.
HOT_INLINE slot_run group_in_batch(slot_table *table, uint32_t first, uint32_t end,
                                   packed_slot last)
{
    uint32_t start = table->batch_end - SLOT_BATCH;
    uint32_t from = first > start ? smaller(first - start, SLOT_BATCH) : 0;
    uint32_t to = end > start ? smaller(end - start, SLOT_BATCH) : 0;
    slot_run run = whole_group(table, from, to, true);
    run.previous = first < start ? last : run.previous;
    return run;
}

NOT_INLINE void read_next_batch(slot_table *table)
{
    bit_reader bits = table->rest;
    const slot_counts *counts = &table->counts;
    packed_slot last = table->batch_end ? table->batch[SLOT_BATCH - 1] : (packed_slot){.tag = 0};
    table->batch_end += SLOT_BATCH;
    read_registers(&bits, group_in_batch(table, 0, counts->registers, last), table);
    read_stack_slots(&bits, group_in_batch(table, counts->registers, counts->tracked, last), table,
                     0);
    read_stack_slots(&bits, group_in_batch(table, counts->tracked, counts->all, last), table,
                     GCINFO_SLOT_UNTRACKED);
    table->rest.position = bits.position;
}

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
    bits->position = is_small ? read_small_table(table) : skip_large_table(table);
}

// The slots from `index` to the end of its window. Indexes must not fall from one call to the next.
HOT_INLINE const packed_slot *slots_from(slot_table *table, uint32_t index)
{
    RIGEL_ASSERT(index < table->counts.all && index + SLOT_BATCH >= table->batch_end);
    while (UNLIKELY(index >= table->batch_end)) {
        read_next_batch(table);
    }
    return &table->batch[index + SLOT_BATCH - table->batch_end];
}

#endif
