// The segments heap: stretches of pages, anywhere, in which objects and gaps lie end to end.
//
// A segment has a bit for each granule. The bit of a slot's first granule says that it is a gap,
// whose first word is then its size. The bit of an object's second granule is its mark. So nothing
// is read into an object's own words, the one before it included.
#ifndef RIGEL_GC_SEGMENTS_H
#define RIGEL_GC_SEGMENTS_H

#include "space.h"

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
    size_t size;           // what the host gave
    uintptr_t rescan_from; // the first and last objects that were deferred
    uintptr_t rescan_to;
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

typedef struct rgc_space {
    rgc_segment **segments; // by address
    size_t count;
    size_t capacity;
    unsigned hint_shift;                // such that the hints just cover the heap
    rgc_free_lists chains[2];           // ordinary and pinned
    rgc_segment *hints[RGC_HINT_COUNT]; // the segment last found near each address
} rgc_space;

rgc_segment *rgc_search_segments(rgc_space *space, uintptr_t address);

// What comes before the slots, in a segment whose tables cover `size` bytes.
size_t rgc_tables_size(size_t size);

// A segment of `size` bytes, with tables for `covered` and no slot yet; or null.
rgc_segment *rgc_add_segment(rgc_heap *heap, size_t size, size_t covered, bool pinned);

// Makes a gap, if the range is not empty, and lists it if it has room for an object.
void rgc_add_gap(rgc_space *space, rgc_segment *segment, uintptr_t start, uintptr_t end);

RGC_INLINE rgc_segment *rgc_segment_at(rgc_space *space, uintptr_t address)
{
    if (RGC_MINIMAL) {
        return rgc_search_segments(space, address);
    }
    rgc_segment **hint = &space->hints[(address >> space->hint_shift) % RGC_HINT_COUNT];
    rgc_segment *segment = __atomic_load_n(hint, __ATOMIC_RELAXED);
    if (segment == NULL || address < segment->start || address >= segment->end) {
        segment = rgc_search_segments(space, address);
        __atomic_store_n(hint, segment, __ATOMIC_RELAXED);
    }
    return segment;
}

RGC_INLINE uint8_t *rgc_granule_byte(rgc_segment *segment, uintptr_t address)
{
    return &segment->bits[(address - segment->start) / RGC_GRANULE / 8];
}

RGC_INLINE uint8_t rgc_granule_bit(const rgc_segment *segment, uintptr_t address)
{
    return (uint8_t)(1U << (address - segment->start) / RGC_GRANULE % 8);
}

RGC_INLINE bool rgc_granule_is_set(rgc_segment *segment, uintptr_t address)
{
    return (__atomic_load_n(rgc_granule_byte(segment, address), __ATOMIC_RELAXED) &
            rgc_granule_bit(segment, address)) != 0;
}

RGC_INLINE void rgc_flip_granule(rgc_segment *segment, uintptr_t address)
{
    *rgc_granule_byte(segment, address) ^= rgc_granule_bit(segment, address);
}

RGC_INLINE bool rgc_is_gap(rgc_segment *segment, uintptr_t slot)
{
    return rgc_granule_is_set(segment, slot);
}

RGC_INLINE size_t rgc_object_slot_size(uintptr_t slot)
{
    return rgc_slot_size(rgc_object_size((const rgc_object *)(slot + RGC_HEADER_SIZE)));
}

RGC_INLINE size_t rgc_size_at(rgc_segment *segment, uintptr_t slot)
{
    if (rgc_is_gap(segment, slot)) {
        return ((const rgc_gap *)slot)->size & ~(size_t)RGC_KEPT_BUFFER;
    }
    return rgc_object_slot_size(slot);
}

RGC_INLINE void rgc_record_slot(rgc_segment *segment, uintptr_t slot)
{
    size_t offset = slot - segment->start;
    uint8_t *brick = &segment->bricks[offset / RGC_BRICK_SIZE];
    uint8_t entry = (uint8_t)(offset % RGC_BRICK_SIZE / RGC_GRANULE + 1);
    if (*brick == 0 || *brick > entry) {
        *brick = entry;
    }
}

RGC_INLINE uintptr_t rgc_mark_granule(uintptr_t object)
{
    return object - RGC_HEADER_SIZE + RGC_GRANULE;
}

// Whether the object has references is left for the marker to find, once it has been fetched.
RGC_INLINE rgc_marking rgc_space_mark(rgc_space *space, uintptr_t object, bool shared)
{
    rgc_segment *segment = rgc_segment_at(space, object);
    uintptr_t granule = rgc_mark_granule(object);
    if (segment == NULL || rgc_granule_is_set(segment, granule)) {
        return RGC_ALREADY_MARKED;
    }
    uint8_t *byte = rgc_granule_byte(segment, granule);
    uint8_t bit = rgc_granule_bit(segment, granule);
    if (!shared) {
        *byte |= bit;
    } else if (__atomic_fetch_or(byte, bit, __ATOMIC_RELAXED) & bit) {
        return RGC_ALREADY_MARKED;
    }
    return RGC_MARKED_WITH_REFERENCES;
}

RGC_INLINE bool rgc_space_is_marked(rgc_space *space, uintptr_t object)
{
    rgc_segment *segment = rgc_segment_at(space, object);
    return segment == NULL || rgc_granule_is_set(segment, rgc_mark_granule(object));
}

#endif
