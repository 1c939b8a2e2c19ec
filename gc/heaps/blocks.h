// The blocks heap: aligned blocks, each cut into slots of one size, described from the side.
//
// A slot holds an object if it is marked or lies in its block's young range. Marks stay set between
// collections, so the marked objects are the old ones, and any other slot is free to allocate.
// Larger objects lie in a span of several blocks, alone or with a few others. The first block
// describes all its slots.
#ifndef RIGEL_GC_BLOCKS_H
#define RIGEL_GC_BLOCKS_H

#include "space.h"

#pragma GCC visibility push(hidden)

enum {
    RGC_WORD_BITS = 64,
    RGC_CACHE_LINE_SIZE = 64,
    RGC_BLOCK_SHIFT = 15,
    RGC_REGION_BLOCKS = RGC_WORD_BITS, // so that a set of a region's blocks is one word
    RGC_REGION_SHIFT = 21,
    RGC_DIRECTORY_SIZE = 1 << RGC_DIRECTORY_BITS,
    RGC_BITMAP_WORDS = (RGC_BLOCK_SIZE / RGC_SMALLEST_SLOT + RGC_WORD_BITS - 1) / RGC_WORD_BITS,
    RGC_RECIPROCAL_SHIFT = 32,
    RGC_SHARED_SPAN_SIZES = RGC_MINIMAL ? 0 : 6,
    // The lists of blocks with room: one for each cursor, then two for each such size.
    RGC_LIST_COUNT = RGC_CURSOR_COUNT + 2 * RGC_SHARED_SPAN_SIZES,
};

typedef enum rgc_block_use {
    RGC_BLOCK_UNUSED = RGC_ALREADY_MARKED, // empty, or not the heap's memory at all
    RGC_BLOCK_LEAVES = RGC_MARKED_LEAF,
    RGC_BLOCK_REFERENCES = RGC_MARKED_WITH_REFERENCES,
} rgc_block_use;

typedef struct rgc_block {
    uintptr_t start;
    size_t slot_size;
    struct rgc_block *next; // among the blocks of its class that have room
    struct rgc_block *head; // in the later blocks of a span: the first
    uint32_t chunk_blocks;  // in the first block of what the host gave: its length
    uint16_t slot_count;
    uint16_t used;      // slots that hold objects or lie in a thread's run
    uint16_t survivors; // of the last collection
    uint16_t young_start;
    uint16_t young_end;
    uint16_t zeroed_end; // the free slots from young_end to here are zeroed
    uint8_t list;        // its index in rgc_space.with_room
    bool held;           // by a thread that keeps its run through this collection
    uint8_t use;         // an rgc_block_use
    uint32_t reciprocal; // of slot_size; zero for a span of one slot
    // Apart from the above, which marking threads only read.
    _Alignas(RGC_CACHE_LINE_SIZE) uint64_t marks[RGC_BITMAP_WORDS];
    uint64_t old_marks[RGC_BITMAP_WORDS]; // during a full collection; otherwise clear
} rgc_block;

// A leaf of the directory: an aligned 2 MiB of address space, part of which is the heap's.
typedef struct rgc_region {
    uintptr_t number;
    struct rgc_region *chain; // the next with the same directory entry
    struct rgc_region *next;
    uint64_t owned;
    uint64_t empty;
    uint64_t zeroed;    // of the empty
    uint64_t discarded; // of the zeroed
    uint64_t in_use;    // all but the empty and the later blocks of spans
    uint64_t young;     // allocated in since the last collection
    uint64_t scanned;   // holding references
    uint64_t dirty;     // of those, found with dirty cards by this collection
    uint64_t deferred;
    uint64_t used_lately[2]; // taken from the pool in this period of collections, and the last
    rgc_block blocks[RGC_REGION_BLOCKS];
} rgc_region;

// The regions before `region` have no `length` empty blocks in a row.
typedef struct rgc_pool_search {
    rgc_region *region;
    size_t length;
} rgc_pool_search;

typedef struct rgc_space {
    rgc_region *regions; // oldest first
    rgc_region *newest;  // or null, if it is not known
    size_t owned_blocks;
    size_t occupied_blocks;
    size_t trims;
    rgc_pool_search searches[2]; // for one block, and for several
    rgc_region *card_region;     // how far the scan of cards has come
    uint64_t card_blocks;        // what is left of that region
    rgc_block *with_room[RGC_LIST_COUNT];
    rgc_region *directory[RGC_DIRECTORY_SIZE];
} rgc_space;

