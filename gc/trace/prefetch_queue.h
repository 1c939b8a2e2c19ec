// Entries that have left the work list, and wait their turn while their objects come into the
// cache. Where nothing can be prefetched, no entry waits.
#ifndef RIGEL_GC_PREFETCH_QUEUE_H
#define RIGEL_GC_PREFETCH_QUEUE_H

#include "../../base/compiler.h"
#include "../common/processor.h"

#include <rigel/gc.h>

enum {
    RGC_QUEUE_DEPTH = 16,
    RGC_NEARBY_BYTES = 1024,
    RGC_LOOK_AHEAD_BYTES = 512,
};

typedef struct rgc_prefetch_queue {
    size_t taken;
    size_t added;
    uintptr_t entries[RGC_QUEUE_DEPTH];
} rgc_prefetch_queue;

HOT_INLINE void rgc_empty_queue(rgc_prefetch_queue *queue)
{
    queue->taken = 0;
    queue->added = 0;
}

#if RGC_FAST_PATHS && !defined(__wasm__)

// Returns the entry that has waited longest, or zero.
HOT_INLINE uintptr_t rgc_leave_queue(rgc_prefetch_queue *queue)
{
    return queue->taken != queue->added ? queue->entries[queue->taken++ % RGC_QUEUE_DEPTH] : 0;
}

// Returns an entry to scan now, or zero while the queue fills. An object close to the `previous`
// one is likely in the cache, so it does not wait, and what lies further that way is fetched.
HOT_INLINE uintptr_t rgc_pass_queue(rgc_prefetch_queue *queue, uintptr_t entry, uintptr_t previous)
{
    if (entry - previous + RGC_NEARBY_BYTES < (size_t)2 * RGC_NEARBY_BYTES) {
        uintptr_t ahead =
            entry > previous ? entry + RGC_LOOK_AHEAD_BYTES : entry - RGC_LOOK_AHEAD_BYTES;
        __builtin_prefetch((const void *)ahead);
        return entry;
    }
    // Most objects straddle two cache lines.
    __builtin_prefetch((const void *)entry);
    __builtin_prefetch((const void *)(entry + RGC_CACHE_LINE_SIZE - sizeof(void *)));
    queue->entries[queue->added++ % RGC_QUEUE_DEPTH] = entry;
    return queue->added - queue->taken == RGC_QUEUE_DEPTH ? rgc_leave_queue(queue) : 0;
}

#else

HOT_INLINE uintptr_t rgc_leave_queue(rgc_prefetch_queue *queue)
{
    (void)queue;
    return 0;
}

HOT_INLINE uintptr_t rgc_pass_queue(rgc_prefetch_queue *queue, uintptr_t entry, uintptr_t previous)
{
    (void)queue, (void)previous;
    return entry;
}

#endif

#endif
