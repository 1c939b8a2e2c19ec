// The bump heap: each thread fills a chunk of its own from start to end, and nothing is freed.
#ifndef RIGEL_GC_BUMP_H
#define RIGEL_GC_BUMP_H

#include "space.h"

typedef struct __attribute__((aligned(RGC_GRANULE))) rgc_chunk {
    struct rgc_chunk *next;
    size_t size;
    uintptr_t unused; // where the next object would be, as of when its thread last settled
} rgc_chunk;

typedef struct rgc_space {
    rgc_chunk *chunks;
} rgc_space;

RGC_INLINE rgc_marking rgc_space_mark(rgc_space *space, uintptr_t object, bool shared)
{
    (void)space, (void)object, (void)shared;
    return RGC_ALREADY_MARKED;
}

RGC_INLINE bool rgc_space_is_marked(const rgc_space *space, uintptr_t object)
{
    (void)space, (void)object;
    return true;
}

#endif