RGC_INLINE rgc_region *rgc_region_at(const rgc_space *space, uintptr_t address)
{
    uintptr_t number = address >> RGC_REGION_SHIFT;
    rgc_region *region = space->directory[number % RGC_DIRECTORY_SIZE];
    while (region != NULL && __builtin_expect(region->number != number, 0)) {
        region = region->chain;
    }
    return region;
}

RGC_INLINE size_t rgc_block_index(uintptr_t address)
{
    return (address >> RGC_BLOCK_SHIFT) % RGC_REGION_BLOCKS;
}

RGC_INLINE uintptr_t rgc_block_address(const rgc_region *region, size_t index)
{
    return (region->number << RGC_REGION_SHIFT) + (index << RGC_BLOCK_SHIFT);
}

// The block of `address`, unless regions share its directory entry.
RGC_INLINE rgc_block *rgc_likely_block(const rgc_space *space, uintptr_t address)
{
    rgc_region *region = space->directory[(address >> RGC_REGION_SHIFT) % RGC_DIRECTORY_SIZE];
    return region != NULL ? &region->blocks[rgc_block_index(address)] : NULL;
}

// Regions are all aligned alike, so their numbers would evict one another from the cache.
RGC_INLINE rgc_block *rgc_block_at(const rgc_space *space, uintptr_t address)
{
    rgc_block *likely = rgc_likely_block(space, address);
    if (!RGC_MINIMAL &&
        __builtin_expect(likely == NULL || address - likely->start < RGC_BLOCK_SIZE, 1)) {
        return likely;
    }
    rgc_region *region = rgc_region_at(space, address);
    return region != NULL ? &region->blocks[rgc_block_index(address)] : NULL;
}

RGC_INLINE rgc_block *rgc_first_block(rgc_block *part)
{
    return __builtin_expect(part != NULL && part->head != NULL, 0) ? part->head : part;
}

// The block that describes an exact reference. Only a shared span has objects past its first block.
RGC_INLINE rgc_block *rgc_block_of(const rgc_space *space, uintptr_t object)
{
    rgc_block *block = rgc_block_at(space, object);
    return RGC_SHARED_SPAN_SIZES != 0 ? rgc_first_block(block) : block;
}

// How many whole slots fit in `size`. Exact within a block, and within the shared spans.
RGC_INLINE size_t rgc_slots_in(const rgc_block *block, size_t size)
{
    return (size_t)((uint64_t)size * block->reciprocal >> RGC_RECIPROCAL_SHIFT);
}

RGC_INLINE size_t rgc_slot_at(const rgc_block *block, uintptr_t address)
{
    return rgc_slots_in(block, address - block->start);
}

RGC_INLINE uint64_t rgc_bit(size_t index)
{
    return (uint64_t)1 << index % RGC_WORD_BITS;
}

RGC_INLINE bool rgc_bit_is_set(const uint64_t *bitmap, size_t index)
{
    return (__atomic_load_n(&bitmap[index / RGC_WORD_BITS], __ATOMIC_RELAXED) & rgc_bit(index)) !=
           0;
}

// An unused block may get its first bit set here; its `use` still gives the right answer.
RGC_INLINE rgc_marking rgc_mark_slot(rgc_block *block, size_t slot, bool shared)
{
    uint64_t *word = &block->marks[slot / RGC_WORD_BITS];
    uint64_t marks = shared ? __atomic_load_n(word, __ATOMIC_RELAXED) : *word;
    if (marks & rgc_bit(slot)) {
        return RGC_ALREADY_MARKED;
    }
    if (!shared) {
        *word = marks | rgc_bit(slot);
    } else if (__atomic_fetch_or(word, rgc_bit(slot), __ATOMIC_RELAXED) & rgc_bit(slot)) {
        return RGC_ALREADY_MARKED;
    }
    return (rgc_marking)block->use;
}

RGC_INLINE rgc_marking rgc_space_mark(rgc_space *space, uintptr_t object, bool shared)
{
    rgc_block *block = rgc_block_of(space, object);
    return block != NULL ? rgc_mark_slot(block, rgc_slot_at(block, object), shared)
                         : RGC_ALREADY_MARKED;
}

