// The frame cache: from a return address to that frame's rule and live slots.
//
// It holds only main bodies that wait at a call, which are nearly all frames. Others, and frames
// too big for an entry, always take the slow path. It is an open-addressed table that is emptied
// when it fills, which keeps probes short and needs no bookkeeping on a hit.
//
// A frame that misses gets its entry first and is then walked by it, which takes fewer
// instructions than the slow path does.
#ifndef STACKWALK_CACHE_H
#define STACKWALK_CACHE_H

#include "walk.h"

#pragma GCC visibility push(hidden)

enum {
    INLINE_SLOTS = 8,
    MOST_CACHED_SLOTS = 48,
    // Calling the visitor for a batch of frames spares a mispredicted branch for each of them.
    VISITOR_BATCH = 96,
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
    // register saved there or else SP; then the slot count; then whether the CFA counts from the
    // frame pointer.
    uint64_t shape;
    uint16_t slots[INLINE_SLOTS]; // with more than fit here, slots[0] is their place in the pool
} cache_entry;

enum {
    SHAPE_COUNT_SHIFT = ARM64_SAVE_WORDS * BANK_BITS,
    SHAPE_FROM_FP_SHIFT = SHAPE_COUNT_SHIFT + 8,
};

_Static_assert(VISITOR_BATCH >= MOST_CACHED_SLOTS + INLINE_SLOTS, "any cached frame fits a batch");
_Static_assert(sizeof(cache_entry) == 32, "two entries fill a cache line");

// It lies in the cache's memory, to spare the stack.
static inline stackwalk_root *visitor_batch(const stackwalk_walker *walker)
{
    return (stackwalk_root *)walker->entries - VISITOR_BATCH;
}

// Where the search for a return address starts.
static inline cache_entry *home_entry(cache_entry *entries, uint32_t count, uint64_t pc)
{
    const uint32_t golden_ratio = 0x9e3779b1;
    uint32_t hash = (uint32_t)pc * golden_ratio;
    return entries + ((uint64_t)hash * count >> 32);
}

static inline bool may_run_cached(const stackwalk_walk *walk)
{
    uint32_t needed = callee_saved_registers(target_of(walk));
    return walk->phase == PHASE_FRAMES && walk->stop == STACKWALK_AT_CALL &&
           walk->link == LINK_CALL && walk->cover == COVER_NONE && (walk->known & needed) == needed;
}

// --- cache.c

void stackwalk_cache_init(stackwalk_walker *walker, void *memory, size_t size);

// Walks on while frames have or can be given entries and their roots fit, and returns the number
// of roots. Sets `*is_full` if it stopped for lack of room.
size_t stackwalk_run_cached(stackwalk_walk *walk, stackwalk_root *roots, size_t capacity,
                            bool *is_full);

// Copies the slots of a big frame to the pool, and returns their place there.
uint16_t stackwalk_pool_slots(stackwalk_walker *walker, const uint16_t *slots, uint32_t count);

// --- cache_entry.c

// Sets all of the entry but its key, or returns false if it cannot express the frame.
bool stackwalk_make_entry(const stackwalk_walk *walk, const stackwalk_image *image,
                          cache_entry *entry);

#pragma GCC visibility pop

#endif
