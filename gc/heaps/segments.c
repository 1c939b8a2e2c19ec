#include "../src/core.h"

#if RGC_HEAP == RGC_HEAP_SEGMENTS

enum {
    BRICK_SIZE = 1024,
    BYTES_PER_BITS_BYTE = 8 * RGC_GRANULE,
    BUFFER_SIZE = 8192,
    SMALLEST_SEGMENT = 4 * RGC_PAGE_SIZE,
    SEGMENT_GROWTH_DIVISOR = 8, // a new segment is at most this part of the heap
    BIN_STEP_LOG = 2,           // four bins to each doubling
    KEPT_BUFFER = 1,
};

// --- Slots and bricks

static void record_slot(rgc_segment *segment, uintptr_t slot)
{
    size_t offset = slot - segment->start;
    uint8_t *brick = &segment->bricks[offset / BRICK_SIZE];
    uint8_t entry = (uint8_t)(offset % BRICK_SIZE / RGC_GRANULE + 1);
    if (*brick == 0 || *brick > entry) {
        *brick = entry;
    }
}

static uintptr_t known_slot_before(const rgc_segment *segment, uintptr_t address)
{
    size_t index = segment->single ? 0 : (address - segment->start) / BRICK_SIZE;
    for (; index > 0; index--) {
        size_t entry = segment->bricks[index];
        uintptr_t slot = segment->start + index * BRICK_SIZE + (entry - 1) * RGC_GRANULE;
        if (entry != 0 && slot <= address) {
            return slot;
        }
    }
    return segment->start;
}

RGC_INLINE bool is_gap(rgc_segment *segment, uintptr_t slot)
{
    return rgc_granule_is_set(segment, slot);
}

RGC_INLINE size_t object_slot_size(uintptr_t slot)
{
    return rgc_slot_size(rgc_object_size((const rgc_object *)(slot + RGC_HEADER_SIZE)));
}

RGC_INLINE size_t size_at(rgc_segment *segment, uintptr_t slot)
{
    if (is_gap(segment, slot)) {
        return ((const rgc_gap *)slot)->size & ~(size_t)KEPT_BUFFER;
    }
    return object_slot_size(slot);
}

static void flip_granule(rgc_segment *segment, uintptr_t address)
{
    *rgc_granule_byte(segment, address) ^= rgc_granule_bit(segment, address);
}

uintptr_t rgc_space_find(rgc_heap *heap, uintptr_t address)
{
    rgc_segment *segment = rgc_segment_at(&heap->space, address);
    if (segment == NULL) {
        return 0;
    }
    uintptr_t slot = known_slot_before(segment, address);
    for (size_t size = 0; address - slot >= (size = size_at(segment, slot));) {
        slot += size;
    }
    return is_gap(segment, slot) ? 0 : slot + RGC_HEADER_SIZE;
}

void rgc_space_walk(rgc_heap *heap, rgc_object_visitor visit, void *context)
{
    for (size_t index = 0; index < heap->space.count; index++) {
        rgc_segment *segment = heap->space.segments[index];
        for (uintptr_t slot = segment->start; slot < segment->end;) {
            // The verifier is to report a damaged object before the walk trips over it.
            size_t room = segment->end - slot;
            bool is_object = !is_gap(segment, slot);
            if (is_object && !rgc_has_plausible_type(slot + RGC_HEADER_SIZE)) {
                visit(context, (void *)(slot + RGC_HEADER_SIZE), room);
                break;
            }
            size_t size = rgc_min(size_at(segment, slot), room);
            if (is_object) {
                visit(context, (void *)(slot + RGC_HEADER_SIZE), size);
            }
            slot += size;
        }
    }
}

// --- Free lists

static unsigned bin_of(size_t size)
{
    unsigned log = rgc_log2(size);
    size_t steps = size >> (log - BIN_STEP_LOG); // from 4 to 7
    size_t doublings = log - rgc_log2(RGC_SMALLEST_SLOT);
    size_t bin = (doublings << BIN_STEP_LOG) + steps - (1 << BIN_STEP_LOG);
    return (unsigned)rgc_min(bin, RGC_BIN_COUNT - 1);
}

