// The segments heap's part in a collection: rescanning after an overflow, and the sweep.
#include "../src/core.h"

#if RGC_HEAP == RGC_HEAP_SEGMENTS

// The sweep has already cleared them.
void rgc_space_forget_marks(rgc_heap *heap)
{
    (void)heap;
}

void rgc_space_defer(rgc_heap *heap, uintptr_t object)
{
    rgc_segment *segment = rgc_segment_at(&heap->space, object);
    if (segment->rescan_to == 0 || object < segment->rescan_from) {
        segment->rescan_from = object;
    }
    segment->rescan_to = rgc_max(segment->rescan_to, object);
}

void rgc_space_rescan(rgc_heap *heap, rgc_marker *marker)
{
    for (size_t index = 0; index < heap->space.count; index++) {
        rgc_segment *segment = heap->space.segments[index];
        uintptr_t last = segment->rescan_to;
        segment->rescan_to = 0;
        for (uintptr_t object = segment->rescan_from; last != 0 && object <= last;) {
            uintptr_t slot = object - RGC_HEADER_SIZE;
            if (!rgc_is_gap(segment, slot) &&
                rgc_granule_is_set(segment, rgc_mark_granule(object))) {
                rgc_mark_again(marker, object);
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

RGC_INLINE size_t cached_size_at(size_cache *cache, uintptr_t slot)
{
    const rgc_object *object = (const rgc_object *)(slot + RGC_HEADER_SIZE);
    if (!RGC_MINIMAL && cache->size != 0 && object->type == cache->type) {
        return cache->size;
    }
    size_t size = rgc_object_slot_size(slot);
    if (!RGC_MINIMAL && !rgc_type_has_elements(object->type)) {
        *cache = (size_cache){object->type, size};
    }
    return size;
}

// Steps over dead objects and gaps, up to the next slot that stays as it is. Clears their bits.
RGC_INLINE uintptr_t pass_garbage(rgc_segment *segment, uintptr_t slot, rgc_collection *collection)
{
    uintptr_t first = slot;
    size_t objects = 0;
    size_t gap_bytes = 0;
    size_cache sizes = {0};
    while (slot < segment->end) {
        if (rgc_is_gap(segment, slot)) {
            size_t size = *(const size_t *)slot;
            if (RGC_THREADS && (size & RGC_KEPT_BUFFER)) {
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
    collection->freed_objects += RGC_STATISTICS ? objects : 0;
    collection->freed_bytes += slot - first - gap_bytes;
    return slot;
}

// Steps over live objects and kept buffers. Clears their marks.
RGC_INLINE uintptr_t pass_survivors(rgc_segment *segment, uintptr_t slot)
{
    size_cache sizes = {0};
    while (slot < segment->end) {
        size_t size = 0;
        if (rgc_is_gap(segment, slot)) {
            size = *(const size_t *)slot;
            if (!RGC_THREADS || !(size & RGC_KEPT_BUFFER)) {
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

static void sweep_segment(rgc_heap *heap, rgc_segment *segment, rgc_collection *collection)
{
    __builtin_memset(segment->bricks, 0, segment->start - (uintptr_t)segment->bricks);
    for (uintptr_t start = segment->start; start < segment->end;) {
        uint64_t freed_before = collection->freed_bytes;
        uintptr_t end = pass_garbage(segment, start, collection);
        if (rgc_poisons(heap) && collection->freed_bytes != freed_before) {
            __builtin_memset((void *)start, RGC_POISON, end - start);
        }
        segment->empty = end - start == segment->end - segment->start;
        if (!segment->empty) {
            rgc_add_gap(&heap->space, segment, start, end);
        }
        start = pass_survivors(segment, end);
    }
}

void rgc_space_sweep(rgc_heap *heap, rgc_collection *collection)
{
    __builtin_memset(heap->space.chains, 0, sizeof heap->space.chains);
    for (size_t index = 0; index < heap->space.count; index++) {
        sweep_segment(heap, heap->space.segments[index], collection);
    }
}

#endif
