// Allocation in the segments heap. Gaps wait in free lists, and a thread bumps through part of one.
#include "../space.h"

enum {
    BUFFER_SIZE = 8192,
    SMALLEST_SEGMENT = 4 * RGC_PAGE_SIZE,
    SEGMENT_GROWTH_DIVISOR = 8, // a new segment is at most this part of the heap
    BIN_STEP_LOG = 2,           // four bins to each doubling
};

// --- Free lists

static unsigned bin_of(size_t size)
{
    unsigned log = rgc_log2(size);
    size_t steps = size >> (log - BIN_STEP_LOG); // from 4 to 7
    size_t doublings = log - rgc_log2(RGC_SMALLEST_SLOT);
    size_t bin = (doublings << BIN_STEP_LOG) + steps - (1 << BIN_STEP_LOG);
    return (unsigned)rgc_min(bin, RGC_BIN_COUNT - 1);
}

void rgc_add_gap(rgc_space *space, rgc_segment *segment, uintptr_t start, uintptr_t end)
{
    if (start == end) {
        return;
    }
    rgc_gap *gap = (rgc_gap *)start;
    size_t size = end - start;
    *(size_t *)gap = size;
    rgc_flip_granule(segment, start);
    rgc_record_slot(segment, start);
    if (size >= RGC_SMALLEST_SLOT) {
        rgc_free_lists *lists = &space->chains[segment->pinned];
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

// --- Allocation

// Adds a segment that several objects can share, if one that suits the heap's size has room.
static void add_shared_segment(rgc_space *space, size_t slot_size, bool pinned)
{
    size_t share = RGC_LOAD(&space->pages->committed) / SEGMENT_GROWTH_DIVISOR;
    size_t size = (size_t)1 << rgc_log2(pinned ? SMALLEST_SEGMENT : share | SMALLEST_SEGMENT);
    for (size = rgc_min(size, space->pages->config->chunk_size);
         size >= RGC_PAGE_SIZE && size / 2 >= slot_size; size /= 2) {
        rgc_segment *segment = rgc_add_segment(space, size, size, pinned);
        if (segment != NULL) {
            rgc_add_gap(space, segment, segment->start, segment->end);
            return;
        }
    }
}

static uintptr_t claim_single(rgc_space *space, rgc_thread *thread, size_t slot_size, bool pinned)
{
    size_t size = rgc_tables_size(RGC_BRICK_SIZE) + slot_size;
    rgc_segment *segment = rgc_add_segment(space, size, RGC_BRICK_SIZE, pinned);
    if (segment == NULL) {
        return 0;
    }
    segment->single = true;
    thread->claimed_bytes += slot_size;
    return segment->start + RGC_HEADER_SIZE;
}

uintptr_t rgc_space_carve(const rgc_space *space, rgc_thread *thread, size_t slot_size,
                          uint32_t flags)
{
    (void)space;
    return flags & RGC_PINNED ? 0 : rgc_bump(thread->cursors, slot_size);
}

uintptr_t rgc_space_claim(rgc_space *space, rgc_thread *thread, size_t slot_size, uint32_t flags,
                          size_t *dirty_size)
{
    bool pinned = (flags & RGC_PINNED) != 0;
    bool starts_buffer =
        !pinned && slot_size < BUFFER_SIZE && !rgc_is_stressed(space->pages->config);
    if (starts_buffer) {
        rgc_space_settle(space, thread);
    }
    rgc_free_lists *lists = &space->chains[pinned];
    rgc_gap *gap = take_gap(lists, slot_size, 1);
    if (gap == NULL) {
        add_shared_segment(space, slot_size, pinned);
        gap = take_gap(lists, slot_size, SIZE_MAX);
    }
    if (gap == NULL) {
        return claim_single(space, thread, slot_size, pinned);
    }
    uintptr_t slot = (uintptr_t)gap;
    size_t size = starts_buffer ? rgc_min(gap->size, BUFFER_SIZE) : slot_size;
    rgc_segment *segment = rgc_segment_at(space, slot);
    rgc_flip_granule(segment, slot);
    rgc_add_gap(space, segment, slot + size, slot + gap->size);
    uintptr_t object = slot + RGC_HEADER_SIZE;
    if (starts_buffer) {
        thread->cursors[0] = (rgc_cursor){object + slot_size, object + size};
    }
    thread->claimed_bytes += size;
    *dirty_size = size;
    return object;
}

void rgc_space_settle(rgc_space *space, rgc_thread *thread)
{
    rgc_cursor *cursor = thread->cursors;
    size_t size = cursor->limit - cursor->next;
    uintptr_t slot = cursor->next - RGC_HEADER_SIZE;
    if (size != 0) {
        rgc_add_gap(space, rgc_segment_at(space, slot), slot, slot + size);
    }
    thread->claimed_bytes -= size;
    *cursor = (rgc_cursor){0};
}

// The rest of the buffer passes for a gap. The thread may have begun to write an object there, so
// the word that this overwrites is kept for it.
void rgc_space_settle_in_place(rgc_space *space, rgc_thread *thread)
{
    size_t size = thread->cursors->limit - thread->cursors->next;
    uintptr_t slot = thread->cursors->next - RGC_HEADER_SIZE;
    if (size != 0) {
        __builtin_memcpy(&thread->buffers.word, (void *)slot, sizeof thread->buffers.word);
        *(size_t *)slot = size | RGC_KEPT_BUFFER;
        rgc_flip_granule(rgc_segment_at(space, slot), slot);
    }
}

void rgc_space_unsettle(rgc_space *space, rgc_thread *thread)
{
    uintptr_t slot = thread->cursors->next - RGC_HEADER_SIZE;
    if (thread->cursors->next != thread->cursors->limit) {
        __builtin_memcpy((void *)slot, &thread->buffers.word, sizeof thread->buffers.word);
        rgc_flip_granule(rgc_segment_at(space, slot), slot);
    }
}
