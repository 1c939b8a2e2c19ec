// GC.Collect, for every host. It is inline so that entries.c needs no other file.
//
// .NET has three generations and the heap has two. Young objects are generation 0 and old ones
// generation 2. Generation 1 is always empty, so asking for it is asking for a minor collection.
#ifndef RIGEL_GC_ABI_REQUEST_H
#define RIGEL_GC_ABI_REQUEST_H

#include <rigel/gc.h>

enum {
    RGC_OLDEST_GENERATION = 2
};

// The class library's InternalGCCollectionMode.
enum {
    RGC_COLLECT_IF_DUE = 0x4,
    RGC_COLLECT_COMPACTING = 0x8,
    RGC_COLLECT_AGGRESSIVELY = 0x10,
};

static inline rgc_collection_kind rgc_abi_requested_kind(int32_t generation, uint32_t mode)
{
    if (generation >= 0 && generation < RGC_OLDEST_GENERATION) {
        return RGC_MINOR;
    }
    return mode & (RGC_COLLECT_COMPACTING | RGC_COLLECT_AGGRESSIVELY) ? RGC_THOROUGH : RGC_FULL;
}

// Collects at least `generation`, or all of them if it is negative. Waits.
static inline void rgc_abi_request_collection(rgc_thread *thread, int32_t generation, uint32_t mode)
{
    rgc_collection_kind kind = rgc_abi_requested_kind(generation, mode);
    if ((mode & RGC_COLLECT_IF_DUE) && !rgc_is_due(thread->heap, kind)) {
        return;
    }
    thread->abi.requested_generation = kind == RGC_MINOR ? (uint32_t)generation : 0;
    rgc_collect(thread, kind);
    thread->abi.requested_generation = 0;
}

#endif
