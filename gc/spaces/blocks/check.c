// The invariants of the blocks heap, as they hold between the phases of a collection.
#include "../space.h"

#include "lists.h"

#if RIGEL_ASSERTIONS

static void check_sets(const rgc_zone *zone)
{
    RIGEL_ASSERT(zone->owned != 0);
    RIGEL_ASSERT((zone->empty & ~zone->owned) == 0);
    RIGEL_ASSERT((zone->zeroed & ~zone->empty) == 0);
    RIGEL_ASSERT((zone->discarded & ~zone->zeroed) == 0);
    RIGEL_ASSERT(((zone->in_use | zone->scanned) & (zone->empty | ~zone->owned)) == 0);
    RIGEL_ASSERT((zone->young & ~zone->in_use) == 0);
    RIGEL_ASSERT(zone->dirty == 0 && zone->deferred == 0);
}

static void check_block(const rgc_block *block)
{
    RIGEL_ASSERT(block->use != RGC_BLOCK_UNUSED && block->head == NULL);
    RIGEL_ASSERT(block->role == RGC_BLOCK_AT_REST || block->role == RGC_BLOCK_HELD);
    RIGEL_ASSERT(block->frontier <= block->slot_count);
    size_t marks = 0;
    for (size_t word = 0; word < RGC_BITMAP_WORDS; word++) {
        RIGEL_ASSERT((block->bits->marked[word] & ~block->bits->allocated[word]) == 0);
        marks += count_bits(block->bits->marked[word]);
    }
    RIGEL_ASSERT(marks == block->survivors);
}

// Returns its length.
static size_t check_list(const rgc_space *space, size_t list)
{
    size_t length = 0;
    bool may_be_young = true;
    for (const rgc_block *block = space->with_room[list]; block != NULL; block = block->next) {
        RIGEL_ASSERT(block->is_listed && block->list == list);
        RIGEL_ASSERT(may_be_young || !rgc_is_young(space, block));
        may_be_young = rgc_is_young(space, block);
        length++;
    }
    return length;
}

void rgc_space_check(rgc_space *space)
{
    size_t owned = 0;
    size_t occupied = 0;
    size_t listed = 0;
    for (const rgc_zone *zone = space->zones; zone != NULL; zone = zone->next) {
        RIGEL_ASSERT(rgc_zone_at(space, rgc_block_address(zone, 0)) == zone);
        RIGEL_ASSERT((zone->next == NULL) == (zone == space->newest));
        check_sets(zone);
        owned += count_bits(zone->owned);
        for (uint64_t blocks = zone->in_use; blocks != 0;) {
            const rgc_block *block = &zone->blocks[rgc_take_lowest(&blocks)];
            check_block(block);
            occupied += rgc_span_blocks(block);
            listed += block->is_listed;
        }
    }
    for (size_t list = 0; list < RGC_LIST_COUNT; list++) {
        listed -= check_list(space, list);
    }
    RIGEL_ASSERT(owned == space->owned_blocks && occupied == space->occupied_blocks && listed == 0);
}

#endif
