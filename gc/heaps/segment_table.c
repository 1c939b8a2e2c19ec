// The segments heap's dealings with the host, and finding a segment or an object from an address.
#include "../src/core.h"

#if RGC_HEAP == RGC_HEAP_SEGMENTS

static size_t segments_up_to(const rgc_space *space, uintptr_t address)
{
    size_t low = 0;
    for (size_t high = space->count; low < high;) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)space->segments[middle] <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

rgc_segment *rgc_search_segments(rgc_space *space, uintptr_t address)
{
    size_t count = segments_up_to(space, address);
    rgc_segment *segment = count > 0 ? space->segments[count - 1] : NULL;
    return segment != NULL && address >= segment->start && address < segment->end ? segment : NULL;
}

static bool make_room_in_table(rgc_heap *heap)
{
    rgc_space *space = &heap->space;
    if (space->count < space->capacity) {
        return true;
    }
    size_t old_size = space->capacity * sizeof(void *);
    size_t size = rgc_max(2 * old_size, RGC_PAGE_SIZE);
    rgc_segment **table = rgc_reacquire(heap, space->segments, old_size, size);
    if (table != NULL) {
        space->segments = table;
        space->capacity = size / sizeof(void *);
    }
    return table != NULL;
}

size_t rgc_tables_size(size_t size)
{
    return rgc_round_up(
        sizeof(rgc_segment) + size / RGC_BYTES_PER_BITS_BYTE + size / RGC_BRICK_SIZE, RGC_GRANULE);
}

rgc_segment *rgc_add_segment(rgc_heap *heap, size_t size, size_t covered, bool pinned)
{
    rgc_space *space = &heap->space;
    rgc_segment *segment = make_room_in_table(heap) ? rgc_acquire(heap, size, RGC_PAGE_SIZE) : NULL;
    if (segment == NULL) {
        return NULL;
    }
    segment->size = size;
    segment->start = (uintptr_t)segment + rgc_tables_size(covered);
    segment->end = (uintptr_t)segment + size;
    segment->bricks = segment->bits + covered / RGC_BYTES_PER_BITS_BYTE;
    segment->pinned = pinned;
    size_t index = segments_up_to(space, (uintptr_t)segment);
    __builtin_memmove(&space->segments[index + 1], &space->segments[index],
                      (space->count++ - index) * sizeof(void *));
    space->segments[index] = segment;
    if (!RGC_MINIMAL) {
        space->hint_shift = rgc_log2(rgc_load_size(&heap->acquired_bytes) / RGC_HINT_COUNT) + 1;
    }
    return segment;
}

bool rgc_space_contains(rgc_heap *heap, uintptr_t address)
{
    return rgc_search_segments(&heap->space, address) != NULL;
}

size_t rgc_space_occupied_bytes(const rgc_heap *heap)
{
    size_t total = 0;
    for (size_t index = 0; index < heap->space.count; index++) {
        rgc_segment *segment = heap->space.segments[index];
        size_t capacity = segment->end - segment->start;
        bool is_empty = rgc_is_gap(segment, segment->start) &&
                        ((const rgc_gap *)segment->start)->size == capacity;
        total += is_empty ? 0 : capacity;
    }
    return total;
}

void rgc_space_destroy(rgc_heap *heap)
{
    rgc_space *space = &heap->space;
    for (size_t index = 0; index < space->count; index++) {
        rgc_release(heap, space->segments[index], space->segments[index]->size);
    }
    rgc_release(heap, space->segments, space->capacity * sizeof(void *));
}

void rgc_space_trim(rgc_heap *heap, size_t spare_bytes)
{
    rgc_space *space = &heap->space;
    size_t kept = 0;
    for (size_t index = 0; index < space->count; index++) {
        rgc_segment *segment = space->segments[index];
        if (segment->empty && (segment->single || segment->size > spare_bytes)) {
            rgc_release(heap, segment, segment->size);
            continue;
        }
        if (segment->empty) {
            spare_bytes -= segment->size;
            rgc_add_gap(space, segment, segment->start, segment->end);
        }
        space->segments[kept++] = segment;
    }
    space->count = kept;
    if (!RGC_MINIMAL) {
        __builtin_memset(space->hints, 0, sizeof space->hints);
    }
}

// --- Finding objects

static uintptr_t known_slot_before(const rgc_segment *segment, uintptr_t address)
{
    size_t index = segment->single ? 0 : (address - segment->start) / RGC_BRICK_SIZE;
    for (; index > 0; index--) {
        size_t entry = segment->bricks[index];
        uintptr_t slot = segment->start + index * RGC_BRICK_SIZE + (entry - 1) * RGC_GRANULE;
        if (entry != 0 && slot <= address) {
            return slot;
        }
    }
    return segment->start;
}

uintptr_t rgc_space_find(rgc_heap *heap, uintptr_t address)
{
    rgc_segment *segment = rgc_segment_at(&heap->space, address);
    if (segment == NULL) {
        return 0;
    }
    uintptr_t slot = known_slot_before(segment, address);
    for (size_t size = 0; address - slot >= (size = rgc_size_at(segment, slot));) {
        slot += size;
    }
    return rgc_is_gap(segment, slot) ? 0 : slot + RGC_HEADER_SIZE;
}

void rgc_space_walk(rgc_heap *heap, rgc_object_visitor visit, void *context)
{
    for (size_t index = 0; index < heap->space.count; index++) {
        rgc_segment *segment = heap->space.segments[index];
        for (uintptr_t slot = segment->start; slot < segment->end;) {
            // The verifier is to report a damaged object before the walk trips over it.
            size_t room = segment->end - slot;
            bool is_object = !rgc_is_gap(segment, slot);
            if (is_object && !rgc_has_plausible_type(slot + RGC_HEADER_SIZE)) {
                visit(context, (void *)(slot + RGC_HEADER_SIZE), room);
                break;
            }
            size_t size = rgc_min(rgc_size_at(segment, slot), room);
            if (is_object) {
                visit(context, (void *)(slot + RGC_HEADER_SIZE), size);
            }
            slot += size;
        }
    }
}

#endif
