#include "dirty_blocks.h"

#include "../../barrier/cards.h"

#if RGC_GENERATIONS

static rgc_card_search search_from(rgc_zone *zone)
{
    return (rgc_card_search){zone, zone != NULL ? zone->scanned : 0};
}

rgc_card_search rgc_search_cards(const rgc_space *space)
{
    return search_from(space->zones);
}

static bool search_zone(const rgc_space *space, rgc_card_search *search, rgc_dirty_block *found)
{
    uint8_t *cards = space->pages->config->cards;
    rgc_zone *zone = search->zone;
    for (uint64_t left = search->blocks; left != 0;) {
        size_t index = rgc_take_lowest(&left);
        uintptr_t start = rgc_block_address(zone, index);
        // Most blocks have no dirty card, and their descriptions then stay out of the cache.
        if (!rgc_has_dirty_card(cards, start, RGC_BLOCK_SIZE)) {
            continue;
        }
        zone->dirty |= rgc_bit(index);
        const rgc_block *span = rgc_block_of(space, start);
        if (span->survivors != 0) {
            *found =
                (rgc_dirty_block){span, start, rgc_dirty_card_bits(cards, start, RGC_BLOCK_SIZE)};
            search->blocks = left;
            return true;
        }
    }
    return false;
}

bool rgc_next_dirty_block(const rgc_space *space, rgc_card_search *search, rgc_dirty_block *found)
{
    while (search->zone != NULL && !search_zone(space, search, found)) {
        *search = search_from(search->zone->next);
    }
    return search->zone != NULL;
}

void rgc_clean_block_cards(rgc_space *space, rgc_collection_kind kind)
{
    uint8_t *cards = space->pages->config->cards;
    for (rgc_zone *zone = space->zones; zone != NULL; zone = zone->next) {
        uint64_t blocks = kind == RGC_MINOR ? zone->dirty : zone->scanned;
        zone->dirty = 0;
        while (blocks != 0) {
            rgc_clean_cards(cards, rgc_block_address(zone, rgc_take_lowest(&blocks)),
                            RGC_BLOCK_SIZE);
        }
    }
}

#endif
