// Small objects in the blocks heap. A thread owns one block for each size class that it uses, and
// works through it from start to end, a run of free slots at a time. That is also the sweep.
#include "../src/core.h"

#if RGC_HEAP == RGC_HEAP_BLOCKS

enum {
    // Zeroed just before use, while the next is fetched. With one more slot it stays within the
    // 2 KiB above which glibc's memset takes a slower way on some processors.
    STRETCH_BYTES = 1792,
    LARGEST_CLASS_SIZE = RGC_BLOCK_SIZE / 2,
    LARGEST_EXACT_CLASS = RGC_LARGEST_INLINE_SLOT / RGC_GRANULE,
    LARGEST_EXACT_LOG = 8,
    CLASS_STEP_LOG = 2, // past the exact classes, there are four to each doubling
};

// Rounds `*slot_size` up to its class's.
static size_t size_class_of(size_t *slot_size)
{
    if (*slot_size <= RGC_LARGEST_INLINE_SLOT) {
        return *slot_size / RGC_GRANULE;
    }
    unsigned log = rgc_log2(*slot_size - 1);
    size_t steps = ((*slot_size - 1) >> (log - CLASS_STEP_LOG)) + 1;
    *slot_size = steps << (log - CLASS_STEP_LOG);
    size_t doublings = log - LARGEST_EXACT_LOG;
    return LARGEST_EXACT_CLASS + (doublings << CLASS_STEP_LOG) + steps - (1 << CLASS_STEP_LOG);
}

RGC_INLINE void zero_small_slot(char *slot, size_t size)
{
    const size_t step = (size_t)2 * RGC_GRANULE;
    for (size_t offset = 0; offset + step < size; offset += step) {
        __builtin_memset(slot + offset, 0, step);
        __asm__("" : "+r"(offset)); // or the loop becomes a call of memset
    }
    __builtin_memset(slot + size - step, 0, step);
}

RGC_INLINE size_t end_of_word(const rgc_block *block, size_t slot)
{
    return rgc_min((slot | (RGC_WORD_BITS - 1)) + 1, block->slot_count);
}

// A bit for each free slot from `slot` to the end of its word of marks.
RGC_INLINE uint64_t free_slots_in_word(const rgc_block *block, size_t slot)
{
    uint64_t free = ~block->marks[slot / RGC_WORD_BITS] >> slot % RGC_WORD_BITS;
    return free & UINT64_MAX >> (RGC_WORD_BITS - (end_of_word(block, slot) - slot));
}

// Zeroes the free slots of the next stretch, from `first` on. Slot by slot where objects lie among
// them: those loops have one length, so they cost no mispredicted branch for each hole.
RGC_OUT_OF_LINE void zero_stretch(rgc_block *block, size_t first)
{
    size_t longest = rgc_slots_in(block, STRETCH_BYTES) + 1;
    size_t end = rgc_min(first + longest, block->slot_count);
    size_t size = block->slot_size;
    size_t slot = rgc_next_slot(block, first, end, true);
    __builtin_memset((void *)(block->start + first * size), 0, (slot - first) * size);
    if (RGC_MINIMAL || size > RGC_LARGEST_INLINE_SLOT || slot - first >= RGC_WORD_BITS / 2) {
        block->zeroed_end = (uint16_t)slot;
        return;
    }
    for (; slot < end; slot = end_of_word(block, slot)) {
        char *base = (char *)block->start + slot * size;
        for (uint64_t free = free_slots_in_word(block, slot); free != 0;) {
            zero_small_slot(base + rgc_take_lowest(&free) * size, size);
        }
    }
    block->zeroed_end = (uint16_t)slot;
}

RGC_PREFETCHES_TO_WRITE static void fetch_stretch(uintptr_t start)
{
    for (size_t offset = 0; offset < STRETCH_BYTES; offset += RGC_CACHE_LINE_SIZE) {
        __builtin_prefetch((const void *)(start + offset), 1);
    }
}

// Claims the zeroed holes that follow a run, as far as one word of marks describes them.
RGC_INLINE uint64_t claim_holes(rgc_block *block)
{
    size_t slot = block->young_end;
    if (slot >= block->zeroed_end || !rgc_bit_is_set(block->marks, slot)) {
        return 0;
    }
    uint64_t holes = free_slots_in_word(block, slot);
    block->young_end = (uint16_t)end_of_word(block, slot);
    block->used += (uint16_t)rgc_count_bits(holes);
    return holes;
}

