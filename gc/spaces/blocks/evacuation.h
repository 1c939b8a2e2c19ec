// Moving objects within their size class, from the sparsest blocks into the holes of the densest.
// That needs no spare memory. It follows a sweep, so at first every object has both of its bits.
// Until rgc_end_evacuation the bits then mean:
//
//   allocated  marked
//       1        1      an object
//       0        1      an object that is anchored, and so stays where it is
//       1        0      a slot that an object has left; its first word says where that went
//
// The last is how a dead object looks, so another sweep frees, and poisons, what was left behind.
#ifndef RIGEL_GC_EVACUATION_H
#define RIGEL_GC_EVACUATION_H

#include "zones.h"

#pragma GCC visibility push(hidden)

// Keeps the object whose slot holds `address` in its place. Any other address does nothing.
void rgc_anchor(rgc_space *space, uintptr_t address);

// Empties as many blocks as can be, unless that would free less than `least_gain` bytes. Returns
// the bytes that it moved.
size_t rgc_evacuate_sparse_blocks(rgc_space *space, size_t least_gain);

// For stress mode: moves every object that may move to a new block, as far as memory allows.
size_t rgc_evacuate_all_blocks(rgc_space *space);

// An rgc_place_visitor that makes a place lead to where its object is now.
HOT_INLINE void rgc_forward_place(void *space, rgc_reference *place)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a place lies inside an object
    uintptr_t object = (uintptr_t)*place;
    const rgc_block *block = object != 0 ? rgc_block_of(space, object) : NULL;
    if (block != NULL && block->role == RGC_BLOCK_EVACUATING &&
        !rgc_bit_is_set(block->bits->marked, rgc_slot_at(block, object))) {
        *place = *(rgc_reference *)object;
    }
}

// Does that for every field of every object.
void rgc_forward_fields(rgc_space *space);

// Gives the bits their usual meaning again. A full sweep must follow.
void rgc_end_evacuation(rgc_space *space);

#pragma GCC visibility pop

#endif
