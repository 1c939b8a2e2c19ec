// The third part of a blob: the slot table.
//
// Its length is known only once it is decoded, and the live sets come after it. So it is decoded
// into a batch on the stack; a table too long for one batch is decoded a second time as it is used.
#ifndef GCINFO_SLOT_TABLE_H
#define GCINFO_SLOT_TABLE_H

#include "header.h"

// A slot in 32 bits: its kind, its flags, then its register number or signed offset in units.
typedef uint32_t packed_slot;

enum {
    PACKED_FLAGS_SHIFT = SLOT_KIND_BITS,
    PACKED_VALUE_SHIFT = SLOT_KIND_BITS + SLOT_FLAG_BITS,
    PACKED_KIND_MASK = (1 << SLOT_KIND_BITS) - 1,
    PACKED_FLAGS_MASK = ((1 << SLOT_FLAG_BITS) - 1) << PACKED_FLAGS_SHIFT,
    // A slot is stored as a delta when the previous one has no flags. The first of a group is not.
    GROUP_START = PACKED_FLAGS_MASK,
    SLOT_BATCH = 128,
    LEAST_SLOT_BITS = REGISTER_DELTA_BASE + 1,
};

typedef struct slot_counts {
    uint32_t registers;
    uint32_t tracked; // registers included
    uint32_t all;
} slot_counts;

typedef struct slot_table {
    slot_counts counts;
    uint32_t batch_start;
    uint32_t batch_end;
    packed_slot previous;
    bit_reader rest; // stands at slot `batch_end`
    packed_slot batch[SLOT_BATCH];
} slot_table;

HOT_INLINE slot_counts read_slot_counts(bit_reader *bits, gcinfo_target target)
{
    slot_counts counts = {0, 0, 0};
    if (bits_read(bits, 1)) {
        counts.registers = bits_unsigned(bits, register_count_base(target));
    }
    counts.tracked = counts.all = counts.registers;
    if (bits_read(bits, 1)) {
        counts.tracked += bits_unsigned(bits, STACK_SLOT_COUNT_BASE);
        counts.all = counts.tracked + bits_unsigned(bits, UNTRACKED_COUNT_BASE);
    }
    return bits_expect(bits, counts.all, LEAST_SLOT_BITS) ? counts : (slot_counts){0, 0, 0};
}

HOT_INLINE packed_slot read_whole_slot(bit_reader *bits, uint64_t window, uint32_t base,
                                       bool is_signed)
{
    uint32_t value = (uint32_t)bits_number(bits, window, base, is_signed);
    uint32_t flags = (uint32_t)bits_read(bits, SLOT_FLAG_BITS);
    return value << PACKED_VALUE_SHIFT | flags << PACKED_FLAGS_SHIFT;
}

HOT_INLINE packed_slot read_register_slot(bit_reader *bits, packed_slot previous)
{
    if (previous & PACKED_FLAGS_MASK) {
        return read_whole_slot(bits, bits_peek(bits), REGISTER_BASE, false) | GCINFO_SLOT_REGISTER;
    }
    return previous + ((bits_unsigned(bits, REGISTER_DELTA_BASE) + 1) << PACKED_VALUE_SHIFT);
}

HOT_INLINE packed_slot read_stack_slot(bit_reader *bits, packed_slot previous)
{
    uint64_t window = bits_peek(bits);
    uint32_t kind = window & PACKED_KIND_MASK;
    if (UNLIKELY(kind == GCINFO_SLOT_REGISTER)) {
        bits_fail(bits, GCINFO_BAD_SLOT);
    }
    bits->position += SLOT_KIND_BITS;
    window >>= SLOT_KIND_BITS;
    if (previous & PACKED_FLAGS_MASK) {
        return read_whole_slot(bits, window, STACK_SLOT_BASE, true) | kind;
    }
    uint32_t delta = (uint32_t)bits_number(bits, window, STACK_SLOT_DELTA_BASE, false);
    return ((previous & ~(uint32_t)PACKED_KIND_MASK) + (delta << PACKED_VALUE_SHIFT)) | kind;
}

static inline uint32_t smaller(uint32_t first, uint32_t second)
{
    return first < second ? first : second;
}

static __attribute__((unused)) void read_slot_batch(slot_table *table)
{
    bit_reader bits = table->rest;
    slot_counts counts = table->counts;
    packed_slot slot = table->previous;
    packed_slot *out = table->batch;
    uint32_t index = table->batch_end;
    uint32_t end = smaller(index + SLOT_BATCH, counts.all);
    table->batch_start = index;
    table->batch_end = end;

    for (uint32_t registers_end = smaller(end, counts.registers); index < registers_end; index++) {
        *out++ = slot = read_register_slot(&bits, slot);
    }
    for (; index < end; index++) {
        bool starts_group = (index == counts.registers) | (index == counts.tracked);
        *out++ = slot = read_stack_slot(&bits, starts_group ? GROUP_START : slot);
    }
    table->previous = slot;
    table->rest.position = bits.position;
}

static inline void rewind_slot_table(slot_table *table, const bit_reader *first_slot)
{
    table->batch_start = table->batch_end = 0;
    table->previous = GROUP_START;
    table->rest = *first_slot;
}

// Moves the reader past the table.
HOT_INLINE void open_slot_table(bit_reader *bits, gcinfo_target target, slot_table *table)
{
    table->counts = read_slot_counts(bits, target);
    rewind_slot_table(table, bits);
    do {
        read_slot_batch(table);
    } while (UNLIKELY(table->batch_end < table->counts.all));
    uint64_t end = table->rest.position;
    if (UNLIKELY(table->batch_start > 0)) {
        rewind_slot_table(table, bits);
    }
    bits->position = end;
}

// Indexes must not fall from one call to the next.
HOT_INLINE packed_slot slot_at(slot_table *table, uint32_t index)
{
    while (UNLIKELY(index >= table->batch_end)) {
        read_slot_batch(table);
    }
    return table->batch[index - table->batch_start];
}

// The base register of each kind of stack slot, a byte each.
static inline uint32_t slot_bases(const gcinfo_header *header, gcinfo_target target)
{
    return (uint32_t)GCINFO_NO_REGISTER << 8 * GCINFO_SLOT_CALLER_SP |
           stack_register(target) << 8 * GCINFO_SLOT_SP |
           (uint32_t)header->frame_register << 8 * GCINFO_SLOT_FRAME;
}

// Returns false if the slot names a register that the CPU lacks, or a frame register that the
// method lacks. Registers and stack slots alternate unpredictably, so this does not branch.
HOT_INLINE bool unpack_slot(packed_slot packed, uint32_t bases, gcinfo_target target,
                            gcinfo_slot *slot)
{
    uint32_t kind = packed & PACKED_KIND_MASK;
    uint32_t value = (uint32_t)((int32_t)packed >> PACKED_VALUE_SHIFT);
    uint32_t register_mask = -(uint32_t)(kind == GCINFO_SLOT_REGISTER);
    uint32_t number = (value & register_mask) | (bases >> 8 * kind & UINT8_MAX);
    *slot = (gcinfo_slot){
        .offset = (int32_t)((value & ~register_mask) * STACK_UNIT),
        .kind = (uint8_t)kind,
        .reg = (uint8_t)number,
        .flags = (uint16_t)((packed & PACKED_FLAGS_MASK) >> PACKED_FLAGS_SHIFT),
    };
    return LIKELY(number < register_count(target)) || kind == GCINFO_SLOT_CALLER_SP;
}

#endif
