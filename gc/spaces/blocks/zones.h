// The state of the blocks heap, and the way from an address to its block.
//
// A zone describes an aligned 2 MiB of address space, some or all of which is the heap's. The
// directory is a hash table of zones, indexed by the low bits of their numbers; in a heap that is
// no wider than the directory, each chain has one zone.
#ifndef RIGEL_GC_ZONES_H
#define RIGEL_GC_ZONES_H

#include "classes.h"

#pragma GCC visibility push(hidden)

enum {
    RGC_ZONE_BLOCKS = RGC_WORD_BITS, // so that a set of a zone's blocks is one word
    RGC_ZONE_SHIFT = 21,
    RGC_DIRECTORY_SIZE = 1 << RGC_DIRECTORY_BITS,
    // Each class has a list for objects without references and then one for those with, as it has
    // cursors. The same lists follow again for objects that never move.
    RGC_MOVABLE_LIST_COUNT = 2 * RGC_CLASS_COUNT,
    RGC_LIST_COUNT = 2 * RGC_MOVABLE_LIST_COUNT,
};

typedef struct rgc_zone {
    uintptr_t number;
    struct rgc_zone *chain; // the next with the same directory entry
    struct rgc_zone *next;  // by age
    // Sets of its blocks.
    uint64_t owned;
    uint64_t empty;
    uint64_t zeroed;    // of the empty
    uint64_t discarded; // of the zeroed
    uint64_t in_use;    // all but the empty and the later blocks of spans
    uint64_t young;     // allocated in since the last collection
    uint64_t scanned;   // holding references
    uint64_t dirty;     // of those, found with dirty cards by this collection
    uint64_t deferred;
    uint64_t used_in_period; // taken from the pool in this period of a few collections
    uint64_t used_in_period_before;
    _Alignas(RGC_CACHE_LINE_SIZE) rgc_block blocks[RGC_ZONE_BLOCKS];
    // Last, as a zone inside a huge object never touches these pages.
    rgc_bitmaps bitmaps[RGC_ZONE_BLOCKS];
} rgc_zone;

// The zones before `zone` have no `length` empty blocks in a row.
typedef struct rgc_pool_search {
    rgc_zone *zone;
    size_t length;
} rgc_pool_search;

struct rgc_space {
    rgc_pages *pages;
    rgc_zone *zones; // oldest first
    rgc_zone *newest;
    size_t owned_blocks;
    size_t occupied_blocks;
    size_t idle_bytes;
    size_t trims;
    rgc_pool_search block_search;
    rgc_pool_search span_search;
    // The blocks that have free slots past their frontier. The young ones come first on each list.
    rgc_block *with_room[RGC_LIST_COUNT];
    rgc_zone *directory[RGC_DIRECTORY_SIZE];
};

HOT_INLINE rgc_zone *rgc_zone_at(const rgc_space *space, uintptr_t address)
{
    uintptr_t number = address >> RGC_ZONE_SHIFT;
    rgc_zone *zone = RGC_ACQUIRE(&space->directory[number % RGC_DIRECTORY_SIZE]);
    while (zone != NULL && UNLIKELY(zone->number != number)) {
        zone = RGC_ACQUIRE(&zone->chain);
    }
    return zone;
}

HOT_INLINE size_t rgc_block_index(uintptr_t address)
{
    return (address >> RGC_BLOCK_SHIFT) % RGC_ZONE_BLOCKS;
}

// The block of `address`, as a member of its zone's sets.
HOT_INLINE uint64_t rgc_block_bit(uintptr_t address)
{
    return rgc_bit(rgc_block_index(address));
}

HOT_INLINE uintptr_t rgc_block_address(const rgc_zone *zone, size_t index)
{
    return (zone->number << RGC_ZONE_SHIFT) + (index << RGC_BLOCK_SHIFT);
}

// The block of `address`, unless zones share its directory entry.
HOT_INLINE rgc_block *rgc_likely_block(const rgc_space *space, uintptr_t address)
{
    rgc_zone *zone = RGC_LOAD(&space->directory[(address >> RGC_ZONE_SHIFT) % RGC_DIRECTORY_SIZE]);
    return zone != NULL ? &zone->blocks[rgc_block_index(address)] : NULL;
}

HOT_INLINE rgc_block *rgc_block_at(const rgc_space *space, uintptr_t address)
{
#if RGC_FAST_PATHS
    // Zones are all aligned alike, so their numbers would evict one another from the cache. The
    // block's own start shows as well whether it is the right one.
    rgc_block *likely = rgc_likely_block(space, address);
    if (LIKELY(likely == NULL || address - likely->start < RGC_BLOCK_SIZE)) {
        return likely;
    }
#endif
    rgc_zone *zone = rgc_zone_at(space, address);
    return zone != NULL ? &zone->blocks[rgc_block_index(address)] : NULL;
}

// The block that describes the slot of `address`, or null.
HOT_INLINE rgc_block *rgc_block_of(const rgc_space *space, uintptr_t address)
{
    rgc_block *block = rgc_block_at(space, address);
    return UNLIKELY(block != NULL && block->head != NULL) ? block->head : block;
}

// Makes sure that the zone of `address` exists. Returns false if there is no memory for it.
bool rgc_add_zone(rgc_space *space, uintptr_t address);

// Releases the zones of which the heap owns no block.
void rgc_drop_unowned_zones(rgc_space *space);

#pragma GCC visibility pop

#endif
