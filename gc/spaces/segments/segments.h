// The segments heap: stretches of pages, anywhere, in which objects and gaps lie end to end.
//
// A segment has a bit for each granule. The bit of a slot's first granule says that it is a gap,
// whose first word is then its size. The bit of an object's second granule is its mark. So nothing
// is read into an object's own words, the one before it included.
//
// To find the object at an address one walks from a slot before it. A brick is a fixed part of a
// segment, for which a byte remembers where some slot starts, so that such walks are short.
#ifndef RIGEL_GC_SEGMENTS_H
#define RIGEL_GC_SEGMENTS_H

#include "../facts.h"

#pragma GCC visibility push(hidden)

enum {
    RGC_BIN_COUNT = 64,
    RGC_HINT_COUNT = 256,
    RGC_BRICK_SIZE = 1024,
    RGC_BYTES_PER_BITS_BYTE = 8 * RGC_GRANULE,
    RGC_KEPT_BUFFER = 1,
};

typedef struct rgc_segment {
    uintptr_t start; // of the slots
    uintptr_t end;
    size_t size;              // what the host gave
    uintptr_t first_deferred; // with the last, or both zero
    uintptr_t last_deferred;
    // For each brick: one more than the granule, within it, of the first slot known to start there.
    uint8_t *bricks;
    bool pinned;
    bool single; // holds one large object, and has tables only for its start
    bool empty;  // between the sweep and the trim
    uint8_t bits[];
} rgc_segment;

typedef struct __attribute__((may_alias)) rgc_gap {
    size_t size;          // with RGC_KEPT_BUFFER set, a buffer that a thread is keeping
    struct rgc_gap *next; // only if there is room for an object
} rgc_gap;

typedef struct rgc_free_lists {
    uint64_t filled; // which bins are not empty
    rgc_gap *bins[RGC_BIN_COUNT];
} rgc_free_lists;

struct rgc_space {
    rgc_pages *pages;
    rgc_segment **segments; // by address
    size_t count;
    size_t capacity;
    unsigned hint_shift;                // such that the hints just cover the heap
    rgc_free_lists chains[2];           // ordinary and pinned
    rgc_segment *hints[RGC_HINT_COUNT]; // the segment last found near each address
};

rgc_segment *rgc_search_segments(rgc_space *space, uintptr_t address);

// What comes before the slots, in a segment whose tables cover `size` bytes.
size_t rgc_tables_size(size_t size);

// A segment of `size` bytes, with tables for `covered` and no slot yet; or null.
rgc_segment *rgc_add_segment(rgc_space *space, size_t size, size_t covered, bool pinned);

// Makes a gap, if the range is not empty, and lists it if it has room for an object.
void rgc_add_gap(rgc_space *space, rgc_segment *segment, uintptr_t start, uintptr_t end);

HOT_INLINE rgc_segment *rgc_segment_at(rgc_space *space, uintptr_t address)
{
#if RGC_FAST_PATHS
    rgc_segment **hint = &space->hints[(address >> space->hint_shift) % RGC_HINT_COUNT];
    rgc_segment *segment = RGC_LOAD(hint);
    if (segment == NULL || address < segment->start || address >= segment->end) {
        segment = rgc_search_segments(space, address);
        RGC_STORE(hint, segment);
    }
    return segment;
#else
    return rgc_search_segments(space, address);
#endif
}

HOT_INLINE uint8_t *rgc_granule_byte(rgc_segment *segment, uintptr_t address)
{
    return &segment->bits[(address - segment->start) / RGC_GRANULE / 8];
}

HOT_INLINE uint8_t rgc_granule_bit(const rgc_segment *segment, uintptr_t address)
{
    return (uint8_t)(1U << (address - segment->start) / RGC_GRANULE % 8);
}

HOT_INLINE bool rgc_granule_is_set(rgc_segment *segment, uintptr_t address)
{
    return (RGC_LOAD(rgc_granule_byte(segment, address)) & rgc_granule_bit(segment, address)) != 0;
}

HOT_INLINE void rgc_flip_granule(rgc_segment *segment, uintptr_t address)
{
    *rgc_granule_byte(segment, address) ^= rgc_granule_bit(segment, address);
}

HOT_INLINE bool rgc_is_gap(rgc_segment *segment, uintptr_t slot)
{
    return rgc_granule_is_set(segment, slot);
}

HOT_INLINE size_t rgc_size_at(rgc_segment *segment, uintptr_t slot)
{
    if (rgc_is_gap(segment, slot)) {
        return ((const rgc_gap *)slot)->size & ~(size_t)RGC_KEPT_BUFFER;
    }
    return rgc_object_slot_size(slot + RGC_HEADER_SIZE);
}

HOT_INLINE void rgc_record_slot(rgc_segment *segment, uintptr_t slot)
{
    size_t offset = slot - segment->start;
    uint8_t *brick = &segment->bricks[offset / RGC_BRICK_SIZE];
    uint8_t entry = (uint8_t)(offset % RGC_BRICK_SIZE / RGC_GRANULE + 1);
    if (*brick == 0 || *brick > entry) {
        *brick = entry;
    }
}

#pragma GCC visibility pop

#endif
