// Each function here only gives System.GC, of gc/dotnet, the signature that the runtime calls. Each
// entry of the table bears the runtime's name for it.
#include "heap_interface.h"

#include "../../abi/request.h"
#include "../../dotnet/system/answers.h"
#include "../../dotnet/system/frozen.h"
#include "../../dotnet/system/heap.h"
#include "../../dotnet/system/history.h"
#include "../../dotnet/system/modes.h"
#include "../../dotnet/system/regions.h"
#include "allocation.h"
#include "failure.h"
#include "gate.h"
#include "memory_load.h"
#include "region_callback.h"
#include "settings.h"
#include "threads.h"

#include <rigel/gc_lifetime.h>
#include <string.h>

enum {
    HEAP_FUNCTION_COUNT = 89,
    LARGEST_SMALL_OBJECT = RGC_BLOCK_SIZE / 2,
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
    return RGC_OLDEST_GENERATION;
}

static int no_notification(void)
{
    return RGC_NOTIFICATION_NOT_APPLICABLE;
}

static size_t large_object_size(void)
{
    return LARGEST_SMALL_OBJECT;
}

static size_t chunk_size(void)
{
    return rgc_get_config(rgc_dotnet_heap)->chunk_size;
}

// --- Collections

static int collect(void *self, int generation, bool is_memory_low, int mode)
{
    (void)self;
    uint32_t added_mode = is_memory_low ? RGC_COLLECT_AGGRESSIVELY : 0;
    rgc_abi_request_collection(aot_thread(), generation, (uint32_t)mode | added_mode);
    return 0;
}

static int collection_count(void *self, int generation, int only_background)
{
    (void)self;
    return rgc_dotnet_collection_count(generation, only_background);
}

static int all_collections(void *self)
{
    return collection_count(self, 0, false);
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
    return (unsigned)rgc_dotnet_generation_of(object);
}

static bool is_young(void *self, void *object)
{
    return generation_of(self, object) == 0;
}

static bool is_frozen(void *self, void *object)
{
    return generation_of(self, object) == RGC_FROZEN_GENERATION;
}

static bool is_marked(void *self, void *object)
{
    (void)self;
    return rgc_is_marked(rgc_dotnet_heap, object);
}

// --- Finalizers

static void *next_finalizable(void)
{
    return rgc_next_finalizable(rgc_dotnet_heap);
}

static size_t pending_finalizers(void)
{
    return rgc_dotnet_statistics().pending_finalizers;
}

static void suppress_finalizer(void *self, void *object)
{
    (void)self;
    rgc_suppress_finalizer(object);
}

static bool register_finalizer(void *self, int generation, void *object)
{
    (void)self, (void)generation;
    return rgc_register_finalizer(rgc_dotnet_heap, object);
}

// --- Frozen segments

static rgc_range *add_frozen(void *self, const frozen_segment_info *info)
{
    (void)self;
    return rgc_dotnet_add_frozen(info->memory + info->first_object, info->memory + info->allocated);
}

static void grow_frozen(void *self, rgc_range *segment, const char *end)
{
    (void)self;
    rgc_dotnet_grow_frozen(segment, end);
}

static void remove_frozen(void *self, rgc_range *segment)
{
    (void)self;
    rgc_dotnet_remove_frozen(segment);
}

// --- Modes and no-GC regions

static int set_latency_mode(void *self, int mode)
{
    (void)self;
    return rgc_dotnet_set_latency_mode(mode);
}

static void set_compaction_mode(void *self, int mode)
{
    (void)self;
    rgc_dotnet_set_compaction_mode(mode);
}

// `size` includes the large objects' part.
static int start_region(void *self, uint64_t size, bool knows_large_size, uint64_t large_size,
                        bool forbids_full_collection)
{
    (void)self, (void)knows_large_size, (void)large_size;
    return rgc_dotnet_start_region(aot_thread(), size, forbids_full_collection);
}

