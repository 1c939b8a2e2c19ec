// How a thread works through its buffers, without the lock.
//
// A buffer is a range of a block's slots, some of which may hold old objects. A run is a row of
// free slots in it, zeroed and given to the cursor. Finding the next run is all the sweeping that a
// slot ever gets.
#ifndef RIGEL_GC_RUNS_H
#define RIGEL_GC_RUNS_H

#include "classes.h"

#pragma GCC visibility push(hidden)

// Takes a slot for the cursor numbered `index`, opening the next run of its buffer if need be.
// Returns its object, or zero if the buffer has no more. Under stress a run has one slot, so that
// no allocation stays inline.
uintptr_t rgc_take_from_buffer(const rgc_block *block, rgc_thread *thread, size_t index,
                               bool is_stressed);

// Among old objects runs are short. So a cursor for inline sizes also gets the runs that follow
// within one word of marks, as `holes`: a bit for each free slot from the cursor's limit on. This
// moves an exhausted cursor to the first of them, and takes that slot.
HOT_INLINE uintptr_t rgc_space_hop(rgc_thread *thread, size_t slot_size, uint32_t flags)
{
#if RGC_FAST_PATHS
    if (slot_size > RGC_LARGEST_INLINE_SLOT || (flags & RGC_PINNED)) {
        return 0;
    }
    rgc_cursor *cursor = rgc_cursor_for(thread, slot_size / RGC_GRANULE, flags);
    uint64_t *holes = &thread->buffers.holes[cursor - thread->cursors];
    if (*holes == 0 || cursor->next != cursor->limit) {
        return 0;
    }
    size_t skipped = (size_t)__builtin_ctzll(*holes);
    size_t length = (size_t)__builtin_ctzll(~(*holes >> skipped));
    uintptr_t object = cursor->limit + skipped * slot_size;
    *holes = *holes >> skipped >> length;
    thread->claimed_bytes += length * slot_size;
    cursor->next = object + slot_size;
    cursor->limit = object + length * slot_size;
    return object;
#else
    (void)thread, (void)slot_size, (void)flags;
    return 0;
#endif
}

// The slots stay in the buffer.
HOT_INLINE void rgc_forget_holes(rgc_thread *thread, size_t index)
{
#if RGC_FAST_PATHS
    if (index < (size_t)2 * RGC_INLINE_CLASS_COUNT) {
        thread->buffers.holes[index] = 0;
    }
#else
    (void)thread, (void)index;
#endif
}

#pragma GCC visibility pop

#endif
