// Guesses the return addresses of older frames, so that what they will need can be fetched early.
//
// Most frames have a frame record: the caller's frame pointer and the return address, side by side,
// at which the frame pointer points. Not all do, so nothing but prefetching may depend on a guess.
#ifndef STACKWALK_CACHE_FRAME_CHAIN_H
#define STACKWALK_CACHE_FRAME_CHAIN_H

#include "../frames/state.h"

// The frame pointer must be known.
static inline uint64_t first_frame_record(const stackwalk_walk *walk)
{
    return load_u64(walk->locations[usual_frame_register(target_of(walk))]);
}

// Moves `*record` on to the caller's. Returns zero once the chain has left the stack.
static inline uint64_t next_return_address(const stackwalk_walk *walk, uint64_t *record)
{
    const uint8_t *words = stack_bytes(walk, *record, 2 * (uint64_t)STACK_WORD);
    if (!words) {
        return 0;
    }
    *record = load_u64(words);
    return load_u64(words + STACK_WORD);
}

#endif
