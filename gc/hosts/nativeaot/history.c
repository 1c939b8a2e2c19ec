// What is told of each collection: to the runtime, to tracing, to the log and to System.GC.
//
// .NET has three generations and we have two. Young objects are generation 0 and old ones
// generation 2; generation 1 and the large and pinned heaps are always empty.
#include "host.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// The runtime's gc_reason.
enum {
    TRACED_ALLOCATION = 0,
    TRACED_INDUCED = 1,
    TRACED_OUT_OF_SPACE = 5,
    TRACED_STRESS = 8,
};

// GCKind.
enum {
    ANY_COLLECTION,
    EPHEMERAL_COLLECTION,
    FULL_BLOCKING_COLLECTION,
    BACKGROUND_COLLECTION,
};

// GCGenerationInfo, of which there are five.
typedef struct generation_info {
    uint64_t size_before;
    uint64_t fragmented_before;
    uint64_t size_after;
    uint64_t fragmented_after;
} generation_info;

enum {
    REPORTED_GENERATIONS = 5,
    HIGH_LOAD_PERCENT = 90,
    // Asking the system for its load costs more than a small collection.
    LOAD_SAMPLE_NANOSECONDS = 100 * NANOSECONDS_PER_MILLISECOND,
    KIB = 1024,
};

// Changed only while the world is stopped.
static struct {
    const rgc_collection *under_way;
    uint32_t generation;
    uint64_t used_before;
    uint64_t started;
    uint64_t load_sampled;
    uint32_t load_percent;
    int counts[OLDEST_GENERATION + 1];
    aot_record latest[OLDEST_GENERATION + 1];
    aot_record latest_minor;
} history;

static __thread int requested_generation;

void aot_start_history(void)
{
    history.started = rgc_host_nanoseconds(NULL);
}

void aot_collect_generation(int generation, bool thoroughly)
{
    requested_generation = generation;
    rgc_collection_kind kind = generation < OLDEST_GENERATION ? RGC_MINOR : RGC_FULL;
    rgc_collect(aot_thread(), thoroughly && kind == RGC_FULL ? RGC_THOROUGH : kind);
    requested_generation = 0;
}

// --- During a collection

static void sample_memory_load(uint64_t now, uint64_t committed_bytes)
{
    if (history.load_sampled == 0 || now - history.load_sampled > LOAD_SAMPLE_NANOSECONDS) {
        history.load_percent = aot_adapt_to_memory_load(committed_bytes);
        history.load_sampled = now;
    }
}

static void announce_start(const rgc_collection *collection)
{
    static const uint32_t traced_reasons[] = {
        [RGC_REASON_REQUEST] = TRACED_INDUCED,
        [RGC_REASON_BUDGET] = TRACED_ALLOCATION,
        [RGC_REASON_NO_MEMORY] = TRACED_OUT_OF_SPACE,
        [RGC_REASON_STRESS] = TRACED_STRESS,
    };
    int generation = collection->kind == RGC_MINOR ? requested_generation : OLDEST_GENERATION;
    history.under_way = collection;
    history.generation = (uint32_t)generation;
    rgc_statistics totals = aot_statistics();
    history.used_before = totals.used_bytes;
    sample_memory_load(collection->start_nanoseconds, totals.committed_bytes);
    uint32_t reason = traced_reasons[collection->reason];
    const uint32_t blocking = 0;
    fire_triggered(ee_event_sink(), reason);
    fire_start(ee_event_sink(), (uint32_t)collection->number, history.generation, reason, blocking);
    ee_collection_starts(generation, OLDEST_GENERATION);
}

static uint64_t end_time(const rgc_collection *collection)
{
    return collection->start_nanoseconds + collection->pause_nanoseconds;
}

static aot_record make_record(const rgc_collection *collection, const rgc_statistics *totals)
{
    const rgc_collection *previous = &history.latest[0].collection;
    uint64_t now = end_time(collection);
    uint64_t interval = now - (previous->number != 0 ? end_time(previous) : history.started);
    double share = (double)totals->total_pause_nanoseconds / (double)(now - history.started + 1);
    return (aot_record){
        .collection = *collection,
        .generation = history.generation,
        .memory_load_percent = history.load_percent,
        .young_bytes = history.used_before - previous->used_bytes,
        .old_bytes = previous->used_bytes,
        .pending_finalizers = totals->pending_finalizers,
        .budget = rgc_get_budget(aot_heap),
        .total_pause_share = (uint64_t)(share * PERCENT * PERCENT),
        .pause_percent = collection->pause_nanoseconds * PERCENT / (interval + 1),
    };
}

static void trace_end(const aot_record *record, uint64_t handles)
{
    const rgc_collection *collection = &record->collection;
    bool is_minor = collection->kind == RGC_MINOR;
    fire_end(ee_event_sink(), (uint32_t)collection->number, record->generation);
    fire_heap_statistics(ee_event_sink(), 0, is_minor ? collection->promoted_bytes : 0, 0, 0,
                         collection->heap_bytes, is_minor ? 0 : collection->promoted_bytes, 0, 0, 0,
                         0, 0, collection->queued_finalizers, (uint32_t)collection->pinned_objects,
                         0, (uint32_t)handles);
}

