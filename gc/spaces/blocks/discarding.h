// Giving the host the memory behind empty blocks, while the heap keeps their addresses. A discarded
// block reads as zeros and does not count against the limit. Where a page is larger than a block,
// the blocks of a page are discarded together and come back together.
#ifndef RIGEL_GC_DISCARDING_H
#define RIGEL_GC_DISCARDING_H

#include "zones.h"

#pragma GCC visibility push(hidden)

#if RGC_RATIONING

// `blocks` is a set of the zone's empty blocks.
void rgc_discard_blocks(rgc_space *space, rgc_zone *zone, uint64_t blocks);

// Counts the discarded ones among `count` blocks as memory again, before they are used. Returns
// false, changing nothing, if the limit or the reserve does not allow for that.
bool rgc_recommit_blocks(rgc_space *space, uintptr_t start, size_t count);

// The same whatever the limit, as releasing blocks takes them all off the count.
void rgc_forget_discarding(rgc_space *space, uintptr_t start, size_t count);

#else

static inline void rgc_discard_blocks(rgc_space *space, rgc_zone *zone, uint64_t blocks)
{
    (void)space, (void)zone, (void)blocks;
}

static inline bool rgc_recommit_blocks(rgc_space *space, uintptr_t start, size_t count)
{
    (void)space, (void)start, (void)count;
    return true;
}

static inline void rgc_forget_discarding(rgc_space *space, uintptr_t start, size_t count)
{
    (void)space, (void)start, (void)count;
}

#endif

#pragma GCC visibility pop

#endif
