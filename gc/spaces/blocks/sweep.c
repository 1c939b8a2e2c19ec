// Sweeping the blocks heap, which touches no object: each block's marks become its record of what
// is allocated, and the block goes to the pool, to its list, or nowhere if it has too little room.
#include "../space.h"

#include "lists.h"
#include "pool.h"

enum {
    // A block with less than this part free is not worth allocating in, unless memory is short.
    WORTHWHILE_ROOM_DIVISOR = 8,
    // Moving on to the next hole costs as much as allocating several objects.
    WORTHWHILE_HOLE_SLOTS = 16,
    IDLE_SHARE_OF_LIMIT = 4,
};

HOT_INLINE size_t count_slots(const rgc_block *block, const uint64_t *bitmap)
{
    size_t count = 0;
    for (size_t slot = 0; slot < block->slot_count; slot += RGC_WORD_BITS) {
        uint64_t word = bitmap[slot / RGC_WORD_BITS];
#if RGC_FAST_PATHS
        // The usual words, in a block of young objects that have all died.
        if (word == 0 || word == UINT64_MAX) {
            count += word & RGC_WORD_BITS;
            continue;
        }
#endif
        count += count_bits(word);
    }
    return count;
}

static void poison_dead_slots(const rgc_block *block)
{
    for (size_t slot = 0; slot < block->slot_count; slot++) {
        if (rgc_bit_is_set(block->bits->allocated, slot) &&
            !rgc_bit_is_set(block->bits->marked, slot)) {
            __builtin_memset((void *)rgc_slot_start(block, slot), RGC_POISON, block->slot_size);
        }
    }
}

#if RGC_FAST_PATHS

static size_t count_holes(const rgc_block *block)
{
    size_t count = 1;
    for (size_t slot = 0; slot < block->slot_count; slot += RGC_WORD_BITS) {
        uint64_t word = block->bits->marked[slot / RGC_WORD_BITS];
        count += count_bits(~word & word << 1);
    }
    return count;
}

// Short holes are slow to allocate in, so a fixed amount of them waits for a full collection, which
// often empties their blocks.
static bool leave_idle(rgc_space *space, const rgc_block *block, size_t room)
{
    size_t idle_bytes = space->idle_bytes + room * block->slot_size;
    size_t most = rgc_min(space->pages->config->smallest_budget,
                          RGC_LOAD(&space->pages->limit) / IDLE_SHARE_OF_LIMIT);
    if (idle_bytes > most || block->slot_size > RGC_LARGEST_INLINE_SLOT ||
        room >= count_holes(block) * WORTHWHILE_HOLE_SLOTS) {
        return false;
    }
    space->idle_bytes = idle_bytes;
    return true;
}

#endif

static bool is_worth_listing(rgc_space *space, const rgc_block *block, rgc_collection_kind kind)
{
    size_t room = (size_t)block->slot_count - block->survivors;
    if (kind == RGC_THOROUGH) {
        return room != 0;
    }
    if (room <= block->slot_count / WORTHWHILE_ROOM_DIVISOR) {
        return false;
    }
#if RGC_FAST_PATHS
    return !leave_idle(space, block, room);
#else
    (void)space;
    return true;
#endif
}

// Returns how many objects it freed.
static size_t free_dead_slots(const rgc_space *space, rgc_block *block)
{
    rgc_bitmaps *bits = block->bits;
    block->survivors = (uint16_t)count_slots(block, bits->marked);
    size_t freed = count_slots(block, bits->allocated) - block->survivors;
    if (rgc_poisons(space->pages->config)) {
        poison_dead_slots(block);
    }
    __builtin_memcpy(bits->allocated, bits->marked, sizeof bits->marked);
    block->is_zeroed = false;
    return freed;
}

static void sort_block(rgc_space *space, rgc_block *block, rgc_collection_kind kind)
{
    RIGEL_ASSERT(!block->is_listed);
    if (block->role == RGC_BLOCK_HELD) {
        // The bitmaps do not show the buffer that is still open, so nobody else may claim slots.
        rgc_note_young(space, block);
        return;
    }
    block->frontier = 0;
    if (block->survivors == 0) {
        rgc_give_span(space, block);
    } else if (is_worth_listing(space, block, kind)) {
        rgc_list_block(space, block);
    }
}

// Takes the blocks that are about to be swept off the lists.
static void unlist_blocks(rgc_space *space, bool only_young)
{
    for (size_t list = 0; list < RGC_LIST_COUNT; list++) {
        while (space->with_room[list] != NULL &&
               (!only_young || rgc_is_young(space, space->with_room[list]))) {
            rgc_unlist_first(space, list);
        }
    }
}

rgc_swept rgc_space_sweep(rgc_space *space, rgc_collection_kind kind)
{
    bool only_young = rgc_is_minor(kind);
    unlist_blocks(space, only_young);
    if (!only_young) {
        space->idle_bytes = 0;
    }
    rgc_swept swept = {0};
    for (rgc_zone *zone = space->zones; zone != NULL; zone = zone->next) {
        uint64_t blocks = only_young ? zone->young : zone->in_use;
        zone->young = 0;
        while (blocks != 0) {
            rgc_block *block = &zone->blocks[rgc_take_lowest(&blocks)];
            size_t freed = free_dead_slots(space, block);
            swept.freed_objects += freed;
            swept.freed_bytes += freed * block->slot_size;
            sort_block(space, block, kind);
        }
    }
    swept.idle_bytes = space->idle_bytes;
    return swept;
}
