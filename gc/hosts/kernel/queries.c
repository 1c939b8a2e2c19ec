// Entry points that report on the heap. Young objects are generation 0, and old ones generation 2.
#include "runtime.h"

enum {
    NANOSECONDS_PER_TICK = 100,
    NANOSECONDS_PER_MILLISECOND = 1000 * 1000,
    PERCENT = 100,
    REPORTED_GENERATIONS = 5,
    // The class library's GCKind.
    KIND_EPHEMERAL = 1,
    KIND_FULL_BLOCKING = 2,
    KIND_BACKGROUND = 3,
};

// The fields of the class library's GCMemoryInfoData.
typedef struct rgc_memory_info {
    uint64_t high_load_threshold;
    uint64_t available;
    uint64_t load;
    uint64_t heap_size;
    uint64_t fragmented;
    uint64_t committed;
    uint64_t promoted;
    uint64_t pinned_objects;
    uint64_t pending_finalizers;
    uint64_t index;
    uint32_t generation;
    uint32_t pause_hundredths_of_percent;
    uint8_t is_compacted;
    uint8_t is_concurrent;
    struct {
        uint64_t size_before;
        uint64_t fragmented_before;
        uint64_t size_after;
        uint64_t fragmented_after;
    } generations[REPORTED_GENERATIONS];
    uint64_t pause_ticks[2];
} rgc_memory_info;

// Where the survivors of a collection are counted.
static const int32_t survivors_generation = RGC_GENERATIONS ? RGC_OLDEST_GENERATION : 0;

int32_t RhGetMaxGcGeneration(void)
{
    return RGC_OLDEST_GENERATION;
}

int32_t RhGetGeneration(void *object)
{
    if (object == NULL || rgc_is_frozen(rgc_kernel.heap, object)) {
        return INT32_MAX;
    }
    return rgc_is_old(rgc_kernel.heap, object) ? RGC_OLDEST_GENERATION : 0;
}

// Outside a collection, whatever the caller can name is alive.
bool RhIsPromoted(void *object)
{
    return !(rgc_kernel_world() & RGC_WORLD_STOPPED) || rgc_is_marked(rgc_kernel.heap, object);
}

bool RhIsServerGc(void)
{
    return false;
}

int32_t RhGetGcCollectionCount(int32_t generation, bool special)
{
    rgc_statistics totals = rgc_kernel_statistics();
    if (special || generation > RGC_OLDEST_GENERATION) {
        return 0;
    }
    return (int32_t)(generation < RGC_OLDEST_GENERATION ? totals.collections
                                                        : totals.full_collections);
}

// --- Bytes

int64_t RhpGetGcTotalMemory(void)
{
    return (int64_t)rgc_kernel_statistics().used_bytes;
}

RGC_REPLACEABLE int64_t RhGetGcTotalMemory(void)
{
    return RhpGetGcTotalMemory();
}

int64_t RhGetCurrentObjSize(void)
{
    return RhpGetGcTotalMemory();
}

int64_t RhGetTotalAllocatedBytes(void)
{
    return (int64_t)rgc_kernel_statistics().allocated_bytes;
}

int64_t RhGetTotalAllocatedBytesPrecise(void)
{
    rgc_statistics totals;
    rgc_get_exact_statistics(rgc_abi_thread(), &totals);
    return (int64_t)totals.allocated_bytes;
}

int64_t RhGetAllocatedBytesForCurrentThread(void)
{
    uintptr_t entered = rgc_kernel_enter();
    uint64_t bytes = rgc_thread_allocated_bytes(rgc_abi_thread());
    rgc_kernel_leave(entered);
    return (int64_t)bytes;
}

int64_t RhGetGenerationSize(int32_t generation)
{
    return generation == survivors_generation ? (int64_t)rgc_kernel_statistics().last.heap_bytes
                                              : 0;
}

int64_t RhGetGenerationBudget(int32_t generation)
{
    return generation == 0 ? (int64_t)rgc_get_budget(rgc_kernel.heap) : 0;
}

uint64_t RhGetGCSegmentSize(void)
{
    return rgc_get_config(rgc_kernel.heap)->chunk_size;
}

// --- Time

int64_t RhGetGCNow(void)
{
    return (int64_t)(rgc_kernel_now() / NANOSECONDS_PER_MILLISECOND);
}

int64_t RhGetLastGCStartTime(int32_t generation)
{
    (void)generation;
    return (int64_t)(rgc_kernel_statistics().last.start_nanoseconds / NANOSECONDS_PER_MILLISECOND);
}

int64_t RhGetLastGCDuration(int32_t generation)
{
    (void)generation;
    return (int64_t)(rgc_kernel_statistics().last.pause_nanoseconds / NANOSECONDS_PER_MILLISECOND);
}

int64_t RhGetTotalPauseDuration(void)
{
    return (int64_t)(rgc_kernel_statistics().total_pause_nanoseconds / NANOSECONDS_PER_TICK);
}

// Of the time from the heap's start to the last collection's end.
static uint32_t paused_hundredths_of_percent(const rgc_statistics *totals)
{
    uint64_t end = totals->last.start_nanoseconds + totals->last.pause_nanoseconds;
    uint64_t start = rgc_kernel.start_nanoseconds;
    uint64_t hundredth = end > start ? (end - start) / ((uint64_t)PERCENT * PERCENT) + 1 : 1;
    return (uint32_t)(totals->total_pause_nanoseconds / hundredth);
}

int32_t RhGetLastGCPercentTimeInGC(void)
{
    rgc_statistics totals = rgc_kernel_statistics();
    return (int32_t)(paused_hundredths_of_percent(&totals) / PERCENT);
}

// Only the last collection is remembered. If it was of another kind, the answer is all zeros, as
// for a kind that has not happened.
void RhGetMemoryInfo(rgc_memory_info *info, int32_t kind)
{
    rgc_statistics totals = rgc_kernel_statistics();
    const rgc_collection *last = &totals.last;
    bool is_minor = last->kind == RGC_MINOR;
    __builtin_memset(info, 0, sizeof *info);
    info->available = info->high_load_threshold = rgc_get_config(rgc_kernel.heap)->limit;
    if (kind == KIND_BACKGROUND || kind == (is_minor ? KIND_FULL_BLOCKING : KIND_EPHEMERAL)) {
        return;
    }
    info->load = info->committed = last->committed_bytes;
    info->heap_size = last->heap_bytes;
    info->fragmented = last->fragmented_bytes;
    info->promoted = last->promoted_bytes;
    info->pinned_objects = last->pinned_objects;
    info->pending_finalizers = last->queued_finalizers;
    info->index = last->number;
    info->generation = is_minor ? 0 : RGC_OLDEST_GENERATION;
    info->pause_hundredths_of_percent = paused_hundredths_of_percent(&totals);
    info->generations[survivors_generation].size_before = last->heap_bytes_before;
    info->generations[survivors_generation].size_after = last->heap_bytes;
    info->generations[survivors_generation].fragmented_after = last->fragmented_bytes;
    info->pause_ticks[0] = last->pause_nanoseconds / NANOSECONDS_PER_TICK;
}
