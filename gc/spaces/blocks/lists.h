// The lists of blocks that have free slots.
#ifndef RIGEL_GC_LISTS_H
#define RIGEL_GC_LISTS_H

#include "zones.h"

HOT_INLINE void rgc_list_block(rgc_space *space, rgc_block *block)
{
    RIGEL_ASSERT(!block->is_listed && block->frontier < block->slot_count);
    block->is_listed = true;
    block->next = space->with_room[block->list];
    space->with_room[block->list] = block;
}

// Takes the first block off a list that is not empty.
HOT_INLINE rgc_block *rgc_unlist_first(rgc_space *space, size_t list)
{
    rgc_block *block = space->with_room[list];
    space->with_room[list] = block->next;
    block->is_listed = false;
    return block;
}

HOT_INLINE void rgc_note_young(rgc_space *space, const rgc_block *block)
{
    rgc_zone_at(space, block->start)->young |= rgc_block_bit(block->start);
}

HOT_INLINE bool rgc_is_young(const rgc_space *space, const rgc_block *block)
{
    return (rgc_zone_at(space, block->start)->young & rgc_block_bit(block->start)) != 0;
}

#endif
