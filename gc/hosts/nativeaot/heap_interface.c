// IGCHeap. Each entry of the table bears the runtime's name for it.
#include "host.h"

#include <stdlib.h>

enum {
    HEAP_FUNCTION_COUNT = 89,
    COLLECT_IF_WORTHWHILE = 4,
    COLLECT_COMPACTING = 8,
    COLLECT_AGGRESSIVELY = 16,
    // An optional collection runs once no more than this part of the budget is left.
    WORTHWHILE_BUDGET_DIVISOR = 3,
    FROZEN_GENERATION = INT32_MAX,
    NOTIFICATION_NOT_APPLICABLE = 4,
};

static bool is_world_stopping;

// --- Answers that never change

static void ignore(void)
{
}

static int succeed(void)
{
    return 0;
}

static bool answer_no(void)
{
    return false;
}

static bool answer_yes(void)
{
    return true;
}

static int oldest_generation(void)
{
    return OLDEST_GENERATION;
}

static int no_notification(void)
{
    return NOTIFICATION_NOT_APPLICABLE;
}

static size_t large_object_size(void)
{
    return LARGEST_SMALL_OBJECT;
}

static size_t chunk_size(void)
{
    return rgc_get_config(aot_heap)->chunk_size;
}

// --- Collections

static int collect(void *self, int generation, bool is_memory_low, int mode)
{
    (void)self;
    uint64_t whole_budget = aot_last_record(0)->budget;
    whole_budget = whole_budget != 0 ? whole_budget : aot_configured.smallest_budget;
    if ((mode & COLLECT_IF_WORTHWHILE) &&
        rgc_get_budget(aot_heap) > whole_budget / WORTHWHILE_BUDGET_DIVISOR) {
        return 0;
    }
    aot_collect_generation(generation < 0 ? OLDEST_GENERATION : generation,
                           is_memory_low || (mode & (COLLECT_COMPACTING | COLLECT_AGGRESSIVELY)));
    return 0;
}

static void set_stopping(void *self, bool is_stopping)
{
    (void)self;
    __atomic_store_n(&is_world_stopping, is_stopping, __ATOMIC_SEQ_CST);
}

static bool is_stopping(void)
{
    return __atomic_load_n(&is_world_stopping, __ATOMIC_SEQ_CST);
}

// --- Objects

static unsigned generation_of(void *self, void *object)
{
    (void)self;
    if (rgc_is_frozen(aot_heap, object)) {
        return FROZEN_GENERATION;
    }
    return rgc_is_old(aot_heap, object) ? OLDEST_GENERATION : 0;
}

static bool is_young(void *self, void *object)
{
    return generation_of(self, object) == 0;
}

static bool is_frozen(void *self, void *object)
{
    return generation_of(self, object) == FROZEN_GENERATION;
}

static bool is_marked(void *self, void *object)
{
    (void)self;
    return rgc_is_marked(aot_heap, object);
}

// --- Finalizers

static void *next_finalizable(void)
{
    return rgc_next_finalizable(aot_heap);
}

static size_t pending_finalizers(void)
{
    return aot_statistics().pending_finalizers;
}

static void suppress_finalizer(void *self, void *object)
{
    (void)self;
    rgc_suppress_finalizer(object);
}

static bool register_finalizer(void *self, int generation, void *object)
{
    (void)self, (void)generation;
    return rgc_register_finalizer(aot_heap, object);
}

// --- Frozen segments

static rgc_range *add_frozen(void *self, const frozen_segment_info *info)
{
    (void)self;
    rgc_range *segment = calloc(1, sizeof *segment);
    if (segment == NULL) {
        return NULL;
    }
    segment->start = info->memory + info->first_object;
    segment->size = info->allocated > info->first_object ? info->allocated - info->first_object : 0;
    if (!rgc_add_frozen(aot_heap, segment)) {
        free(segment);
        return NULL;
    }
    return segment;
}

static void grow_frozen(void *self, rgc_range *segment, const char *end)
{
    (void)self;
    __atomic_store_n(&segment->size, (size_t)(end - (char *)segment->start), __ATOMIC_RELEASE);
}

static void remove_frozen(void *self, rgc_range *segment)
{
    (void)self;
    rgc_remove_frozen(aot_heap, segment);
    // Stopping the world waits out any thread that is still reading the list.
    rgc_statistics unused;
    rgc_get_exact_statistics(aot_thread(), &unused);
    free(segment);
}

// --- Statistics

static size_t used_bytes(void)
{
    return aot_statistics().used_bytes;
}

static uint64_t allocated_bytes(void)
{
    return aot_statistics().allocated_bytes;
}

static unsigned collection_count(void *self)
{
    return (unsigned)aot_collection_count(self, 0, false);
}

static int64_t total_pause(void)
{
    return (int64_t)(aot_statistics().total_pause_nanoseconds / NANOSECONDS_PER_TICK);
}

static int last_pause_percent(void)
{
    return (int)aot_last_record(0)->pause_percent;
}

static size_t generation_size(void *self, int generation)
{
    (void)self;
    return generation == OLDEST_GENERATION ? aot_last_record(0)->collection.heap_bytes : 0;
}

static uint64_t generation_budget(void *self, int generation)
{
    (void)self;
    return generation == 0 ? rgc_get_budget(aot_heap) : 0;
}

static size_t milliseconds_now(void)
{
    return rgc_host_nanoseconds(NULL) / NANOSECONDS_PER_MILLISECOND;
}

static size_t last_start(void *self, int generation)
{
    (void)self;
    return aot_last_record(generation)->collection.start_nanoseconds / NANOSECONDS_PER_MILLISECOND;
}

static size_t last_duration(void *self, int generation)
{
    (void)self;
    return aot_last_record(generation)->collection.pause_nanoseconds / NANOSECONDS_PER_MILLISECOND;
}

