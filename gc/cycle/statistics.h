// Events, pause times and the record of each collection. All of this is under the lock.
#ifndef RIGEL_GC_CYCLE_STATISTICS_H
#define RIGEL_GC_CYCLE_STATISTICS_H

#include "heap.h"

#pragma GCC visibility push(hidden)

#if RGC_STATISTICS

HOT_INLINE uint64_t rgc_now(const rgc_heap *heap)
{
    return rgc_host_nanoseconds(heap->config.host);
}

void rgc_raise(const rgc_heap *heap, rgc_event_kind kind, uint64_t requested_bytes);

// Fill in heap->current: the first as a collection begins, and the second as its pause ends.
void rgc_open_record(rgc_heap *heap);
void rgc_close_record(rgc_heap *heap);

#else

static inline uint64_t rgc_now(const rgc_heap *heap)
{
    (void)heap;
    return 0;
}

static inline void rgc_raise(const rgc_heap *heap, rgc_event_kind kind, uint64_t requested_bytes)
{
    (void)heap, (void)kind, (void)requested_bytes;
}

static inline void rgc_open_record(rgc_heap *heap)
{
    (void)heap;
}

static inline void rgc_close_record(rgc_heap *heap)
{
    (void)heap;
}

#endif

#pragma GCC visibility pop

#endif
