// Claiming slots from blocks, under the lock.
//
// Threads share blocks: each claims a range of slots at a block's frontier as its buffer. A
// thread's first buffer for a size is a slot or two, and each next one twice as long, up to a whole
// block. So a thread holds no more than it has lately used, however many threads and sizes there
// are, and a busy one takes the lock once for each block.
#include "../space.h"

#include "lists.h"
#include "pool.h"

enum {
    SHORTEST_BUFFER_SHIFT = 7,
    MOST_DOUBLINGS = RGC_BLOCK_SHIFT - SHORTEST_BUFFER_SHIFT,
};

static bool is_kept_apart(const rgc_space *space, uint32_t flags)
{
    return (flags & RGC_PINNED) && rgc_compacts(space->pages->config);
}

static size_t list_for(const rgc_space *space, size_t size_class, uint32_t flags)
{
    size_t list = 2 * size_class + (flags & RGC_REFERENCES);
    return is_kept_apart(space, flags) ? RGC_MOVABLE_LIST_COUNT + list : list;
}

// Small pinned objects with references hold a program's statics. They are few and of every size, so
// a block for each size would waste far more than rounding them to a power of two does.
static rgc_size_class class_for(const rgc_space *space, size_t slot_size, uint32_t flags)
{
    if (is_kept_apart(space, flags) && (flags & RGC_REFERENCES) &&
        slot_size <= RGC_LARGEST_BUFFERED_SLOT) {
        slot_size = (size_t)2 << rgc_log2(slot_size - 1);
    }
    return rgc_class_of(slot_size);
}

// The first block on the list that has a free slot at its frontier, or else a new one, or null.
static rgc_block *block_with_room(rgc_space *space, rgc_size_class size_class, size_t list)
{
    for (rgc_block *block; (block = space->with_room[list]) != NULL;) {
        size_t first_free = rgc_next_slot(block, block->frontier, block->slot_count, false);
        block->frontier = (uint16_t)first_free;
        if (first_free < block->slot_count) {
            return block;
        }
        rgc_unlist_first(space, list);
    }
    rgc_block *block = rgc_take_span(space, size_class, list);
    if (block != NULL) {
        rgc_list_block(space, block);
    }
    return block;
}

// Claims the free slot at the block's frontier, and up to `more_bytes` after it.
static rgc_buffer claim_slots(rgc_space *space, rgc_block *block, size_t more_bytes)
{
    uint16_t first = block->frontier;
    uint16_t end =
        (uint16_t)rgc_min(first + 1 + rgc_slots_in(block, more_bytes), block->slot_count);
    block->frontier = end;
    rgc_note_young(space, block);
    return (rgc_buffer){first, first, block->is_zeroed ? end : first, end};
}

// The block of a cursor's buffer, or null if it has none. A cursor's limit is the object after its
// last run, which may lie past the block.
HOT_INLINE rgc_block *block_of_cursor(const rgc_space *space, const rgc_cursor *cursor)
{
    return cursor->limit != 0 ? rgc_block_at(space, cursor->limit - RGC_HEADER_SIZE - 1) : NULL;
}

// Records that the buffer's slots hold objects up to `reached`. Those that the thread passed over
// hold old ones, so it needs no list of its own.
static void record_objects(rgc_block *block, rgc_buffer *buffer, size_t reached)
{
    RIGEL_ASSERT(buffer->first <= reached && reached <= buffer->end);
    uint64_t *allocated = block->bits->allocated;
    for (size_t slot = buffer->first; slot < reached;) {
        size_t end = rgc_end_of_word(slot, reached);
        allocated[slot / RGC_WORD_BITS] |= rgc_low_bits(end - slot) << slot % RGC_WORD_BITS;
        slot = end;
    }
    buffer->first = (uint16_t)reached;
}

// The rest of a buffer goes back to its block if no other thread has claimed slots behind it.
// Otherwise it waits for the next sweep.
static void end_buffer(rgc_space *space, rgc_thread *thread, size_t index)
{
    rgc_buffer *buffer = &thread->buffers.of_cursor[index];
    rgc_cursor *cursor = &thread->cursors[index];
    rgc_block *block = block_of_cursor(space, cursor);
    if (block == NULL) {
        return;
    }
    record_objects(block, buffer, rgc_slot_at(block, cursor->next));
    if (block->frontier == buffer->end && buffer->first != buffer->end) {
        block->frontier = buffer->first;
        if (!block->is_listed) {
            rgc_list_block(space, block);
        }
    }
    thread->claimed_bytes -= cursor->limit - cursor->next;
    rgc_forget_holes(thread, index);
    *cursor = (rgc_cursor){0};
}

