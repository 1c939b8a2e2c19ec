// Only the holder of the heap's lock writes here. Readers may not take that lock, so the records
// are behind a sequence lock: `version` is odd while they change, and a reader that sees it change
// reads again. The writer is in a critical region, so no reader can interrupt it and spin for ever.
#include "history.h"

#include "../../../base/assertion.h"
#include "../../abi/request.h"
#include "heap.h"

static struct {
    uint64_t heap_started;
    const rgc_collection *under_way;
    const rgc_thread *collector; // null while no record is open
    uint64_t used_before;
    int32_t condemned;
    int32_t counts[RGC_OLDEST_GENERATION + 1];
    uint32_t version;
    rgc_dotnet_record latest[RGC_OLDEST_GENERATION + 1];
    rgc_dotnet_record latest_minor;
} history;

void rgc_dotnet_start_history(void)
{
    history.heap_started = rgc_dotnet_now();
}

void rgc_dotnet_open_record(const rgc_collection *collection)
{
    RIGEL_ASSERT(history.collector == NULL);
    int32_t requested = (int32_t)rgc_abi_thread()->abi.requested_generation;
    RIGEL_ASSERT(requested < RGC_OLDEST_GENERATION);
    history.condemned = collection->kind == RGC_MINOR ? requested : RGC_OLDEST_GENERATION;
    history.used_before = rgc_dotnet_statistics().used_bytes;
    for (int32_t generation = 0; generation <= history.condemned; generation++) {
        __atomic_fetch_add(&history.counts[generation], 1, __ATOMIC_RELAXED);
    }
    history.under_way = collection;
    __atomic_store_n(&history.collector, rgc_abi_thread(), __ATOMIC_RELAXED);
}

static uint64_t end_of_pause(const rgc_collection *collection)
{
    return collection->start_nanoseconds + collection->pause_nanoseconds;
}

// `part` in units of which `whole` has `units`. It divides first, as the product could overflow.
static uint32_t share_of_time(uint64_t part, uint64_t whole, uint32_t units)
{
    uint64_t share = part / (whole / units + 1);
    return share < units ? (uint32_t)share : units;
}

static rgc_dotnet_record make_record(const rgc_collection *collection, uint64_t memory_load)
{
    rgc_statistics totals = rgc_dotnet_statistics();
    const rgc_collection *previous = &history.latest[0].collection;
    uint64_t now = end_of_pause(collection);
    uint64_t previous_end = previous->number != 0 ? end_of_pause(previous) : history.heap_started;
    return (rgc_dotnet_record){
        .collection = *collection,
        .generation = (uint32_t)history.condemned,
        .memory_load = memory_load,
        .young_bytes = history.used_before - previous->used_bytes,
        .old_bytes = previous->used_bytes,
        .pending_finalizers = totals.pending_finalizers,
        .total_pause_share = share_of_time(totals.total_pause_nanoseconds,
                                           now - history.heap_started, RGC_PERCENT * RGC_PERCENT),
        .pause_percent =
            share_of_time(collection->pause_nanoseconds, now - previous_end, RGC_PERCENT),
    };
}

static void publish_record(const rgc_dotnet_record *record)
{
    __atomic_store_n(&history.version, history.version + 1, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    for (uint32_t generation = 0; generation <= record->generation; generation++) {
        history.latest[generation] = *record;
    }
    if (record->collection.kind == RGC_MINOR) {
        history.latest_minor = *record;
    }
    __atomic_store_n(&history.version, history.version + 1, __ATOMIC_RELEASE);
}

void rgc_dotnet_close_record(uint64_t memory_load)
{
    if (history.collector != NULL) {
        RIGEL_ASSERT(rgc_dotnet_is_collecting());
        rgc_dotnet_record record = make_record(history.under_way, memory_load);
        publish_record(&record);
        __atomic_store_n(&history.collector, NULL, __ATOMIC_RELAXED);
    }
}

static rgc_dotnet_record read_record(const rgc_dotnet_record *published)
{
    for (;;) {
        uint32_t version = __atomic_load_n(&history.version, __ATOMIC_ACQUIRE);
        rgc_dotnet_record record = *published;
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (version % 2 == 0 && version == __atomic_load_n(&history.version, __ATOMIC_RELAXED)) {
            return record;
        }
    }
}

bool rgc_dotnet_is_collecting(void)
{
    return __atomic_load_n(&history.collector, __ATOMIC_RELAXED) == rgc_abi_thread();
}

int32_t rgc_dotnet_condemned_generation(void)
{
    return history.condemned;
}

static bool is_generation(int32_t generation)
{
    return generation >= 0 && generation <= RGC_OLDEST_GENERATION;
}

int32_t rgc_dotnet_collection_count(int32_t generation, bool only_background)
{
    if (!is_generation(generation) || only_background) {
        return 0;
    }
    return __atomic_load_n(&history.counts[generation], __ATOMIC_RELAXED);
}

rgc_dotnet_record rgc_dotnet_last_of_generation(int32_t generation)
{
    return is_generation(generation) ? read_record(&history.latest[generation])
                                     : (rgc_dotnet_record){0};
}

rgc_dotnet_record rgc_dotnet_last_of_kind(int32_t kind)
{
    switch (kind) {
    case RGC_KIND_ANY:
        return read_record(&history.latest[0]);
    case RGC_KIND_EPHEMERAL:
        return read_record(&history.latest_minor);
    case RGC_KIND_FULL_BLOCKING:
        return read_record(&history.latest[RGC_OLDEST_GENERATION]);
    default:
        return (rgc_dotnet_record){0};
    }
}