static int end_region(void)
{
    rgc_region_end ending = rgc_dotnet_end_region();
    aot_close_region_callback(false);
    return ending;
}

// --- Statistics

static size_t used_bytes(void)
{
    return rgc_dotnet_statistics().used_bytes;
}

static uint64_t allocated_bytes(void)
{
    return rgc_dotnet_statistics().allocated_bytes;
}

static size_t generation_size(void *self, int generation)
{
    (void)self;
    return rgc_dotnet_generation_size(generation);
}

static uint64_t generation_budget(void *self, int generation)
{
    (void)self;
    return rgc_dotnet_generation_budget(generation);
}

static size_t last_start(void *self, int generation)
{
    (void)self;
    return rgc_dotnet_last_start(generation);
}

static size_t last_duration(void *self, int generation)
{
    (void)self;
    return rgc_dotnet_last_duration(generation);
}

static void get_memory_info(void *self, uint64_t *high_load, uint64_t *available, uint64_t *load,
                            uint64_t *heap_size, uint64_t *fragmented, uint64_t *committed,
                            uint64_t *promoted, uint64_t *pinned, uint64_t *pending,
                            uint64_t *number, uint32_t *generation, uint32_t *pause_share,
                            bool *has_compacted, bool *was_concurrent, uint64_t *generations,
                            uint64_t *pauses, int kind)
{
    (void)self;
    rgc_memory_info info;
    rgc_dotnet_get_memory_info(&info, kind);
    *high_load = info.high_load_threshold;
    *available = info.available;
    *load = info.load;
    *heap_size = info.heap_size;
    *fragmented = info.fragmented;
    *committed = info.committed;
    *promoted = info.promoted;
    *pinned = info.pinned_objects;
    *pending = info.pending_finalizers;
    *number = info.index;
    *generation = info.generation;
    *pause_share = info.pause_hundredths_of_percent;
    *has_compacted = info.is_compacted;
    *was_concurrent = info.is_concurrent;
    memcpy(generations, info.generations, sizeof info.generations);
    memcpy(pauses, info.pause_ticks, sizeof info.pause_ticks);
}

