// The part of the segments heap that its users need inline.
#ifndef RIGEL_GC_SEGMENT_MARKING_H
#define RIGEL_GC_SEGMENT_MARKING_H

#include "segments.h"

enum {
    // Any gap serves any size that fits, so a budget may take all the room that is left.
    RGC_SHARE_OF_LAST_ROOM = 1,
};

HOT_INLINE size_t rgc_space_tied_bytes(const rgc_space *space)
{
    (void)space;
    return 0;
}

HOT_INLINE uintptr_t rgc_mark_granule(uintptr_t object)
{
    return object - RGC_HEADER_SIZE + RGC_GRANULE;
}

HOT_INLINE rgc_marking rgc_space_mark(rgc_space *space, uintptr_t object, bool shared)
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
    return RGC_MARKED_TO_SCAN;
}

HOT_INLINE bool rgc_space_is_marked(rgc_space *space, uintptr_t object)
{
    rgc_segment *segment = rgc_segment_at(space, object);
    return segment == NULL || rgc_granule_is_set(segment, rgc_mark_granule(object));
}

// Marking does not look at an object, which is not in the cache by then.
HOT_INLINE bool rgc_space_needs_scan(const rgc_object *object, uint32_t references_flag)
{
    return rgc_has_references(object, references_flag);
}

// A buffer here has no holes to hop to.
HOT_INLINE uintptr_t rgc_space_hop(rgc_thread *thread, size_t slot_size, uint32_t flags)
{
    (void)thread, (void)slot_size, (void)flags;
    return 0;
}

#endif
