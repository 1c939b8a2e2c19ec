// The reserve: pages that the heap holds and never touches, so that an allocation that must succeed
// still can, whether it is the limit or the host that refuses more.
//
// To draw on it is to give a piece back to the host and to let the space ask for it. While a piece
// is missing, the space may grow only for such allocations, and only by what each needs; otherwise
// the threads that used up the memory would take the reserve too. All of this is under the lock.
#ifndef RIGEL_GC_RESERVE_H
#define RIGEL_GC_RESERVE_H

#include "pages.h"

#pragma GCC visibility push(hidden)

enum {
    RGC_RESERVE_PIECES = 8
};

typedef struct rgc_reserve {
    size_t held;
    void *pieces[RGC_RESERVE_PIECES];
} rgc_reserve;

#if RGC_RATIONING

// This one needs no lock.
size_t rgc_reserve_bytes(const rgc_reserve *reserve, const rgc_pages *pages);

// Acquires the missing pieces. Returns whether it has them all.
bool rgc_fill_reserve(rgc_reserve *reserve, rgc_pages *pages);
void rgc_release_reserve(rgc_reserve *reserve, rgc_pages *pages);

// Calls `try_to_allocate`, giving up one piece after another until that returns true. Returns false
// once there is none left.
bool rgc_draw_on_reserve(rgc_reserve *reserve, rgc_pages *pages, size_t slot_size,
                         bool (*try_to_allocate)(void *context), void *context);

#else

static inline size_t rgc_reserve_bytes(const rgc_reserve *reserve, const rgc_pages *pages)
{
    (void)reserve, (void)pages;
    return 0;
}

static inline bool rgc_fill_reserve(rgc_reserve *reserve, rgc_pages *pages)
{
    (void)reserve, (void)pages;
    return true;
}

static inline void rgc_release_reserve(rgc_reserve *reserve, rgc_pages *pages)
{
    (void)reserve, (void)pages;
}

static inline bool rgc_draw_on_reserve(rgc_reserve *reserve, rgc_pages *pages, size_t slot_size,
                                       bool (*try_to_allocate)(void *context), void *context)
{
    (void)reserve, (void)pages, (void)slot_size, (void)try_to_allocate, (void)context;
    return false;
}

#endif

#pragma GCC visibility pop

#endif