RGC_INLINE bool open_run(rgc_thread *thread, rgc_cursor *cursor, rgc_block *block)
{
    size_t first = rgc_next_slot(block, block->young_end, block->slot_count, false);
    if (first == block->slot_count) {
        return false;
    }
    size_t longest = rgc_is_stressed(thread->heap) ? 1 : rgc_slots_in(block, STRETCH_BYTES) + 1;
    // A block with no survivors may be zeroed already, but is no nearer for that.
    if (RGC_PREFETCHES && (first >= block->zeroed_end || block->survivors == 0)) {
        fetch_stretch(rgc_slot_object(block, first + longest));
    }
    if (first >= block->zeroed_end) {
        zero_stretch(block, first);
    }
    size_t end = rgc_next_slot(block, first, rgc_min(first + longest, block->zeroed_end), true);
    size_t size = (end - first) * block->slot_size;
    cursor->next = rgc_slot_object(block, first);
    cursor->limit = cursor->next + size;
    block->young_end = (uint16_t)end;
    block->used += (uint16_t)(end - first);
    thread->claimed_bytes += size;
    if (!RGC_MINIMAL && longest > 1 && block->slot_size <= RGC_LARGEST_INLINE_SLOT) {
        thread->holes[cursor - thread->cursors] = claim_holes(block);
    }
    return true;
}

uintptr_t rgc_space_carve(rgc_thread *thread, size_t slot_size, uint32_t flags)
{
    if (slot_size > LARGEST_CLASS_SIZE) {
        return 0;
    }
    uintptr_t object = rgc_space_hop(thread, slot_size, flags);
    if (object != 0) {
        return object;
    }
    rgc_cursor *cursor = rgc_cursor_for(thread, size_class_of(&slot_size), flags);
    if (cursor->next == cursor->limit) {
        rgc_block *block = (rgc_block *)thread->buffers[cursor - thread->cursors];
        if (block == NULL || !open_run(thread, cursor, block)) {
            return 0;
        }
    }
    cursor->next += slot_size;
    return cursor->next - slot_size;
}

uintptr_t rgc_space_reserve(rgc_thread *thread, size_t slot_size, uint32_t flags,
                            size_t *dirty_size)
{
    uintptr_t object = RGC_MINIMAL ? 0 : rgc_share_span(thread, slot_size, flags, dirty_size);
    if (object != 0) {
        return object;
    }
    if (slot_size > LARGEST_CLASS_SIZE) {
        return rgc_own_span(thread, slot_size, flags, dirty_size);
    }
    rgc_space *space = &thread->heap->space;
    size_t index =
        (size_t)(rgc_cursor_for(thread, size_class_of(&slot_size), flags) - thread->cursors);
    while ((object = rgc_space_carve(thread, slot_size, flags)) == 0) {
        rgc_block *block = space->with_room[index];
        if (block != NULL) {
            space->with_room[index] = block->next;
        } else if ((block = rgc_new_span(thread->heap, 1, slot_size, flags)) == NULL) {
            break;
        }
        block->list = (uint8_t)index;
        rgc_note_young(space, block);
        thread->buffers[index] = (uintptr_t)block;
        // Settling reads the frontier from the cursor, even if the block turns out to be full.
        uintptr_t frontier = rgc_slot_object(block, block->young_end);
        thread->cursors[index] = (rgc_cursor){frontier, frontier};
    }
    return object;
}

void rgc_space_settle(rgc_thread *thread, bool keep)
{
    rgc_space *space = &thread->heap->space;
    for (size_t index = 0; index < RGC_CURSOR_COUNT; index++) {
        rgc_block *block = (rgc_block *)thread->buffers[index];
        rgc_cursor *cursor = &thread->cursors[index];
        if (block == NULL) {
            continue;
        }
        block->young_end = (uint16_t)rgc_slots_in(block, cursor->next - block->start);
        block->used -= (uint16_t)rgc_slots_in(block, cursor->limit - cursor->next);
        if (!RGC_MINIMAL) {
            block->used -= (uint16_t)rgc_count_bits(thread->holes[index]);
            thread->holes[index] = 0;
        }
        if (RGC_THREADS && keep) {
            block->held = true;
            continue;
        }
        thread->claimed_bytes -= cursor->limit - cursor->next;
        thread->buffers[index] = 0;
        *cursor = (rgc_cursor){0};
        // Whoever takes it next goes on from young_end.
        block->next = space->with_room[index];
        space->with_room[index] = block;
    }
}

void rgc_space_unsettle(rgc_thread *thread)
{
    for (size_t index = 0; index < RGC_CURSOR_COUNT; index++) {
        rgc_block *block = (rgc_block *)thread->buffers[index];
        if (block != NULL) {
            const rgc_cursor *cursor = &thread->cursors[index];
            block->young_end += (uint16_t)rgc_slots_in(block, cursor->limit - cursor->next);
            block->used += (uint16_t)rgc_slots_in(block, cursor->limit - cursor->next);
            block->held = false;
        }
    }
}

#endif
