// Zeroing memory for a new object.
#ifndef RIGEL_GC_ZEROING_H
#define RIGEL_GC_ZEROING_H

#include <rigel/gc_host.h>

#pragma GCC visibility push(hidden)

#if RGC_RATIONING

// Leaves alone the pages of a large range that hold only zeros. A page that has never been written
// takes no memory, and a large array is often used only in part.
void rgc_zero(void *start, size_t size);

#else

static inline void rgc_zero(void *start, size_t size)
{
    __builtin_memset(start, 0, size);
}

#endif

#pragma GCC visibility pop

#endif