static void add_gap(rgc_space *space, rgc_segment *segment, uintptr_t start, uintptr_t end)
{
    if (start == end) {
        return;
    }
    rgc_gap *gap = (rgc_gap *)start;
    size_t size = end - start;
    *(size_t *)gap = size;
    flip_granule(segment, start);
    record_slot(segment, start);
    if (size >= RGC_SMALLEST_SLOT) {
        rgc_free_lists *lists = &space->chains[!RGC_MINIMAL && segment->pinned];
        unsigned bin = bin_of(size);
        gap->next = lists->bins[bin];
        lists->bins[bin] = gap;
        lists->filled |= (uint64_t)1 << bin;
    }
}

// Takes from the largest bin, so that buffers are long and refills few. That bin may be the size's
// own, where only some gaps fit; `tries` bounds the search there.
static rgc_gap *take_gap(rgc_free_lists *lists, size_t size, size_t tries)
{
    if (lists->filled >> bin_of(size) == 0) {
        return NULL;
    }
    unsigned bin = rgc_log2(lists->filled);
    for (rgc_gap **link = &lists->bins[bin]; *link != NULL && tries-- > 0; link = &(*link)->next) {
        rgc_gap *gap = *link;
        if (gap->size >= size) {
            *link = gap->next;
            lists->filled ^= (uint64_t)(lists->bins[bin] == NULL) << bin;
            return gap;
        }
    }
    return NULL;
}

// --- The table of segments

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

// What comes before the slots, in a segment whose tables cover `size` bytes.
static size_t tables_size(size_t size)
{
    return rgc_round_up(sizeof(rgc_segment) + size / BYTES_PER_BITS_BYTE + size / BRICK_SIZE,
                        RGC_GRANULE);
}

