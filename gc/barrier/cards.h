// Reading and cleaning the card table, which is the remembered set. rigel/gc.h dirties it.
//
// A card is a byte that stands for RGC_CARD_SIZE bytes of memory, and is 1 if a reference has been
// stored there since the last collection. Distant addresses share cards, so a collection cleans
// none until it has read all that it needs. The ranges here are aligned to their size, which is a
// multiple of eight cards, so their cards lie together in whole words.
#ifndef RIGEL_GC_CARDS_H
#define RIGEL_GC_CARDS_H

#include "../common/arithmetic.h"

#include <rigel/gc.h>

enum {
    RGC_CARDS_IN_WORD = sizeof(uint64_t)
};

HOT_INLINE uint64_t rgc_word_of_cards(uint8_t *cards, uintptr_t start, size_t first_card)
{
    uint64_t word = 0;
    __builtin_memcpy(&word, rgc_card_of(cards, (const void *)start) + first_card, sizeof word);
    return word;
}

HOT_INLINE bool rgc_has_dirty_card(uint8_t *cards, uintptr_t start, size_t size)
{
    uint64_t any = 0;
    for (size_t card = 0; card < size / RGC_CARD_SIZE; card += RGC_CARDS_IN_WORD) {
        any |= rgc_word_of_cards(cards, start, card);
    }
    return any != 0;
}

// A bit for each dirty card, in a range of at most 64.
HOT_INLINE uint64_t rgc_dirty_card_bits(uint8_t *cards, uintptr_t start, size_t size)
{
    // Multiplying by this brings the lowest bit of each byte into the top byte.
    const uint64_t gather = 0x0102040810204080;
    uint64_t dirty = 0;
    for (size_t card = 0; card < size / RGC_CARD_SIZE; card += RGC_CARDS_IN_WORD) {
        uint64_t gathered = rgc_word_of_cards(cards, start, card) * gather;
        dirty |= gathered >> (RGC_WORD_BITS - RGC_CARDS_IN_WORD) << card;
    }
    return dirty;
}

// Clean cards are not written, so the part of the table that is never dirtied takes no memory.
HOT_INLINE void rgc_clean_cards(uint8_t *cards, uintptr_t start, size_t size)
{
    if (rgc_has_dirty_card(cards, start, size)) {
        __builtin_memset(rgc_card_of(cards, (const void *)start), 0, size / RGC_CARD_SIZE);
    }
}

#endif
