// Finding the old objects of the blocks heap that lie in dirty cards.
#include "../src/core.h"

#if RGC_GENERATIONS

enum {
    CARD_SIZE = 1 << RGC_CARD_SHIFT,
    BLOCK_CARDS = RGC_BLOCK_SIZE / CARD_SIZE,
};

// One bit for each dirty card of a block. A card's byte is 0 or 1.
static uint64_t dirty_cards(uint8_t *cards, uintptr_t block_start)
{
    const uint64_t lowest_bits = 0x0101010101010101;
    const uint64_t gather_into_top_byte = 0x0102040810204080;
    const uint8_t *first = rgc_card_of(cards, (void *)block_start);
    uint64_t dirty = 0;
    for (size_t card = 0; card < BLOCK_CARDS; card += sizeof(uint64_t)) {
        uint64_t bytes = 0;
        __builtin_memcpy(&bytes, first + card, sizeof bytes);
        dirty |= (bytes & lowest_bits) * gather_into_top_byte >> (RGC_WORD_BITS - 8) << card;
    }
    return dirty;
}

static void scan_old_objects(rgc_marker *marker, const rgc_block *block, uintptr_t from,
                             uintptr_t to)
{
    size_t end = rgc_min(rgc_slot_at(block, to - 1) + 1, block->slot_count);
    size_t slot = rgc_slot_at(block, from);
    for (; (slot = rgc_next_slot(block, slot, end, true)) < end; slot++) {
        rgc_mark_fields(marker, rgc_slot_object(block, slot), from, to);
    }
}

static void go_to_region(rgc_space *space, rgc_region *region)
{
    space->card_region = region;
    space->card_blocks = region != NULL ? region->scanned : 0;
}

void rgc_space_rewind_cards(rgc_heap *heap)
{
    go_to_region(&heap->space, heap->space.regions);
}

// Most blocks have none, so their headers are left out of the cache.
static bool any_card_is_dirty(uint8_t *cards, uintptr_t block_start)
{
    uint64_t words[BLOCK_CARDS / sizeof(uint64_t)];
    __builtin_memcpy(words, rgc_card_of(cards, (void *)block_start), sizeof words);
    uint64_t any = 0;
    for (size_t index = 0; index < sizeof words / sizeof *words; index++) {
        any |= words[index];
    }
    return any != 0;
}

static bool take_region_cards(rgc_heap *heap, rgc_region *region, rgc_cards *cards)
{
    for (uint64_t left = heap->space.card_blocks; left != 0;) {
        size_t index = rgc_take_lowest(&left);
        uintptr_t start = rgc_block_address(region, index);
        if (!any_card_is_dirty(heap->config.cards, start)) {
            continue;
        }
        region->dirty |= rgc_bit(index);
        if (rgc_first_block(&region->blocks[index])->survivors != 0) {
            *cards = (rgc_cards){start, dirty_cards(heap->config.cards, start)};
            heap->space.card_blocks = left;
            return true;
        }
    }
    return false;
}

bool rgc_space_take_cards(rgc_heap *heap, rgc_cards *cards)
{
    rgc_space *space = &heap->space;
    while (space->card_region != NULL && !take_region_cards(heap, space->card_region, cards)) {
        go_to_region(space, space->card_region->next);
    }
    return space->card_region != NULL;
}

size_t rgc_space_scan_cards(rgc_marker *marker, rgc_cards cards)
{
    const rgc_block *block = rgc_first_block(rgc_block_at(&marker->heap->space, cards.start));
    uint64_t firsts = cards.dirty & ~(cards.dirty << 1);
    uint64_t lasts = cards.dirty & ~(cards.dirty >> 1);
    while (firsts != 0) {
        uintptr_t from = cards.start + rgc_take_lowest(&firsts) * CARD_SIZE;
        uintptr_t to = cards.start + (rgc_take_lowest(&lasts) + 1) * CARD_SIZE;
        scan_old_objects(marker, block, from, to);
    }
    return rgc_count_bits(cards.dirty);
}

// Apart from the scan, because blocks far from each other may share cards.
void rgc_space_clean_cards(rgc_heap *heap)
{
    for (rgc_region *region = heap->space.regions; region != NULL; region = region->next) {
        uint64_t blocks = heap->current.kind == RGC_MINOR ? region->dirty : region->scanned;
        region->dirty = 0;
        while (blocks != 0) {
            uintptr_t start = rgc_block_address(region, rgc_take_lowest(&blocks));
            __builtin_memset(rgc_card_of(heap->config.cards, (void *)start), 0, BLOCK_CARDS);
        }
    }
}

#endif
