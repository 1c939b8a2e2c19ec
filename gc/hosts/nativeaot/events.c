#include "events.h"

#include "../../abi/request.h"
#include "../../dotnet/system/heap.h"
#include "../../dotnet/system/history.h"
#include "memory_load.h"
#include "region_callback.h"
#include "roots.h"
#include "runtime.h"
#include "settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

// The runtime's gc_reason.
enum {
    TRACED_ALLOCATION = 0,
    TRACED_INDUCED = 1,
    TRACED_OUT_OF_SPACE = 5,
    TRACED_STRESS = 8,
};

enum {
    TRACED_AS_BLOCKING = 0, // the runtime's gc_etw_type
    KIB = 1024,
};

static void announce_start(const rgc_collection *collection)
{
    static const uint32_t traced_reasons[] = {
        [RGC_REASON_REQUEST] = TRACED_INDUCED,
        [RGC_REASON_BUDGET] = TRACED_ALLOCATION,
        [RGC_REASON_NO_MEMORY] = TRACED_OUT_OF_SPACE,
        [RGC_REASON_STRESS] = TRACED_STRESS,
    };
    int32_t generation = rgc_dotnet_condemned_generation();
    uint32_t reason = traced_reasons[collection->reason];
    fire_triggered(ee_event_sink(), reason);
    fire_start(ee_event_sink(), (uint32_t)collection->number, (uint32_t)generation, reason,
               TRACED_AS_BLOCKING);
    ee_collection_starts(generation, RGC_OLDEST_GENERATION);
}

static void trace_end(const rgc_dotnet_record *record, uint64_t handles)
{
    const rgc_collection *collection = &record->collection;
    bool is_minor = collection->kind == RGC_MINOR;
    fire_end(ee_event_sink(), (uint32_t)collection->number, record->generation);
    fire_heap_statistics(ee_event_sink(), 0, is_minor ? collection->promoted_bytes : 0, 0, 0,
                         collection->heap_bytes, is_minor ? 0 : collection->promoted_bytes, 0, 0, 0,
                         0, 0, collection->queued_finalizers, (uint32_t)collection->pinned_objects,
                         0, (uint32_t)handles);
}

void aot_before_restart(void)
{
    if (!rgc_dotnet_is_collecting()) {
        return;
    }
    rgc_dotnet_close_record(aot_sampled_memory_load());
    rgc_dotnet_record record = rgc_dotnet_last_of_kind(RGC_KIND_ANY);
    ee_collection_ended((int)record.generation);
    trace_end(&record, rgc_dotnet_statistics().handles);
}

static void log_collection(const rgc_dotnet_record *record)
{
    static const char *const kinds[] = {"minor", "full", "thorough", "compacting"};
    static const char *const reasons[] = {"requested", "budget", "no memory", "stress"};
    const rgc_collection *collection = &record->collection;
    uint32_t failure = aot_walks.failure.status;
    dprintf(STDERR_FILENO,
            "rigel: #%" PRIu64 " %s (%s), pause %.3f ms, used %" PRIu64 " -> %" PRIu64
            " KiB, moved %" PRIu64 " KiB, committed %" PRIu64 " KiB, frames %" PRIu64
            " precise, %" PRIu64 " conservative%s%s\n",
            collection->number, kinds[collection->kind], reasons[collection->reason],
            (double)collection->pause_nanoseconds / RGC_NANOSECONDS_PER_MILLISECOND,
            (record->old_bytes + record->young_bytes) / KIB, collection->used_bytes / KIB,
            collection->moved_bytes / KIB, collection->committed_bytes / KIB,
            aot_walks.precise_frames, aot_walks.conservative_frames, failure ? ": " : "",
            failure ? stackwalk_status_message(failure) : "");
}

void aot_on_event(void *host, const rgc_event *event)
{
    (void)host;
    if (event->kind == RGC_EVENT_START) {
        aot_close_region_callback(event->collection->reason != RGC_REASON_REQUEST);
        aot_adapt_to_memory_load(event->collection->start_nanoseconds);
        announce_start(event->collection);
    } else if (event->kind == RGC_EVENT_MARKED) {
        scan_context context = {.is_marking = true};
        ee_marking_ended(rgc_dotnet_condemned_generation(), RGC_OLDEST_GENERATION, &context);
    } else if (event->kind == RGC_EVENT_END) {
        ee_wake_finalizer(event->collection->queued_finalizers != 0);
        if (aot_configured.logs) {
            rgc_dotnet_record record = rgc_dotnet_last_of_kind(RGC_KIND_ANY);
            log_collection(&record);
        }
    }
}
