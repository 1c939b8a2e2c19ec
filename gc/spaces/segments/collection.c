// The segments heap's part in a collection: rescanning after an overflow, and the sweep.
#include "../space.h"

// The sweep has already cleared them.
void rgc_space_forget_marks(rgc_space *space)
{
    (void)space;
}

size_t rgc_space_mark_batch(rgc_space *space, uintptr_t *objects, size_t count)
{
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        objects[kept] = objects[index];
        kept += rgc_space_mark(space, objects[index], true) == RGC_MARKED_TO_SCAN;
    }
    return kept;
}

void rgc_space_defer(rgc_space *space, uintptr_t object)
{
    rgc_segment *segment = rgc_segment_at(space, object);
    uintptr_t first = RGC_LOAD(&segment->first_deferred);
    while ((first == 0 || object < first) &&
           !RGC_REPLACE(&segment->first_deferred, &first, object)) {
    }
    uintptr_t last = RGC_LOAD(&segment->last_deferred);
    while (object > last && !RGC_REPLACE(&segment->last_deferred, &last, object)) {
    }
}

void rgc_space_take_deferred(rgc_space *space, rgc_deferred_visitor visit, void *context)
{
    for (size_t index = 0; index < space->count; index++) {
        rgc_segment *segment = space->segments[index];
        uintptr_t object = segment->first_deferred;
        uintptr_t last = segment->last_deferred;
        segment->first_deferred = 0;
        segment->last_deferred = 0;
        while (object != 0 && object <= last) {
            uintptr_t slot = object - RGC_HEADER_SIZE;
            if (!rgc_is_gap(segment, slot) &&
                rgc_granule_is_set(segment, rgc_mark_granule(object))) {
                visit(context, object);
            }
            object += rgc_size_at(segment, slot);
        }
    }
}

// In a run of objects of one type, the processor can go on without waiting for each size.
typedef struct size_cache {
    rgc_type type; // one without elements
    size_t size;   // zero if there is none
} size_cache;

HOT_INLINE size_t cached_size_at(size_cache *cache, uintptr_t slot)
{
    const rgc_object *object = (const rgc_object *)(slot + RGC_HEADER_SIZE);
#if RGC_FAST_PATHS
    if (cache->size != 0 && object->type == cache->type) {
        return cache->size;
    }
    if (!rgc_type_has_elements(object->type)) {
        *cache = (size_cache){object->type, rgc_object_slot_size((uintptr_t)object)};
    }
#else
    (void)cache;
#endif
    return rgc_object_slot_size((uintptr_t)object);
}

// Steps over dead objects and gaps, up to the next slot that stays as it is. Clears their bits.
HOT_INLINE uintptr_t pass_garbage(rgc_segment *segment, uintptr_t slot, rgc_swept *swept)
{
    uintptr_t first = slot;
    size_t objects = 0;
    size_t gap_bytes = 0;
    size_cache sizes = {0};
    while (slot < segment->end) {
        if (rgc_is_gap(segment, slot)) {
            size_t size = *(const size_t *)slot;
            if (size & RGC_KEPT_BUFFER) {
                break;
            }
            rgc_flip_granule(segment, slot);
            gap_bytes += size;
            slot += size;
        } else if (rgc_granule_is_set(segment, slot + RGC_GRANULE)) {
            break;
        } else {
            objects++;
            slot += cached_size_at(&sizes, slot);
        }
    }
    swept->freed_objects += objects;
    swept->freed_bytes += slot - first - gap_bytes;
    return slot;
}

// Steps over live objects and kept buffers. Clears their marks.
HOT_INLINE uintptr_t pass_survivors(rgc_segment *segment, uintptr_t slot)
{
    size_cache sizes = {0};
    while (slot < segment->end) {
        size_t size = 0;
        if (rgc_is_gap(segment, slot)) {
            size = *(const size_t *)slot;
            if (!(size & RGC_KEPT_BUFFER)) {
                break;
            }
            size -= RGC_KEPT_BUFFER;
        } else if (rgc_granule_is_set(segment, slot + RGC_GRANULE)) {
            rgc_flip_granule(segment, slot + RGC_GRANULE);
            size = cached_size_at(&sizes, slot);
        } else {
            break;
        }
        rgc_record_slot(segment, slot);
        slot += size;
    }
    return slot;
}

static void sweep_segment(rgc_space *space, rgc_segment *segment, rgc_swept *swept)
{
    __builtin_memset(segment->bricks, 0, segment->start - (uintptr_t)segment->bricks);
    for (uintptr_t start = segment->start; start < segment->end;) {
        size_t freed_before = swept->freed_bytes;
        uintptr_t end = pass_garbage(segment, start, swept);
        if (rgc_poisons(space->pages->config) && swept->freed_bytes != freed_before) {
            __builtin_memset((void *)start, RGC_POISON, end - start);
        }
        segment->empty = end - start == segment->end - segment->start;
        if (!segment->empty) {
            rgc_add_gap(space, segment, start, end);
        }
        start = pass_survivors(segment, end);
    }
}

rgc_swept rgc_space_sweep(rgc_space *space, rgc_collection_kind kind)
{
    (void)kind;
    rgc_swept swept = {0};
    __builtin_memset(space->chains, 0, sizeof space->chains);
    for (size_t index = 0; index < space->count; index++) {
        sweep_segment(space, space->segments[index], &swept);
    }
    return swept;
}
