#include "runs.h"

enum {
    // A stretch is zeroed just before use, while the next is fetched. With one more slot it stays
    // within the 2 KiB above which glibc's memset takes a slower way on some processors.
    STRETCH_BYTES = 1792,
};

#if RGC_FAST_PATHS

// A bit for each free slot of the buffer, from `slot` to the end of its word of marks.
HOT_INLINE uint64_t free_slots_in_word(const rgc_block *block, const rgc_buffer *buffer,
                                       size_t slot)
{
    uint64_t free = ~block->bits->marked[slot / RGC_WORD_BITS] >> slot % RGC_WORD_BITS;
    return free & rgc_low_bits(rgc_end_of_word(slot, buffer->end) - slot);
}

HOT_INLINE void zero_small_slot(char *slot, size_t size)
{
    const size_t step = (size_t)2 * RGC_GRANULE;
    for (size_t offset = 0; offset + step < size; offset += step) {
        __builtin_memset(slot + offset, 0, step);
        __asm__("" : "+r"(offset)); // or the loop becomes a call of memset
    }
    __builtin_memset(slot + size - step, 0, step);
}

// After a short run, zeroes the free slots in each word of marks that starts before `end`. Going
// slot by slot, the loops have one length and cost no mispredicted branch for each hole.
HOT_INLINE void zero_holes(const rgc_block *block, rgc_buffer *buffer, size_t run_length,
                           size_t end)
{
    size_t size = block->slot_size;
    if (size > RGC_LARGEST_INLINE_SLOT || run_length >= RGC_WORD_BITS / 2) {
        return;
    }
    size_t slot = buffer->zeroed_end;
    for (; slot < end; slot = rgc_end_of_word(slot, buffer->end)) {
        char *base = (char *)rgc_slot_start(block, slot);
        for (uint64_t free = free_slots_in_word(block, buffer, slot); free != 0;) {
            zero_small_slot(base + rgc_take_lowest(&free) * size, size);
        }
    }
    buffer->zeroed_end = (uint16_t)slot;
}

// Gives the cursor the zeroed holes that follow its run; see rgc_space_hop.
HOT_INLINE void take_holes(const rgc_block *block, rgc_thread *thread, size_t index)
{
    rgc_buffer *buffer = &thread->buffers.of_cursor[index];
    size_t slot = buffer->next;
    if (block->slot_size <= RGC_LARGEST_INLINE_SLOT && slot < buffer->zeroed_end &&
        rgc_bit_is_set(block->bits->marked, slot)) {
        thread->buffers.holes[index] = free_slots_in_word(block, buffer, slot);
        buffer->next = (uint16_t)rgc_end_of_word(slot, buffer->end);
        RIGEL_ASSERT(buffer->next <= buffer->zeroed_end);
    }
}

// Memory that zero_holes has just been through is in the cache. Memory that came zeroed is not.
RGC_PREFETCHES_TO_WRITE static void fetch_stretch(const rgc_block *block, const rgc_buffer *buffer,
                                                  size_t slot)
{
    if (slot < buffer->zeroed_end && block->survivors != 0) {
        return;
    }
    uintptr_t start = rgc_slot_start(block, slot);
    for (size_t offset = 0; offset < STRETCH_BYTES; offset += RGC_CACHE_LINE_SIZE) {
        __builtin_prefetch((const void *)(start + offset), 1);
    }
}

#endif

// Zeroes the run that starts at `first`, as far as `stretch_end`.
NOT_INLINE void zero_run(const rgc_block *block, rgc_buffer *buffer, size_t first,
                         size_t stretch_end)
{
    size_t end = rgc_next_slot(block, first, stretch_end, true);
    __builtin_memset((void *)rgc_slot_start(block, first), 0, (end - first) * block->slot_size);
    buffer->zeroed_end = (uint16_t)end;
#if RGC_FAST_PATHS
    zero_holes(block, buffer, end - first, stretch_end);
#endif
}

HOT_INLINE bool open_run(const rgc_block *block, rgc_thread *thread, size_t index, bool is_stressed)
{
    rgc_buffer *buffer = &thread->buffers.of_cursor[index];
    size_t first = rgc_next_slot(block, buffer->next, buffer->end, false);
    if (first == buffer->end) {
        return false;
    }
    size_t longest = is_stressed ? 1 : rgc_slots_in(block, STRETCH_BYTES) + 1;
#if RGC_FAST_PATHS
    fetch_stretch(block, buffer, first + longest);
#endif
    if (first >= buffer->zeroed_end) {
        zero_run(block, buffer, first, rgc_min(first + longest, buffer->end));
    }
    size_t end = rgc_next_slot(block, first, rgc_min(first + longest, buffer->zeroed_end), true);
    thread->cursors[index] =
        (rgc_cursor){rgc_slot_object(block, first), rgc_slot_object(block, end)};
    thread->claimed_bytes += (end - first) * block->slot_size;
    buffer->next = (uint16_t)end;
#if RGC_FAST_PATHS
    if (!is_stressed) {
        take_holes(block, thread, index);
    }
#endif
    return true;
}

uintptr_t rgc_take_from_buffer(const rgc_block *block, rgc_thread *thread, size_t index,
                               bool is_stressed)
{
    rgc_cursor *cursor = &thread->cursors[index];
    if (cursor->next == cursor->limit && !open_run(block, thread, index, is_stressed)) {
        return 0;
    }
    uintptr_t object = cursor->next;
    cursor->next += block->slot_size;
    return object;
}
