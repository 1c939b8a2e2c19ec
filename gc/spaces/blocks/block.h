// The blocks heap keeps objects in blocks: aligned pieces of RGC_BLOCK_SIZE bytes, each cut into
// slots of one size. Larger slots lie in a span of several blocks, which its first block describes;
// below, "block" also means such a span. The description lies apart from the memory.
//
// Each slot has two bits:
//
//   allocated  marked
//       0        0      free, or in a thread's buffer, whose objects are recorded when it ends
//       1        0      an object that is young, or that this collection has yet to reach
//       1        1      an object that is old, or that this collection has reached
//
// Marks are sticky: they stay set between collections, and only a full collection clears them. So
// they do not change while the program runs, and a thread finds the free slots of its buffer by
// reading them without the lock. Sweeping a block is copying its marks over its other bits.
#ifndef RIGEL_GC_BLOCK_H
#define RIGEL_GC_BLOCK_H

#include "../../common/processor.h"
#include "../facts.h"

enum {
    RGC_BLOCK_SHIFT = 15,
    RGC_BITMAP_WORDS = (RGC_BLOCK_SIZE / RGC_SMALLEST_SLOT + RGC_WORD_BITS - 1) / RGC_WORD_BITS,
    // Dividing by a reciprocal is exact while an offset times the slot's size is below 2 to this
    // power. Spans of several slots are below 2^20 bytes, and their slots below 2^19.
    RGC_RECIPROCAL_SHIFT = 40,
};
_Static_assert(1 << RGC_BLOCK_SHIFT == RGC_BLOCK_SIZE, "the two must agree");

// The values are what marking one of its objects returns.
typedef enum rgc_block_use {
    RGC_BLOCK_UNUSED = RGC_ALREADY_MARKED, // empty, or not the heap's memory at all
    RGC_BLOCK_LEAVES = RGC_MARKED_LEAF,
    RGC_BLOCK_REFERENCES = RGC_MARKED_TO_SCAN,
} rgc_block_use;

// What a block is doing while the world is stopped.
typedef enum rgc_block_role {
    RGC_BLOCK_AT_REST,
    RGC_BLOCK_HELD,       // a thread keeps a buffer in it through the collection
    RGC_BLOCK_ANCHORED,   // in a compaction: it has an object that must not move
    RGC_BLOCK_EVACUATING, // in a compaction: its objects are to leave
} rgc_block_role;

typedef struct rgc_bitmaps {
    uint64_t marked[RGC_BITMAP_WORDS];
    uint64_t allocated[RGC_BITMAP_WORDS];
} rgc_bitmaps;

// On 64-bit targets it fills one cache line, which marking threads only read.
typedef struct rgc_block {
    uintptr_t start;
    uint64_t reciprocal; // of slot_size; zero if there is one slot, or the block is unused
    rgc_bitmaps *bits;
    struct rgc_block *head; // in the later blocks of a span: the first
    struct rgc_block *next; // on its list of blocks with free slots
    size_t slot_size;
    uint32_t chunk_blocks; // in the first block of what the host gave: its length
    uint16_t slot_count;
    uint16_t survivors; // of the last collection
    uint16_t frontier;  // the slots before this have been claimed since the last sweep
    uint16_t list;      // where it belongs in rgc_space.with_room
    uint8_t use;        // an rgc_block_use
    uint8_t role;       // an rgc_block_role
    bool is_listed;
    bool is_zeroed; // from the frontier on
} rgc_block;

// How many whole slots fit in `size`.
HOT_INLINE size_t rgc_slots_in(const rgc_block *block, size_t size)
{
    return (size_t)(size * block->reciprocal >> RGC_RECIPROCAL_SHIFT);
}

HOT_INLINE size_t rgc_slot_at(const rgc_block *block, uintptr_t address)
{
    return rgc_slots_in(block, address - block->start);
}

HOT_INLINE uintptr_t rgc_slot_start(const rgc_block *block, size_t slot)
{
    return block->start + slot * block->slot_size;
}

HOT_INLINE uintptr_t rgc_slot_object(const rgc_block *block, size_t slot)
{
    return rgc_slot_start(block, slot) + RGC_HEADER_SIZE;
}

HOT_INLINE size_t rgc_span_blocks(const rgc_block *block)
{
    return (block->slot_size * block->slot_count + RGC_BLOCK_SIZE - 1) / RGC_BLOCK_SIZE;
}

HOT_INLINE bool rgc_bit_is_set(const uint64_t *bitmap, size_t slot)
{
    return (RGC_LOAD(&bitmap[slot / RGC_WORD_BITS]) & rgc_bit(slot)) != 0;
}

HOT_INLINE void rgc_set_bit(uint64_t *bitmap, size_t slot)
{
    bitmap[slot / RGC_WORD_BITS] |= rgc_bit(slot);
}

HOT_INLINE void rgc_clear_bit(uint64_t *bitmap, size_t slot)
{
    bitmap[slot / RGC_WORD_BITS] &= ~rgc_bit(slot);
}

// The first slot of the next word of a bitmap, or `end` if that comes sooner.
HOT_INLINE size_t rgc_end_of_word(size_t slot, size_t end)
{
    return rgc_min((slot | (RGC_WORD_BITS - 1)) + 1, end);
}

// The first slot from `slot` on whose mark is `is_marked`, or `end` if there is none before that.
HOT_INLINE size_t rgc_next_slot(const rgc_block *block, size_t slot, size_t end, bool is_marked)
{
    for (; slot < end; slot = rgc_end_of_word(slot, end)) {
        uint64_t word = RGC_LOAD(&block->bits->marked[slot / RGC_WORD_BITS]);
        uint64_t matches = (is_marked ? word : ~word) >> slot % RGC_WORD_BITS;
        if (matches != 0) {
            return rgc_min(slot + (size_t)__builtin_ctzll(matches), end);
        }
    }
    return end;
}

#endif
