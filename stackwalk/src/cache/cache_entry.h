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
    // BANK_BITS for each word below the CFA (on x64, below the return address), from the lowest:
    // the register that is saved there, or else SP.
    uint8_t saves[ARM64_SAVE_WORDS * BANK_BITS / 8];
    uint8_t slot_count;
    uint8_t flags;
    uint16_t slots[INLINE_SLOTS]; // with more than fit here, slots[0] is their place in the pool
} cache_entry;

enum {
    // The CFA counts from the frame pointer, and not from SP.
    ENTRY_FROM_FP = 1,
    // The frame has saved every register and holds no root in one, as a method that makes a
    // P/Invoke does. So it can be walked from a transition frame, which gives only the frame
    // pointer.
    ENTRY_SAVES_ALL = 2,
    // Native code has called the method. Its link to the previous transition frame is stored as one
    // more slot, after those that are counted.
    ENTRY_REVERSE_PINVOKE = 4,
};

_Static_assert(sizeof(cache_entry) == 32, "two entries fill a cache line");

// In one load. The bits above the last word's mean nothing.
static inline uint64_t saves_of(const cache_entry *entry)
{
    return load_u64((const uint8_t *)entry + offsetof(cache_entry, saves));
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
