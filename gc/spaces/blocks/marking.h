// Marking in the blocks heap, as far as the tracer needs it inline.
#ifndef RIGEL_GC_BLOCK_MARKING_H
#define RIGEL_GC_BLOCK_MARKING_H

#include "zones.h"

enum {
    // One survivor ties a block to its size. Were the last blocks all spent at once, a few sizes
    // could keep them, half empty, from the others. So a budget takes only this part of them.
    RGC_SHARE_OF_LAST_ROOM = 3,
};

HOT_INLINE size_t rgc_space_tied_bytes(const rgc_space *space)
{
    return space->occupied_blocks * RGC_BLOCK_SIZE;
}

// An object outside the heap may lie in one of its zones, in an unused block. That has no
// reciprocal, so only its first mark is ever set here, and its `use` still gives the right answer.
HOT_INLINE rgc_marking rgc_mark_slot(rgc_block *block, size_t slot, bool shared)
{
    uint64_t *word = &block->bits->marked[slot / RGC_WORD_BITS];
    uint64_t marks = shared ? RGC_LOAD(word) : *word;
    if (marks & rgc_bit(slot)) {
        return RGC_ALREADY_MARKED;
    }
    if (!shared) {
        *word = marks | rgc_bit(slot);
    } else if (__atomic_fetch_or(word, rgc_bit(slot), __ATOMIC_RELAXED) & rgc_bit(slot)) {
        return RGC_ALREADY_MARKED;
    }
    return (rgc_marking)block->use;
}

HOT_INLINE rgc_marking rgc_space_mark(rgc_space *space, uintptr_t object, bool shared)
{
    rgc_block *block = rgc_block_of(space, object);
    return block != NULL ? rgc_mark_slot(block, rgc_slot_at(block, object), shared)
                         : RGC_ALREADY_MARKED;
}

HOT_INLINE bool rgc_space_is_marked(const rgc_space *space, uintptr_t object)
{
    const rgc_block *block = rgc_block_of(space, object);
    return block == NULL || block->use == RGC_BLOCK_UNUSED ||
           rgc_bit_is_set(block->bits->marked, rgc_slot_at(block, object));
}

// Objects without references have blocks of their own.
HOT_INLINE bool rgc_space_needs_scan(const rgc_object *object, uint32_t references_flag)
{
    (void)object, (void)references_flag;
    return true;
}

#endif