// How many bytes the cursor's next buffer is to have. A lone thread has nobody to leave any for.
static size_t next_buffer_size(rgc_thread *thread, size_t index)
{
#if RGC_THREADS
    uint8_t *doublings = &thread->buffers.doublings[index];
    size_t size = (size_t)1 << (SHORTEST_BUFFER_SHIFT + *doublings);
    *doublings += *doublings < MOST_DOUBLINGS;
    return size;
#else
    (void)thread, (void)index;
    return RGC_BLOCK_SIZE;
#endif
}

static uintptr_t refill_buffer(rgc_space *space, rgc_thread *thread, rgc_size_class size_class,
                               size_t index)
{
    size_t bytes = next_buffer_size(thread, index);
    end_buffer(space, thread, index);
    rgc_block *block = block_with_room(space, size_class, index);
    if (block == NULL) {
        return 0;
    }
    thread->buffers.of_cursor[index] = claim_slots(space, block, bytes);
    return rgc_take_from_buffer(block, thread, index, rgc_is_stressed(space->pages->config));
}

static uintptr_t claim_one(rgc_space *space, rgc_thread *thread, rgc_size_class size_class,
                           uint32_t flags)
{
    rgc_block *block =
        block_with_room(space, size_class, list_for(space, size_class.number, flags));
    if (block == NULL) {
        return 0;
    }
    size_t slot = claim_slots(space, block, 0).first;
    rgc_set_bit(block->bits->allocated, slot);
    thread->claimed_bytes += size_class.slot_size;
    return rgc_slot_object(block, slot);
}

// The cursor for a request, or RGC_CURSOR_COUNT or more if it has none.
HOT_INLINE size_t cursor_for(const rgc_space *space, size_t slot_size, uint32_t flags)
{
    return slot_size <= RGC_LARGEST_BUFFERED_SLOT
               ? list_for(space, rgc_buffered_class(slot_size), flags)
               : RGC_CURSOR_COUNT;
}

uintptr_t rgc_space_carve(const rgc_space *space, rgc_thread *thread, size_t slot_size,
                          uint32_t flags)
{
    size_t index = cursor_for(space, slot_size, flags);
    if (index >= RGC_CURSOR_COUNT) {
        return 0;
    }
    uintptr_t object = rgc_space_hop(thread, slot_size, flags & RGC_REFERENCES);
    if (object != 0) {
        return object;
    }
    const rgc_block *block = block_of_cursor(space, &thread->cursors[index]);
    bool is_stressed = rgc_is_stressed(space->pages->config);
    return block != NULL ? rgc_take_from_buffer(block, thread, index, is_stressed) : 0;
}

uintptr_t rgc_space_claim(rgc_space *space, rgc_thread *thread, size_t slot_size, uint32_t flags,
                          size_t *dirty_size)
{
    rgc_size_class size_class = class_for(space, slot_size, flags);
    size_t index = cursor_for(space, slot_size, flags);
    if (index < RGC_CURSOR_COUNT) {
        uintptr_t object = rgc_space_carve(space, thread, slot_size, flags);
        return object != 0 ? object : refill_buffer(space, thread, size_class, index);
    }
    uintptr_t object = claim_one(space, thread, size_class, flags);
#if RGC_RATIONING
    if (object == 0) {
        // There may still be room for the object, though not for a whole span of its class.
        object = claim_one(space, thread, rgc_class_of_one(slot_size), flags);
    }
#endif
    if (object != 0 && !rgc_block_of(space, object)->is_zeroed) {
        *dirty_size = slot_size;
    }
    return object;
}

void rgc_space_settle(rgc_space *space, rgc_thread *thread)
{
    for (size_t index = 0; index < RGC_CURSOR_COUNT; index++) {
        if (thread->cursors[index].limit != 0) {
#if RGC_THREADS
            thread->buffers.doublings[index] -= thread->buffers.doublings[index] > 0;
#endif
            end_buffer(space, thread, index);
        }
    }
}

void rgc_space_settle_in_place(rgc_space *space, rgc_thread *thread)
{
    for (size_t index = 0; index < RGC_CURSOR_COUNT; index++) {
        const rgc_cursor *cursor = &thread->cursors[index];
        rgc_block *block = block_of_cursor(space, cursor);
        if (block == NULL) {
            continue;
        }
        rgc_buffer *buffer = &thread->buffers.of_cursor[index];
        record_objects(block, buffer, rgc_slot_at(block, cursor->next));
        // Old objects past the run may die, which leaves free slots there that are not zeroed.
        rgc_forget_holes(thread, index);
        buffer->next = (uint16_t)rgc_slot_at(block, cursor->limit);
        buffer->zeroed_end = buffer->next;
        block->role = RGC_BLOCK_HELD;
    }
}

void rgc_space_unsettle(rgc_space *space, rgc_thread *thread)
{
    for (size_t index = 0; index < RGC_CURSOR_COUNT; index++) {
        rgc_block *block = block_of_cursor(space, &thread->cursors[index]);
        if (block != NULL) {
            block->role = RGC_BLOCK_AT_REST;
        }
    }
}