// Those left out serve CoreCLR, checked builds and heap dumps, which we never start.
static virtual_function heap_functions[HEAP_FUNCTION_COUNT] = {
    [2] = VIRTUAL(chunk_size),                       // GetValidSegmentSize
    [4] = VIRTUAL(ignore),                           // WaitUntilConcurrentGCComplete
    [5] = VIRTUAL(answer_no),                        // IsConcurrentGCInProgress
    [8] = VIRTUAL(answer_no),                        // IsConcurrentGCEnabled
    [10] = VIRTUAL(pending_finalizers),              // GetNumberOfFinalizable
    [11] = VIRTUAL(next_finalizable),                // GetNextFinalizable
    [12] = VIRTUAL(get_memory_info),                 // GetMemoryInfo
    [13] = VIRTUAL(aot_memory_load_percent),         // GetMemoryLoad
    [14] = VIRTUAL(rgc_dotnet_get_latency_mode),     // GetGcLatencyMode
    [15] = VIRTUAL(set_latency_mode),                // SetGcLatencyMode
    [16] = VIRTUAL(rgc_dotnet_get_compaction_mode),  // GetLOHCompactionMode
    [17] = VIRTUAL(set_compaction_mode),             // SetLOHCompactionMode
    [18] = VIRTUAL(answer_no),                       // RegisterForFullGCNotification
    [19] = VIRTUAL(answer_no),                       // CancelFullGCNotification
    [20] = VIRTUAL(no_notification),                 // WaitForFullGCApproach
    [21] = VIRTUAL(no_notification),                 // WaitForFullGCComplete
    [22] = VIRTUAL(generation_of),                   // WhichGeneration
    [23] = VIRTUAL(collection_count),                // CollectionCount
    [24] = VIRTUAL(start_region),                    // StartNoGCRegion
    [25] = VIRTUAL(end_region),                      // EndNoGCRegion
    [26] = VIRTUAL(used_bytes),                      // GetTotalBytesInUse
    [27] = VIRTUAL(allocated_bytes),                 // GetTotalAllocatedBytes
    [28] = VIRTUAL(collect),                         // GarbageCollect
    [29] = VIRTUAL(oldest_generation),               // GetMaxGeneration
    [30] = VIRTUAL(suppress_finalizer),              // SetFinalizationRun
    [31] = VIRTUAL(register_finalizer),              // RegisterForFinalization
    [32] = VIRTUAL(rgc_dotnet_last_pause_percent),   // GetLastGCPercentTimeInGC
    [33] = VIRTUAL(generation_size),                 // GetLastGCGenerationSize
    [34] = VIRTUAL(succeed),                         // Initialize
    [35] = VIRTUAL(is_marked),                       // IsPromoted
    [37] = VIRTUAL(rgc_dotnet_condemned_generation), // GetCondemnedGeneration
    [38] = VIRTUAL(is_stopping),                     // IsGCInProgressHelper
    [39] = VIRTUAL(all_collections),                 // GetGcCount
    [40] = VIRTUAL(answer_yes),                      // IsThreadUsingAllocationContextHeap
    [41] = VIRTUAL(is_young),                        // IsEphemeral
    [42] = VIRTUAL(aot_wait_at_gate),                // WaitUntilGCComplete
    [43] = VIRTUAL(aot_thread_exits),                // FixAllocContext
    [44] = VIRTUAL(used_bytes),                      // GetCurrentObjSize
    [45] = VIRTUAL(set_stopping),                    // SetGCInProgress
    [47] = VIRTUAL(ignore),                          // SetSuspensionPending
    [48] = VIRTUAL(ignore),                          // SetYieldProcessorScalingFactor
    [49] = VIRTUAL(ignore),                          // Shutdown
    [50] = VIRTUAL(last_start),                      // GetLastGCStartTime
    [51] = VIRTUAL(last_duration),                   // GetLastGCDuration
    [52] = VIRTUAL(rgc_dotnet_milliseconds_now),     // GetNow
    [53] = VIRTUAL(aot_allocate),                    // Alloc
    [54] = VIRTUAL(ignore),                          // PublishObject
    [55] = VIRTUAL(aot_open_gate),                   // SetWaitForGCEvent
    [56] = VIRTUAL(aot_close_gate),                  // ResetWaitForGCEvent
    [70] = VIRTUAL(ignore),                          // DiagTraceGCSegments
    [71] = VIRTUAL(aot_trace_settings),              // DiagGetGCSettings
    [73] = VIRTUAL(add_frozen),                      // RegisterFrozenSegment
    [74] = VIRTUAL(remove_frozen),                   // UnregisterFrozenSegment
    [75] = VIRTUAL(is_frozen),                       // IsInFrozenSegment
    [76] = VIRTUAL(ignore),                          // ControlEvents
    [77] = VIRTUAL(ignore),                          // ControlPrivateEvents
    [79] = VIRTUAL(rgc_dotnet_total_pause_ticks),    // GetTotalPauseDuration
    [80] = VIRTUAL(aot_list_settings),               // EnumerateConfigurationValues
    [81] = VIRTUAL(grow_frozen),                     // UpdateFrozenSegment
    [82] = VIRTUAL(aot_refresh_limit),               // RefreshMemoryLimit
    [83] = VIRTUAL(aot_set_region_callback),         // EnableNoGCRegionCallback
    [84] = VIRTUAL(aot_take_finalizer_work),         // GetExtraWorkForFinalization
    [85] = VIRTUAL(generation_budget),               // GetGenerationBudget
    [86] = VIRTUAL(large_object_size),               // GetLOHThreshold, from .NET 9
};

virtual_object *aot_heap_interface(void)
{
    static virtual_object heap = {heap_functions};
    aot_refuse_missing(heap_functions, HEAP_FUNCTION_COUNT);
    return &heap;
}
