#include "answers.h"

#include "../../abi/request.h"
#include "heap.h"
#include "history.h"

// A heap without generations calls every object young.
static int32_t generation_of_survivors(void)
{
#if RGC_GENERATIONS
    return RGC_OLDEST_GENERATION;
#else
    return 0;
#endif
}

static void describe_generations(const rgc_dotnet_record *record, rgc_generation_info *generations)
{
    const rgc_collection *collection = &record->collection;
    generations[0].size_before = record->young_bytes;
    rgc_generation_info *survivors = &generations[generation_of_survivors()];
    uint64_t old_size = collection->heap_bytes_before - record->young_bytes;
    survivors->size_before += old_size;
    survivors->fragmented_before = old_size - record->old_bytes;
    survivors->size_after = collection->heap_bytes;
    survivors->fragmented_after = collection->fragmented_bytes;
}

// One that was asked to compact has done so even if it found nothing worth moving.
static bool has_compacted(const rgc_collection *collection)
{
    bool was_to_compact = collection->kind == RGC_THOROUGH || collection->kind == RGC_COMPACTING;
    return collection->moved_bytes != 0 ||
           (was_to_compact && rgc_get_config(rgc_dotnet_started_heap())->compacts);
}

void rgc_dotnet_get_memory_info(rgc_memory_info *info, int32_t kind)
{
    rgc_dotnet_record record = rgc_dotnet_last_of_kind(kind);
    const rgc_collection *collection = &record.collection;
    *info = (rgc_memory_info){
        .high_load_threshold =
            rgc_dotnet_physical_memory() * rgc_dotnet_high_load_percent() / RGC_PERCENT,
        .available = rgc_dotnet_available_memory(),
        .load = record.memory_load,
        .heap_size = collection->heap_bytes,
        .fragmented = collection->fragmented_bytes,
        .committed = collection->committed_bytes,
        .promoted = collection->promoted_bytes,
        .pinned_objects = collection->pinned_objects,
        .pending_finalizers = record.pending_finalizers,
        .index = collection->number,
        .generation = record.generation,
        .is_compacted = has_compacted(collection),
        .pause_hundredths_of_percent = record.total_pause_share,
        .pause_ticks = {collection->pause_nanoseconds / RGC_NANOSECONDS_PER_TICK},
    };
    describe_generations(&record, info->generations);
}

uint64_t rgc_dotnet_generation_size(int32_t generation)
{
    if (generation != generation_of_survivors()) {
        return 0;
    }
    return rgc_dotnet_last_of_kind(RGC_KIND_ANY).collection.heap_bytes;
}

uint64_t rgc_dotnet_generation_budget(int32_t generation)
{
    return generation == 0 ? rgc_get_budget(rgc_dotnet_started_heap()) : 0;
}

uint64_t rgc_dotnet_exactly_allocated(rgc_thread *thread)
{
    rgc_dotnet_started_heap();
    rgc_statistics totals;
    rgc_get_exact_statistics(thread, &totals);
    return totals.allocated_bytes;
}

uint64_t rgc_dotnet_milliseconds_now(void)
{
    return rgc_dotnet_now() / RGC_NANOSECONDS_PER_MILLISECOND;
}

uint64_t rgc_dotnet_last_start(int32_t generation)
{
    rgc_collection last = rgc_dotnet_last_of_generation(generation).collection;
    return last.start_nanoseconds / RGC_NANOSECONDS_PER_MILLISECOND;
}

uint64_t rgc_dotnet_last_duration(int32_t generation)
{
    rgc_collection last = rgc_dotnet_last_of_generation(generation).collection;
    return last.pause_nanoseconds / RGC_NANOSECONDS_PER_MILLISECOND;
}

uint64_t rgc_dotnet_total_pause_ticks(void)
{
    return rgc_dotnet_statistics().total_pause_nanoseconds / RGC_NANOSECONDS_PER_TICK;
}

uint32_t rgc_dotnet_last_pause_percent(void)
{
    return rgc_dotnet_last_of_kind(RGC_KIND_ANY).pause_percent;
}

void rgc_dotnet_list_settings(void *context, rgc_setting_visitor visit)
{
    visit(context, "GCName", "System.GC.Name", RGC_SETTING_TEXT, (intptr_t) "Rigel");
    visit(context, "RigelGC", "RigelGC", RGC_SETTING_BOOLEAN, true);
    visit(context, "ServerGC", "System.GC.Server", RGC_SETTING_BOOLEAN, false);
    visit(context, "ConcurrentGC", "System.GC.Concurrent", RGC_SETTING_BOOLEAN, false);
    visit(context, "RetainVM", "System.GC.RetainVM", RGC_SETTING_BOOLEAN, false);
    visit(context, "GCHeapHardLimit", "System.GC.HeapHardLimit", RGC_SETTING_NUMBER,
          (int64_t)rgc_dotnet_hard_limit());
    visit(context, "GCHighMemPercent", "System.GC.HighMemoryPercent", RGC_SETTING_NUMBER,
          rgc_dotnet_high_load_percent());
}
