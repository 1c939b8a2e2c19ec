#include "queries.h"

#include "../../abi/request.h"
#include "../system/heap.h"
#include "../system/history.h"

int32_t RhGetMaxGcGeneration(void)
{
    return RGC_OLDEST_GENERATION;
}

int32_t RhGetGeneration(void *object)
{
    return rgc_dotnet_generation_of(object);
}

// For callbacks from a collection. Outside one, whatever the caller can name is alive.
bool RhIsPromoted(void *object)
{
    return !rgc_dotnet_is_collecting() || rgc_is_marked(rgc_dotnet_heap, object);
}

bool RhIsServerGc(void)
{
    return false;
}

int32_t RhGetGcCollectionCount(int32_t generation, bool special)
{
    return rgc_dotnet_collection_count(generation, special);
}

void RhGetMemoryInfo(rgc_memory_info *info, int32_t kind)
{
    rgc_dotnet_get_memory_info(info, kind);
}

// --- Bytes

int64_t RhpGetGcTotalMemory(void)
{
    return (int64_t)rgc_dotnet_statistics().used_bytes;
}

// The real CoreLib exports its own, which calls the one above.
__attribute__((weak)) int64_t RhGetGcTotalMemory(void)
{
    return RhpGetGcTotalMemory();
}

int64_t RhGetCurrentObjSize(void)
{
    return RhpGetGcTotalMemory();
}

int64_t RhGetTotalAllocatedBytes(void)
{
    return (int64_t)rgc_dotnet_statistics().allocated_bytes;
}

int64_t RhGetTotalAllocatedBytesPrecise(void)
{
    return (int64_t)rgc_dotnet_exactly_allocated(rgc_abi_thread());
}

int64_t RhGetAllocatedBytesForCurrentThread(void)
{
    uintptr_t entered = rgc_dotnet_enter();
    uint64_t bytes = rgc_thread_allocated_bytes(rgc_abi_thread());
    rgc_dotnet_leave(entered);
    return (int64_t)bytes;
}

int64_t RhGetGenerationSize(int32_t generation)
{
    return (int64_t)rgc_dotnet_generation_size(generation);
}

int64_t RhGetGenerationBudget(int32_t generation)
{
    return (int64_t)rgc_dotnet_generation_budget(generation);
}

uint64_t RhGetGCSegmentSize(void)
{
    return rgc_get_config(rgc_dotnet_started_heap())->chunk_size;
}

// --- Time

int64_t RhGetGCNow(void)
{
    return (int64_t)rgc_dotnet_milliseconds_now();
}

int64_t RhGetLastGCStartTime(int32_t generation)
{
    return (int64_t)rgc_dotnet_last_start(generation);
}

int64_t RhGetLastGCDuration(int32_t generation)
{
    return (int64_t)rgc_dotnet_last_duration(generation);
}

int64_t RhGetTotalPauseDuration(void)
{
    return (int64_t)rgc_dotnet_total_pause_ticks();
}

int32_t RhGetLastGCPercentTimeInGC(void)
{
    return (int32_t)rgc_dotnet_last_pause_percent();
}
