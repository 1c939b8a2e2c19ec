// The frame cache: from a return address to that frame's rule and live slots.
//
// It holds only main bodies that wait at a call, which are nearly all frames. Others, and frames
// too big for an entry, always take the slow path. It is an open-addressed table that is emptied
// when it fills, which keeps probes short and needs no bookkeeping on a hit.
#ifndef STACKWALK_CACHE_H
#define STACKWALK_CACHE_H

#include "walk.h"

#pragma GCC visibility push(hidden)

enum {
    INLINE_SLOTS = 8,
    MOST_CACHED_SLOTS = 48,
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

_Static_assert(sizeof(cache_entry) == 32, "two entries fill a cache line");

// An entry that the slow path builds as it goes. It lies in the cache's memory, to spare the stack.
typedef struct stackwalk_cache_draft {
    uint8_t count;
    uint8_t bank_start;
    uint8_t sp_place;
    uint32_t cacheable_registers;
    uint32_t usual_frame_register; // or GCINFO_NO_REGISTER if it lies at no fixed place
    bool has_fixed_sp;
    cache_entry entry;
    uint16_t slots[MOST_CACHED_SLOTS];
} cache_draft;

void stackwalk_cache_init(stackwalk_walker *walker, void *memory, size_t size);

// Where the search for a return address starts.
static inline cache_entry *home_entry(cache_entry *entries, uint32_t count, uint64_t pc)
{
    const uint32_t golden_ratio = 0x9e3779b1;
    uint32_t hash = (uint32_t)pc * golden_ratio;
    return entries + ((uint64_t)hash * count >> 32);
}

// Returns null if an entry cannot express the rule.
cache_draft *stackwalk_draft_entry(const stackwalk_walk *walk, const stackwalk_rule *rule,
                                   const frame_exit *exit);

// `distance` is from the CFA to a stack slot. Returns false if an entry cannot hold the slot.
static inline bool draft_slot(cache_draft *draft, gcinfo_slot slot, int64_t distance,
                              uint32_t flags)
{
    uint32_t base = draft->sp_place;
    bool fits;
    if (slot.kind == GCINFO_SLOT_REGISTER) {
        fits = draft->cacheable_registers & register_bit(slot.reg);
        base = slot.reg - draft->bank_start;
        distance = 0;
    } else {
        bool is_fixed = slot.kind == GCINFO_SLOT_SP ? draft->has_fixed_sp
                                                    : slot.reg == draft->usual_frame_register &&
                                                          slot.kind == GCINFO_SLOT_FRAME;
        fits = is_fixed && distance >= -DEEPEST_CACHED_SLOT && distance < CACHE_MARGIN;
    }
    fits &= draft->count < MOST_CACHED_SLOTS;
    if (fits) {
        draft->entry.depth =
            -distance > draft->entry.depth ? (uint16_t)-distance : draft->entry.depth;
        uint32_t words = (uint32_t)(distance / STACK_WORD);
        draft->slots[draft->count++] =
            (uint16_t)(words << CACHED_OFFSET_SHIFT | base << CACHED_FLAGS_BITS | flags);
    }
    return fits;
}

void stackwalk_store_entry(stackwalk_walker *walker, uint64_t pc);

// Walks on while frames are in the cache and their roots fit, and returns the number of roots.
// Sets `*is_full` if it stopped for lack of room.
size_t stackwalk_run_cached(stackwalk_walk *walk, stackwalk_root *roots, size_t capacity,
                            bool *is_full);

static inline bool may_run_cached(const stackwalk_walk *walk)
{
    uint32_t needed = callee_saved_registers(target_of(walk));
    return walk->phase == PHASE_FRAMES && walk->stop == STACKWALK_AT_CALL &&
           walk->link == LINK_CALL && walk->cover == COVER_NONE && (walk->known & needed) == needed;
}

#pragma GCC visibility pop

#endif