static rgc_segment *add_segment(rgc_heap *heap, size_t size, size_t covered, bool pinned)
{
    rgc_space *space = &heap->space;
    rgc_segment *segment = make_room_in_table(heap) ? rgc_acquire(heap, size, RGC_PAGE_SIZE) : NULL;
    if (segment == NULL) {
        return NULL;
    }
    segment->size = size;
    segment->start = (uintptr_t)segment + tables_size(covered);
    segment->end = (uintptr_t)segment + size;
    segment->bricks = segment->bits + covered / BYTES_PER_BITS_BYTE;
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
        bool is_empty =
            is_gap(segment, segment->start) && ((const rgc_gap *)segment->start)->size == capacity;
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

// --- Allocation

RGC_INLINE bool is_set_apart(uint32_t flags)
{
    return !RGC_MINIMAL && (flags & RGC_PINNED);
}

// Adds a segment that several objects can share, if one that suits the heap's size has room.
static bool add_shared_segment(rgc_heap *heap, size_t slot_size, bool pinned)
{
    size_t share = rgc_load_size(&heap->acquired_bytes) / SEGMENT_GROWTH_DIVISOR;
    size_t size = (size_t)1 << rgc_log2(pinned ? SMALLEST_SEGMENT : share | SMALLEST_SEGMENT);
    for (size = rgc_min(size, heap->config.chunk_size);
         size >= RGC_PAGE_SIZE && size / 2 >= slot_size; size /= 2) {
        rgc_segment *segment = add_segment(heap, size, size, pinned);
        if (segment != NULL) {
            add_gap(&heap->space, segment, segment->start, segment->end);
            return true;
        }
    }
    return false;
}

static uintptr_t reserve_single(rgc_thread *thread, size_t slot_size, bool pinned)
{
    size_t size = tables_size(BRICK_SIZE) + slot_size;
    rgc_segment *segment = add_segment(thread->heap, size, BRICK_SIZE, pinned);
    if (segment == NULL) {
        return 0;
    }
    segment->single = true;
    thread->claimed_bytes += slot_size;
    return segment->start + RGC_HEADER_SIZE;
}

uintptr_t rgc_space_carve(rgc_thread *thread, size_t slot_size, uint32_t flags)
{
    return is_set_apart(flags) ? 0 : rgc_bump(thread->cursors, slot_size);
}

uintptr_t rgc_space_reserve(rgc_thread *thread, size_t slot_size, uint32_t flags,
                            size_t *dirty_size)
{
    rgc_heap *heap = thread->heap;
    bool pinned = is_set_apart(flags);
    bool starts_buffer = !pinned && slot_size < BUFFER_SIZE && !rgc_is_stressed(heap);
    if (starts_buffer) {
        rgc_space_settle(thread, false);
    }
    rgc_free_lists *lists = &heap->space.chains[pinned];
    rgc_gap *gap = take_gap(lists, slot_size, 1);
    if (gap == NULL) {
        add_shared_segment(heap, slot_size, pinned);
        gap = take_gap(lists, slot_size, SIZE_MAX);
    }
    if (gap == NULL) {
        return reserve_single(thread, slot_size, pinned);
    }
    uintptr_t slot = (uintptr_t)gap;
    size_t size = starts_buffer ? rgc_min(gap->size, BUFFER_SIZE) : slot_size;
    rgc_segment *segment = rgc_segment_at(&heap->space, slot);
    flip_granule(segment, slot);
    add_gap(&heap->space, segment, slot + size, slot + gap->size);
    uintptr_t object = slot + RGC_HEADER_SIZE;
    if (starts_buffer) {
        thread->cursors[0] = (rgc_cursor){object + slot_size, object + size};
    }
    thread->claimed_bytes += size;
    *dirty_size = size;
    return object;
}

void rgc_space_settle(rgc_thread *thread, bool keep)
{
    rgc_cursor *cursor = thread->cursors;
    size_t size = cursor->limit - cursor->next;
    uintptr_t slot = cursor->next - RGC_HEADER_SIZE;
    if (size == 0) {
        return;
    }
    rgc_segment *segment = rgc_segment_at(&thread->heap->space, slot);
    if (RGC_THREADS && keep) {
        // The thread may have begun to write an object here.
        __builtin_memcpy(thread->buffers, (void *)slot, sizeof(size_t));
        *(size_t *)slot = size | KEPT_BUFFER;
        flip_granule(segment, slot);
        return;
    }
    add_gap(&thread->heap->space, segment, slot, slot + size);
    thread->claimed_bytes -= size;
    *cursor = (rgc_cursor){0};
}

void rgc_space_unsettle(rgc_thread *thread)
{
    uintptr_t slot = thread->cursors->next - RGC_HEADER_SIZE;
    if (thread->cursors->next != thread->cursors->limit) {
        __builtin_memcpy((void *)slot, thread->buffers, sizeof(size_t));
        flip_granule(rgc_segment_at(&thread->heap->space, slot), slot);
    }
}

// --- Collection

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
            if (!is_gap(segment, slot) && rgc_granule_is_set(segment, rgc_mark_granule(object))) {
                rgc_mark_again(marker, object);
            }
            object += size_at(segment, slot);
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
    size_t size = object_slot_size(slot);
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
        if (is_gap(segment, slot)) {
            size_t size = *(const size_t *)slot;
            if (RGC_THREADS && (size & KEPT_BUFFER)) {
                break;
            }
            flip_granule(segment, slot);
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
        if (is_gap(segment, slot)) {
            size = *(const size_t *)slot;
            if (!RGC_THREADS || !(size & KEPT_BUFFER)) {
                break;
            }
            size -= KEPT_BUFFER;
        } else if (rgc_granule_is_set(segment, slot + RGC_GRANULE)) {
            flip_granule(segment, slot + RGC_GRANULE);
            size = cached_size_at(&sizes, slot);
        } else {
            break;
        }
        record_slot(segment, slot);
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
            add_gap(&heap->space, segment, start, end);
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
            add_gap(space, segment, segment->start, segment->end);
        }
        space->segments[kept++] = segment;
    }
    space->count = kept;
    if (!RGC_MINIMAL) {
        __builtin_memset(space->hints, 0, sizeof space->hints);
    }
}

#endif
