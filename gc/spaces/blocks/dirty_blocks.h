// Finding the blocks in which old objects lie under dirty cards.
#ifndef RIGEL_GC_DIRTY_BLOCKS_H
#define RIGEL_GC_DIRTY_BLOCKS_H

#include "zones.h"

#pragma GCC visibility push(hidden)

// How far the search has come. All zeros is a search that has ended.
typedef struct rgc_card_search {
    rgc_zone *zone;
    uint64_t blocks; // what is left of that zone
} rgc_card_search;

typedef struct rgc_dirty_block {
    const rgc_block *span; // that describes its slots
    uintptr_t start;
    uint64_t cards; // a bit for each that is dirty
} rgc_dirty_block;

rgc_card_search rgc_search_cards(const rgc_space *space);

// Returns false once there is none left.
bool rgc_next_dirty_block(const rgc_space *space, rgc_card_search *search, rgc_dirty_block *found);

// After a minor collection, cleans the cards that the search found. After a full one, cleans all.
void rgc_clean_block_cards(rgc_space *space, rgc_collection_kind kind);

#pragma GCC visibility pop

#endif
