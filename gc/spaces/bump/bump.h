// The bump heap: each thread fills a chunk of its own from start to end, and nothing is freed.
#ifndef RIGEL_GC_BUMP_H
#define RIGEL_GC_BUMP_H

#include "../facts.h"

typedef struct __attribute__((aligned(RGC_GRANULE))) rgc_chunk {
    struct rgc_chunk *next;
    size_t size;
    uintptr_t unused; // where the next object would be, as of when its thread last settled
} rgc_chunk;

struct rgc_space {
    rgc_pages *pages;
    rgc_chunk *chunks;
};

HOT_INLINE bool rgc_space_is_marked(const rgc_space *space, uintptr_t object)
{
    (void)space, (void)object;
    return true;
}

// A chunk has no holes to hop to.
HOT_INLINE uintptr_t rgc_space_hop(rgc_thread *thread, size_t slot_size, uint32_t flags)
{
    (void)thread, (void)slot_size, (void)flags;
    return 0;
}

#endif