RGC_INLINE bool rgc_space_is_marked(const rgc_space *space, uintptr_t object)
{
    const rgc_block *block = rgc_block_of(space, object);
    return block == NULL || block->use == RGC_BLOCK_UNUSED ||
           rgc_bit_is_set(block->marks, rgc_slot_at(block, object));
}

// Takes the lowest member out of a set that is not empty.
RGC_INLINE size_t rgc_take_lowest(uint64_t *set)
{
    size_t index = (size_t)__builtin_ctzll(*set);
    *set &= *set - 1;
    return index;
}

RGC_INLINE uintptr_t rgc_slot_object(const rgc_block *block, size_t slot)
{
    return block->start + slot * block->slot_size + RGC_HEADER_SIZE;
}

// The first slot from `slot` on whose mark is `marked`, or `end` if there is none before that.
RGC_INLINE size_t rgc_next_slot(const rgc_block *block, size_t slot, size_t end, bool marked)
{
    while (slot < end) {
        uint64_t word = __atomic_load_n(&block->marks[slot / RGC_WORD_BITS], __ATOMIC_RELAXED);
        uint64_t matches = (marked ? word : ~word) >> slot % RGC_WORD_BITS;
        if (matches != 0) {
            slot += (size_t)__builtin_ctzll(matches);
            return slot < end ? slot : end;
        }
        slot = (slot | (RGC_WORD_BITS - 1)) + 1;
    }
    return end;
}

// Written out because the builtin may call a support library, which a kernel need not have.
RGC_INLINE size_t rgc_count_bits(uint64_t word)
{
#if defined(__clang__) || defined(__POPCNT__)
    return (size_t)__builtin_popcountll(word);
#else
    word -= (word >> 1) & 0x5555555555555555;
    word = (word & 0x3333333333333333) + ((word >> 2) & 0x3333333333333333);
    word = (word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f;
    return (size_t)(word * 0x0101010101010101 >> (RGC_WORD_BITS - 8));
#endif
}

// A thread's `holes` has a bit for each slot from its cursor's limit on that it has claimed as
// well. This moves an exhausted cursor to the first of them, and takes that slot.
RGC_INLINE uintptr_t rgc_space_hop(rgc_thread *thread, size_t slot_size, uint32_t flags)
{
    if (RGC_MINIMAL || slot_size > RGC_LARGEST_INLINE_SLOT) {
        return 0;
    }
    size_t index = 2 * (slot_size / RGC_GRANULE) + (flags & RGC_REFERENCES);
    rgc_cursor *cursor = &thread->cursors[index];
    uint64_t holes = thread->holes[index];
    if (holes == 0 || cursor->next != cursor->limit) {
        return 0;
    }
    size_t skipped = (size_t)__builtin_ctzll(holes);
    size_t length = (size_t)__builtin_ctzll(~(holes >> skipped));
    uintptr_t object = cursor->limit + skipped * slot_size;
    thread->holes[index] = holes >> skipped >> length;
    thread->claimed_bytes += length * slot_size;
    cursor->next = object + slot_size;
    cursor->limit = object + length * slot_size;
    return object;
}

RGC_INLINE void rgc_note_young(rgc_space *space, const rgc_block *block)
{
    rgc_region_at(space, block->start)->young |= rgc_bit(rgc_block_index(block->start));
}

// --- Spans

// Cuts `count` empty blocks into slots. Null if there is no memory.
rgc_block *rgc_new_span(rgc_heap *heap, size_t count, size_t slot_size, uint32_t flags);

// Two parts of rgc_space_reserve. The first also returns zero for a size that shares no span.
uintptr_t rgc_share_span(rgc_thread *thread, size_t size, uint32_t flags, size_t *dirty_size);
uintptr_t rgc_own_span(rgc_thread *thread, size_t size, uint32_t flags, size_t *dirty_size);

// --- The pool of empty blocks

// Takes `count` blocks in a row, growing the heap if it must. The first comes back with no marks,
// and `*zeroed` says whether they all are. Null if there is no memory.
rgc_block *rgc_pool_take(rgc_heap *heap, size_t count, bool *zeroed);
void rgc_pool_give(rgc_heap *heap, rgc_block *first, size_t count);

#pragma GCC visibility pop

#endif
