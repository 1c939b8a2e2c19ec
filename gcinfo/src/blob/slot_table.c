// Decodes the slots of a table. A slot that is stored whole is a register's number or a stack
// slot's kind and offset, and then its flags. A delta is the distance from the slot before.
#include "slot_table.h"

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
    // The window is renewed inside this loop, not by an outer one, as the end of each loop is
    // a mispredicted branch.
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

uint64_t gcinfo_read_small_table(slot_table *table)
{
    table->batch_end = SLOT_BATCH;
    return read_all_slots(table, true);
}

uint64_t gcinfo_skip_large_table(slot_table *table)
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

void gcinfo_read_next_batch(slot_table *table)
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
