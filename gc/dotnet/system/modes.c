#include "modes.h"

#include "regions.h"

// GCLatencyMode.
enum {
    LATENCY_BATCH = 0,
    LATENCY_SUSTAINED_LOW = 3,
    LATENCY_NO_GC_REGION = 4,
};

// SetLatencyModeStatus.
enum {
    LATENCY_ACCEPTED,
    LATENCY_REFUSED_IN_REGION,
};

// GCLargeObjectHeapCompactionMode.
enum {
    LOH_COMPACTION_DEFAULT = 1
};

static int32_t latency_mode = LATENCY_BATCH;
static int32_t loh_compaction_mode = LOH_COMPACTION_DEFAULT;

int32_t rgc_dotnet_get_latency_mode(void)
{
    if (rgc_dotnet_is_in_region()) {
        return LATENCY_NO_GC_REGION;
    }
    return __atomic_load_n(&latency_mode, __ATOMIC_RELAXED);
}

int32_t rgc_dotnet_set_latency_mode(int32_t mode)
{
    if (rgc_dotnet_is_in_region()) {
        return LATENCY_REFUSED_IN_REGION;
    }
    // That mode promises background collections. Without those, the stock collector ignores it too.
    if (mode != LATENCY_SUSTAINED_LOW) {
        __atomic_store_n(&latency_mode, mode, __ATOMIC_RELAXED);
    }
    return LATENCY_ACCEPTED;
}

int32_t rgc_dotnet_get_compaction_mode(void)
{
    return __atomic_load_n(&loh_compaction_mode, __ATOMIC_RELAXED);
}

void rgc_dotnet_set_compaction_mode(int32_t mode)
{
    __atomic_store_n(&loh_compaction_mode, mode, __ATOMIC_RELAXED);
}

void rgc_dotnet_spend_compaction_mode(const rgc_collection *collection)
{
    if (collection->kind != RGC_MINOR) {
        rgc_dotnet_set_compaction_mode(LOH_COMPACTION_DEFAULT);
    }
}
