// What the collector reports. Objects count with the size of their slot.
#ifndef RIGEL_GC_STATISTICS_H
#define RIGEL_GC_STATISTICS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum rgc_collection_kind {
    RGC_MINOR,      // frees only objects allocated since the last collection
    RGC_FULL,       // frees every unreachable object, and compacts if much memory is wasted
    RGC_THOROUGH,   // compacting, and gives the host all the empty memory that it can
    RGC_COMPACTING, // full, and compacts if rgc_config.compacts allows
} rgc_collection_kind;

typedef enum rgc_reason {
    RGC_REASON_REQUEST,
    RGC_REASON_BUDGET,
    RGC_REASON_NO_MEMORY,
    RGC_REASON_STRESS,
} rgc_reason;

typedef struct rgc_collection {
    uint64_t number; // the first is 1
    uint32_t kind;   // an rgc_collection_kind
    uint32_t reason; // an rgc_reason
    uint64_t start_nanoseconds;
    uint64_t pause_nanoseconds; // from asking the world to stop until letting it go
    uint64_t freed_objects;
    uint64_t freed_bytes;
    uint64_t promoted_bytes; // of the objects that it could have freed, those that it kept
    uint64_t used_bytes;     // in objects, afterwards
    uint64_t heap_bytes_before;
    uint64_t heap_bytes;       // in blocks or segments that hold an object, afterwards
    uint64_t fragmented_bytes; // the free part of those
    uint64_t committed_bytes;
    uint64_t pinned_objects;       // pinned handles, and exact roots that pinned a heap object
    uint64_t queued_finalizers;    // by this collection
    uint64_t mark_stack_overflows; // objects that had to be found again for lack of memory
    uint64_t moved_bytes;          // by compaction
} rgc_collection;

typedef struct rgc_statistics {
    uint64_t collections; // the full ones included
    uint64_t full_collections;
    uint64_t allocated_bytes;
    uint64_t freed_objects;
    uint64_t freed_bytes;
    uint64_t promoted_bytes;
    uint64_t used_bytes;      // allocated and not yet freed
    uint64_t committed_bytes; // held from the host and not discarded, bookkeeping included
    uint64_t handles;
    uint64_t pending_finalizers;
    uint64_t total_pause_nanoseconds;
    uint64_t longest_pause_nanoseconds;
    rgc_collection last;
    uint64_t reserve_bytes; // what is left of rgc_config.reserve
} rgc_statistics;

// All are raised under the heap's lock.
typedef enum rgc_event_kind {
    RGC_EVENT_START,         // the world has stopped
    RGC_EVENT_MARKED,        // all that will survive is marked, and nothing is freed yet
    RGC_EVENT_END,           // the world runs again; the time to wake a finalizer thread
    RGC_EVENT_OUT_OF_MEMORY, // an allocation is about to return null
} rgc_event_kind;

typedef struct rgc_event {
    uint32_t kind;                    // an rgc_event_kind
    const rgc_collection *collection; // the current one, complete at its end; else the last
    uint64_t requested_bytes;         // for RGC_EVENT_OUT_OF_MEMORY
} rgc_event;

#ifdef __cplusplus
}
#endif

#endif