// Those left out serve CoreCLR, checked builds and heap dumps, which we never start.
static virtual_function heap_functions[HEAP_FUNCTION_COUNT] = {
    [2] = VIRTUAL(chunk_size),                // GetValidSegmentSize
    [4] = VIRTUAL(ignore),                    // WaitUntilConcurrentGCComplete
    [5] = VIRTUAL(answer_no),                 // IsConcurrentGCInProgress
    [8] = VIRTUAL(answer_no),                 // IsConcurrentGCEnabled
    [10] = VIRTUAL(pending_finalizers),       // GetNumberOfFinalizable
    [11] = VIRTUAL(next_finalizable),         // GetNextFinalizable
    [12] = VIRTUAL(aot_get_memory_info),      // GetMemoryInfo
    [13] = VIRTUAL(aot_memory_load_percent),  // GetMemoryLoad
    [14] = VIRTUAL(aot_get_latency_mode),     // GetGcLatencyMode
    [15] = VIRTUAL(aot_set_latency_mode),     // SetGcLatencyMode
    [16] = VIRTUAL(aot_get_compaction_mode),  // GetLOHCompactionMode
    [17] = VIRTUAL(aot_set_compaction_mode),  // SetLOHCompactionMode
    [18] = VIRTUAL(answer_no),                // RegisterForFullGCNotification
    [19] = VIRTUAL(answer_no),                // CancelFullGCNotification
    [20] = VIRTUAL(no_notification),          // WaitForFullGCApproach
    [21] = VIRTUAL(no_notification),          // WaitForFullGCComplete
    [22] = VIRTUAL(generation_of),            // WhichGeneration
    [23] = VIRTUAL(aot_collection_count),     // CollectionCount
    [24] = VIRTUAL(aot_start_region),         // StartNoGCRegion
    [25] = VIRTUAL(aot_end_region),           // EndNoGCRegion
    [26] = VIRTUAL(used_bytes),               // GetTotalBytesInUse
    [27] = VIRTUAL(allocated_bytes),          // GetTotalAllocatedBytes
    [28] = VIRTUAL(collect),                  // GarbageCollect
    [29] = VIRTUAL(oldest_generation),        // GetMaxGeneration
    [30] = VIRTUAL(suppress_finalizer),       // SetFinalizationRun
    [31] = VIRTUAL(register_finalizer),       // RegisterForFinalization
    [32] = VIRTUAL(last_pause_percent),       // GetLastGCPercentTimeInGC
    [33] = VIRTUAL(generation_size),          // GetLastGCGenerationSize
    [34] = VIRTUAL(succeed),                  // Initialize
    [35] = VIRTUAL(is_marked),                // IsPromoted
    [37] = VIRTUAL(aot_condemned_generation), // GetCondemnedGeneration
    [38] = VIRTUAL(is_stopping),              // IsGCInProgressHelper
    [39] = VIRTUAL(collection_count),         // GetGcCount
    [40] = VIRTUAL(answer_yes),               // IsThreadUsingAllocationContextHeap
    [41] = VIRTUAL(is_young),                 // IsEphemeral
    [42] = VIRTUAL(aot_wait_at_gate),         // WaitUntilGCComplete
    [43] = VIRTUAL(aot_thread_exits),         // FixAllocContext
    [44] = VIRTUAL(used_bytes),               // GetCurrentObjSize
    [45] = VIRTUAL(set_stopping),             // SetGCInProgress
    [47] = VIRTUAL(ignore),                   // SetSuspensionPending
    [48] = VIRTUAL(ignore),                   // SetYieldProcessorScalingFactor
    [49] = VIRTUAL(ignore),                   // Shutdown
    [50] = VIRTUAL(last_start),               // GetLastGCStartTime
    [51] = VIRTUAL(last_duration),            // GetLastGCDuration
    [52] = VIRTUAL(milliseconds_now),         // GetNow
    [53] = VIRTUAL(aot_allocate),             // Alloc
    [54] = VIRTUAL(ignore),                   // PublishObject
    [55] = VIRTUAL(aot_open_gate),            // SetWaitForGCEvent
    [56] = VIRTUAL(aot_close_gate),           // ResetWaitForGCEvent
    [70] = VIRTUAL(ignore),                   // DiagTraceGCSegments
    [71] = VIRTUAL(aot_trace_settings),       // DiagGetGCSettings
    [73] = VIRTUAL(add_frozen),               // RegisterFrozenSegment
    [74] = VIRTUAL(remove_frozen),            // UnregisterFrozenSegment
    [75] = VIRTUAL(is_frozen),                // IsInFrozenSegment
    [76] = VIRTUAL(ignore),                   // ControlEvents
    [77] = VIRTUAL(ignore),                   // ControlPrivateEvents
    [79] = VIRTUAL(total_pause),              // GetTotalPauseDuration
    [80] = VIRTUAL(aot_list_settings),        // EnumerateConfigurationValues
    [81] = VIRTUAL(grow_frozen),              // UpdateFrozenSegment
    [82] = VIRTUAL(aot_refresh_limit),        // RefreshMemoryLimit
    [83] = VIRTUAL(aot_set_region_callback),  // EnableNoGCRegionCallback
    [84] = VIRTUAL(aot_take_finalizer_work),  // GetExtraWorkForFinalization
    [85] = VIRTUAL(generation_budget),        // GetGenerationBudget
    [86] = VIRTUAL(large_object_size),        // GetLOHThreshold, from .NET 9
};

virtual_object *aot_heap_interface(void)
{
    static virtual_object heap = {heap_functions};
    aot_refuse_missing(heap_functions, HEAP_FUNCTION_COUNT);
    return &heap;
}
