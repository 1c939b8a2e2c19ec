// The frame cache: from a return address to that frame's rule and live slots.
//
// It holds only main bodies that wait at a call, which are nearly all frames. Funclets, interrupted
// frames and frames too big for an entry take the slow path. It is an open-addressed table that is
// emptied when it fills, which keeps probes short and needs no bookkeeping on a hit.
//
// A frame that misses gets its entry first and is then walked by it, which takes fewer
// instructions than the slow path does.
#ifndef STACKWALK_CACHE_CACHE_H
#define STACKWALK_CACHE_CACHE_H

#include "cache_entry.h"

#pragma GCC visibility push(hidden)

enum {
    // Calling the visitor for a batch of frames spares a mispredicted branch for each of them.
    VISITOR_BATCH = 96,
};

_Static_assert(VISITOR_BATCH >= MOST_CACHED_SLOTS + INLINE_SLOTS, "any cached frame fits a batch");

// It lies in the cache's memory, to spare the stack.
static inline stackwalk_root *visitor_batch(const stackwalk_walker *walker)
{
    return (stackwalk_root *)walker->entries - VISITOR_BATCH;
}

// Whether some walk has claimed the cache. Only that walk may use it.
RIGEL_CHECK_FUNCTION bool holds_cache(const stackwalk_walker *walker)
{
    return __atomic_load_n(&walker->cache_is_busy, __ATOMIC_RELAXED);
}

static inline bool may_run_cached(const stackwalk_walk *walk)
{
    return walk->phase == PHASE_FRAMES && !walk->result.failure.status &&
           walk->stop == STACKWALK_AT_CALL && walk->link == LINK_CALL &&
           walk->cover == COVER_NONE && location_of(walk, usual_frame_register(target_of(walk)));
}

void stackwalk_cache_init(stackwalk_walker *walker, void *memory, size_t size);

// Walks on while frames have or can be given entries and their roots fit, and returns the number
// of roots. Sets `*is_full` if it stopped for lack of room.
size_t stackwalk_run_cached(stackwalk_walk *walk, stackwalk_root *roots, size_t capacity,
                            bool *is_full);

#pragma GCC visibility pop

#endif
