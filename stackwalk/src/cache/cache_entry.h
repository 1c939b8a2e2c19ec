// An entry of the frame cache: the rule and the live slots at one return address, in 32 bytes.
#ifndef STACKWALK_CACHE_CACHE_ENTRY_H
#define STACKWALK_CACHE_CACHE_ENTRY_H

#include "../frames/state.h"

#pragma GCC visibility push(hidden)

enum {
    INLINE_SLOTS = 8,
    MOST_CACHED_SLOTS = 48,
    DRAFT_SLOTS = 64, // the next power of two
    // Entries name registers by their place in a bank of 16, which on arm64 is the upper half.
    BANK_SIZE = 16,
    BANK_BITS = 4,
    // A cached slot is root flags, a base in the bank, and a signed count of words. The base of a
    // stack slot is SP's place in the bank, which holds the CFA.
    CACHED_FLAGS_BITS = 2,
    CACHED_OFFSET_SHIFT = BANK_BITS + CACHED_FLAGS_BITS,
    DEEPEST_CACHED_SLOT = STACK_WORD << (15 - CACHED_OFFSET_SHIFT),
    // Stack arguments lie above the CFA. One margin for all entries saves a check for each.
    CACHE_MARGIN = 16 * STACK_WORD,
    SYSTEM_V_SAVE_WORDS = 6,
    WINDOWS_SAVE_WORDS = 8,
    ARM64_SAVE_WORDS = 12,
};

typedef struct stackwalk_cache_entry {
    uint32_t key; // zero: the entry is free
    uint16_t cfa_offset;
    uint16_t depth; // how far below the CFA the frame's slots and saves reach
    // From the lowest bits: for each word below the CFA (on x64, below the return address), the
    // register saved there or else SP; then the slot count; then the SHAPE_ flags.
    uint64_t shape;
    uint16_t slots[INLINE_SLOTS]; // with more than fit here, slots[0] is their place in the pool
} cache_entry;

enum {
    SHAPE_COUNT_SHIFT = ARM64_SAVE_WORDS * BANK_BITS,
    SHAPE_FLAGS_SHIFT = SHAPE_COUNT_SHIFT + 8,
};

// The CFA counts from the frame pointer, and not from SP.
#define SHAPE_FROM_FP ((uint64_t)1 << SHAPE_FLAGS_SHIFT)
// The frame has saved every register and holds no root in one, as a method that makes a P/Invoke
// does. So it can be walked from a transition frame, which gives only the frame pointer.
#define SHAPE_SAVES_ALL (SHAPE_FROM_FP << 1)
// Native code has called the method. Its link to the previous transition frame is stored as one
// more slot, after those that are counted.
#define SHAPE_REVERSE_PINVOKE (SHAPE_FROM_FP << 2)

_Static_assert(sizeof(cache_entry) == 32, "two entries fill a cache line");

static inline uint32_t slot_count_of(const cache_entry *entry)
{
    return (uint8_t)(entry->shape >> SHAPE_COUNT_SHIFT);
}

// Where the search for a return address starts.
static inline cache_entry *home_entry(cache_entry *entries, uint32_t count, uint64_t pc)
{
    const uint32_t golden_ratio = 0x9e3779b1;
    uint32_t hash = (uint32_t)pc * golden_ratio;
    return entries + ((uint64_t)hash * count >> 32);
}

// Sets all of the entry but its key, or returns false if it cannot express the frame.
bool stackwalk_make_entry(const stackwalk_walk *walk, const stackwalk_image *image,
                          cache_entry *entry);

#pragma GCC visibility pop

#endif
