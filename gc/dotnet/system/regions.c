// The process has one region, whose state is one word that changes atomically:
//
//     ABSENT ─► CHANGING ─► IN_FORCE ─► CHANGING ─► ABSENT
//                              └─ a collection ─► BROKEN_* ─► ABSENT, or CHANGING for a new one
//
// Whoever takes the word to CHANGING, or out of IN_FORCE, makes or ends the heap's promise.
#include "regions.h"

#include "../../../base/assertion.h"
#include "heap.h"

typedef enum region_state {
    REGION_ABSENT,
    REGION_CHANGING,
    REGION_IN_FORCE,
    REGION_BROKEN_BY_REQUEST,
    REGION_BROKEN_BY_ALLOCATION,
} region_state;

static struct {
    region_state state;
    uint64_t size;
    uint64_t allocated_at_start;
} no_gc_region;

static region_state get_region_state(void)
{
    return __atomic_load_n(&no_gc_region.state, __ATOMIC_ACQUIRE);
}

static bool change_region_state(region_state from, region_state to)
{
    return __atomic_compare_exchange_n(&no_gc_region.state, &from, to, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
}

static void settle_region_state(region_state state)
{
    RIGEL_ASSERT(get_region_state() == REGION_CHANGING);
    __atomic_store_n(&no_gc_region.state, state, __ATOMIC_RELEASE);
}

static bool claim_region(void)
{
    for (;;) {
        region_state state = get_region_state();
        if (state == REGION_CHANGING || state == REGION_IN_FORCE) {
            return false;
        }
        if (change_region_state(state, REGION_CHANGING)) {
            return true;
        }
    }
}

static bool fits_beside_objects(uint64_t size)
{
    rgc_statistics totals = rgc_dotnet_statistics();
    return totals.used_bytes + totals.last.fragmented_bytes + size <= rgc_dotnet_available_memory();
}

static bool make_room_for_region(rgc_thread *thread, uint64_t size, bool forbids_full_collection)
{
    // The heap would collect fully rather than refuse.
    if (forbids_full_collection && !fits_beside_objects(size)) {
        return false;
    }
    return rgc_begin_no_collections(thread, size);
}

rgc_region_start rgc_dotnet_start_region(rgc_thread *thread, uint64_t size,
                                         bool forbids_full_collection)
{
    if (!claim_region()) {
        return RGC_REGION_ALREADY_STARTED;
    }
    if (size > rgc_dotnet_available_memory()) {
        settle_region_state(REGION_ABSENT);
        return RGC_REGION_TOO_LARGE;
    }
    if (!make_room_for_region(thread, size, forbids_full_collection)) {
        settle_region_state(REGION_ABSENT);
        return RGC_REGION_NO_MEMORY;
    }
    no_gc_region.size = size;
    no_gc_region.allocated_at_start = rgc_dotnet_statistics().allocated_bytes;
    settle_region_state(REGION_IN_FORCE);
    return RGC_REGION_STARTED;
}

rgc_region_end rgc_dotnet_end_region(void)
{
    if (change_region_state(REGION_IN_FORCE, REGION_CHANGING)) {
        rgc_end_no_collections(rgc_dotnet_heap);
        settle_region_state(REGION_ABSENT);
        return RGC_REGION_ENDED;
    }
    if (change_region_state(REGION_BROKEN_BY_REQUEST, REGION_ABSENT)) {
        return RGC_REGION_COLLECTION_REQUESTED;
    }
    if (change_region_state(REGION_BROKEN_BY_ALLOCATION, REGION_ABSENT)) {
        return RGC_REGION_SIZE_EXCEEDED;
    }
    return RGC_REGION_NOT_STARTED;
}

// No new promise can come in between, as making one needs the lock that the caller holds.
void rgc_dotnet_break_region(const rgc_collection *collection)
{
    region_state broken = collection->reason == RGC_REASON_REQUEST ? REGION_BROKEN_BY_REQUEST
                                                                   : REGION_BROKEN_BY_ALLOCATION;
    if (change_region_state(REGION_IN_FORCE, broken)) {
        rgc_end_no_collections(rgc_dotnet_heap);
    }
}

bool rgc_dotnet_is_in_region(void)
{
    return get_region_state() == REGION_IN_FORCE;
}

uint64_t rgc_dotnet_region_size(void)
{
    return no_gc_region.size;
}

// Each thread sees its own allocation sooner than the others do, so the total may seem to fall.
uint64_t rgc_dotnet_allocated_in_region(void)
{
    uint64_t allocated = rgc_dotnet_statistics().allocated_bytes;
    uint64_t at_start = no_gc_region.allocated_at_start;
    return allocated > at_start ? allocated - at_start : 0;
}