void aot_record_collection(void)
{
    const rgc_collection *collection = history.under_way;
    if (collection == NULL) {
        return;
    }
    history.under_way = NULL;
    rgc_statistics totals = aot_statistics();
    aot_record record = make_record(collection, &totals);
    for (uint32_t generation = 0; generation <= record.generation; generation++) {
        history.counts[generation]++;
        history.latest[generation] = record;
    }
    if (collection->kind == RGC_MINOR) {
        history.latest_minor = record;
    }
    aot_update_modes(collection);
    aot_restore_reserve(collection->committed_bytes);
    ee_collection_ended((int)record.generation);
    trace_end(&record, totals.handles);
}

static void log_collection(const aot_record *record)
{
    static const char *const kinds[] = {"minor", "full", "thorough"};
    static const char *const reasons[] = {"requested", "budget", "no memory", "stress"};
    const rgc_collection *collection = &record->collection;
    uint32_t failure = aot_walks.failure.status;
    dprintf(STDERR_FILENO,
            "rigel: #%" PRIu64 " %s (%s), pause %.3f ms, used %" PRIu64 " -> %" PRIu64
            " KiB, committed %" PRIu64 " KiB, frames %" PRIu64 " precise, %" PRIu64
            " conservative%s%s\n",
            collection->number, kinds[collection->kind], reasons[collection->reason],
            (double)collection->pause_nanoseconds / NANOSECONDS_PER_MILLISECOND,
            (record->old_bytes + record->young_bytes) / KIB, collection->used_bytes / KIB,
            collection->committed_bytes / KIB, aot_walks.precise_frames,
            aot_walks.conservative_frames, failure ? ": " : "",
            failure ? stackwalk_status_message(failure) : "");
}

void aot_on_event(void *host, const rgc_event *event)
{
    (void)host;
    if (event->kind == RGC_EVENT_START) {
        announce_start(event->collection);
    } else if (event->kind == RGC_EVENT_MARKED) {
        scan_context context = {.is_marking = true};
        ee_marking_ended((int)history.generation, OLDEST_GENERATION, &context);
    } else if (event->kind == RGC_EVENT_END) {
        ee_wake_finalizer(event->collection->queued_finalizers != 0);
        if (aot_configured.logs) {
            log_collection(&history.latest[0]);
        }
    }
}

// --- Questions

static bool is_generation(int generation)
{
    return generation >= 0 && generation <= OLDEST_GENERATION;
}

static const aot_record no_record;

const aot_record *aot_last_record(int generation)
{
    return is_generation(generation) ? &history.latest[generation] : &no_record;
}

int aot_collection_count(void *self, int generation, int only_background)
{
    (void)self;
    return is_generation(generation) && !only_background ? history.counts[generation] : 0;
}

int aot_condemned_generation(void *self)
{
    (void)self;
    return (int)history.generation;
}

static void describe_generations(const aot_record *record, uint64_t *raw)
{
    const rgc_collection *collection = &record->collection;
    uint64_t old_size = collection->heap_bytes_before - record->young_bytes;
    generation_info generations[REPORTED_GENERATIONS] = {
        [0] = {.size_before = record->young_bytes},
        [OLDEST_GENERATION] = {old_size, old_size - record->old_bytes, collection->heap_bytes,
                               collection->fragmented_bytes},
    };
    memcpy(raw, generations, sizeof generations);
}

void aot_get_memory_info(void *self, uint64_t *high_load, uint64_t *available, uint64_t *load,
                         uint64_t *heap_size, uint64_t *fragmented, uint64_t *committed,
                         uint64_t *promoted, uint64_t *pinned, uint64_t *pending_finalizers,
                         uint64_t *number, uint32_t *generation, uint32_t *pause_share,
                         bool *has_compacted, bool *was_concurrent, uint64_t *generations,
                         uint64_t *pauses, int kind)
{
    (void)self;
    const aot_record *records[] = {
        [ANY_COLLECTION] = &history.latest[0],
        [EPHEMERAL_COLLECTION] = &history.latest_minor,
        [FULL_BLOCKING_COLLECTION] = &history.latest[OLDEST_GENERATION],
        [BACKGROUND_COLLECTION] = &no_record,
    };
    const aot_record *record = records[kind];
    const rgc_collection *collection = &record->collection;
    *high_load = aot_configured.physical_memory * HIGH_LOAD_PERCENT / PERCENT;
    *available = aot_available_memory();
    *load = aot_configured.physical_memory * record->memory_load_percent / PERCENT;
    *heap_size = collection->heap_bytes;
    *fragmented = collection->fragmented_bytes;
    *committed = collection->committed_bytes;
    *promoted = collection->promoted_bytes;
    *pinned = collection->pinned_objects;
    *pending_finalizers = record->pending_finalizers;
    *number = collection->number;
    *generation = record->generation;
    *pause_share = (uint32_t)record->total_pause_share;
    *has_compacted = false;
    *was_concurrent = false;
    describe_generations(record, generations);
    pauses[0] = collection->pause_nanoseconds / NANOSECONDS_PER_TICK;
    pauses[1] = 0;
}
