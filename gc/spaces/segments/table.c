// The segments heap's dealings with the host, and finding a segment or an object from an address.
#include "../space.h"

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

static bool make_room_in_table(rgc_space *space)
{
    if (space->count < space->capacity) {
        return true;
    }
    size_t old_size = space->capacity * sizeof(void *);
    size_t size = rgc_max(2 * old_size, RGC_PAGE_SIZE);
    rgc_segment **table = rgc_acquire(space->pages, size);
    if (table == NULL) {
        return false;
    }
    for (size_t index = 0; index < space->count; index++) {
        table[index] = space->segments[index];
    }
    rgc_release(space->pages, space->segments, old_size);
    space->segments = table;
    space->capacity = size / sizeof(void *);
    return true;
}

size_t rgc_tables_size(size_t size)
{
    return rgc_round_up(
        sizeof(rgc_segment) + size / RGC_BYTES_PER_BITS_BYTE + size / RGC_BRICK_SIZE, RGC_GRANULE);
}

rgc_segment *rgc_add_segment(rgc_space *space, size_t size, size_t covered, bool pinned)
{
    if (!make_room_in_table(space)) {
        return NULL;
    }
    bool is_shared = covered == size;
    rgc_segment *segment = rgc_acquire_for_objects(space->pages, size, RGC_PAGE_SIZE, is_shared);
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
#if RGC_FAST_PATHS
    space->hint_shift = rgc_log2(RGC_LOAD(&space->pages->committed) / RGC_HINT_COUNT) + 1;
#endif
    return segment;
}

bool rgc_space_contains(rgc_space *space, uintptr_t address)
{
    return rgc_search_segments(space, address) != NULL;
}

// The room for slots in the segments that are empty, or in those that are not.
static size_t capacity_of_segments(const rgc_space *space, bool counts_empty)
{
    size_t total = 0;
    for (size_t index = 0; index < space->count; index++) {
        rgc_segment *segment = space->segments[index];
        size_t capacity = segment->end - segment->start;
        bool is_empty = rgc_is_gap(segment, segment->start) &&
                        ((const rgc_gap *)segment->start)->size == capacity;
        total += is_empty == counts_empty ? capacity : 0;
    }
    return total;
}

size_t rgc_space_occupied_bytes(const rgc_space *space)
{
    return capacity_of_segments(space, false);
}

size_t rgc_space_empty_bytes(const rgc_space *space)
{
    return capacity_of_segments(space, true);
}

void rgc_space_destroy(rgc_space *space)
{
    for (size_t index = 0; index < space->count; index++) {
        rgc_release(space->pages, space->segments[index], space->segments[index]->size);
    }
    rgc_release(space->pages, space->segments, space->capacity * sizeof(void *));
}

void rgc_space_trim(rgc_space *space, size_t spare_bytes, bool keeps_recent)
{
    (void)keeps_recent;
    size_t kept = 0;
    for (size_t index = 0; index < space->count; index++) {
        rgc_segment *segment = space->segments[index];
        if (segment->empty && (segment->single || segment->size > spare_bytes)) {
            rgc_release(space->pages, segment, segment->size);
            continue;
        }
        if (segment->empty) {
            spare_bytes -= segment->size;
            rgc_add_gap(space, segment, segment->start, segment->end);
        }
        space->segments[kept++] = segment;
    }
    space->count = kept;
    __builtin_memset(space->hints, 0, sizeof space->hints);
}

#if RIGEL_ASSERTIONS
void rgc_space_check(rgc_space *space)
{
    for (size_t index = 0; index < space->count; index++) {
        rgc_segment *segment = space->segments[index];
        RIGEL_ASSERT(index == 0 || space->segments[index - 1]->end <= (uintptr_t)segment);
        RIGEL_ASSERT(segment->first_deferred == 0 && segment->last_deferred == 0);
        uintptr_t slot = segment->start;
        while (slot < segment->end) {
            slot += rgc_size_at(segment, slot);
        }
        RIGEL_ASSERT(slot == segment->end);
    }
}
#endif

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

uintptr_t rgc_space_find(rgc_space *space, uintptr_t address)
{
    rgc_segment *segment = rgc_segment_at(space, address);
    if (segment == NULL) {
        return 0;
    }
    uintptr_t slot = known_slot_before(segment, address);
    for (size_t size = 0; address - slot >= (size = rgc_size_at(segment, slot));) {
        slot += size;
    }
    return rgc_is_gap(segment, slot) ? 0 : slot + RGC_HEADER_SIZE;
}

void rgc_space_walk(rgc_space *space, rgc_object_visitor visit, void *context)
{
    for (size_t index = 0; index < space->count; index++) {
        rgc_segment *segment = space->segments[index];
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
