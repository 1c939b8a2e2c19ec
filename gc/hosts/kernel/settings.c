// Entry points for GCSettings, stretches without collections, and the configuration table.
#include "runtime.h"

// The class library's values.
enum {
    LATENCY_NO_GC_REGION = 4,
    LATENCY_REFUSED = 1,
    LOH_COMPACTION_DEFAULT = 1,
    NOTIFICATION_NOT_APPLICABLE = 4,
};

enum {
    REGION_STARTED,
    REGION_NO_MEMORY,
    REGION_TOO_LARGE,
    REGION_ALREADY_STARTED,
};

enum {
    REGION_ENDED,
    REGION_NOT_STARTED,
    REGION_COLLECTION_REQUESTED,
    REGION_SIZE_EXCEEDED,
};

enum {
    CALLBACK_NO_REGION = 1,
    CALLBACK_NO_BUDGET = 2,
    LIMIT_TOO_LOW = 1,
};

enum {
    SETTING_NUMBER,
    SETTING_TEXT,
    SETTING_BOOLEAN,
};

// The modes are only remembered: every collection blocks, and none compacts.
static int32_t latency_mode;
static int32_t loh_compaction_mode = LOH_COMPACTION_DEFAULT;

static bool is_in_region;
static uint64_t collections_before_region;

int32_t RhGetGcLatencyMode(void)
{
    bool holds = is_in_region && rgc_kernel_statistics().collections == collections_before_region;
    return holds ? LATENCY_NO_GC_REGION : latency_mode;
}

int32_t RhSetGcLatencyMode(int32_t mode)
{
    if (RhGetGcLatencyMode() == LATENCY_NO_GC_REGION) {
        return LATENCY_REFUSED;
    }
    latency_mode = mode;
    return 0;
}

int32_t RhGetLohCompactionMode(void)
{
    return loh_compaction_mode;
}

void RhSetLohCompactionMode(int32_t mode)
{
    loh_compaction_mode = mode;
}

// No pages are set aside, so a kernel that has none left still collects.
int32_t RhpStartNoGCRegion(int64_t size, int32_t has_large_size, int64_t large_size,
                           int32_t disallow_collection)
{
    (void)has_large_size;
    (void)large_size;
    (void)disallow_collection;
    size_t limit = rgc_get_config(rgc_kernel.heap)->limit;
    if (size < 0 || (limit != 0 && (uint64_t)size > limit)) {
        return REGION_TOO_LARGE;
    }
    if (__atomic_exchange_n(&is_in_region, true, __ATOMIC_ACQUIRE)) {
        return REGION_ALREADY_STARTED;
    }
    uintptr_t entered = rgc_kernel_enter();
    // The budget counts whole buffers, of which each size of object may open one.
    uint64_t slack = (uint64_t)RGC_CURSOR_COUNT * RGC_BLOCK_SIZE;
    if (rgc_get_budget(rgc_kernel.heap) < (uint64_t)size + slack) {
        rgc_set_budget(rgc_kernel.heap, (uint64_t)size + slack);
    }
    collections_before_region = rgc_kernel_statistics().collections;
    rgc_kernel_leave(entered);
    return REGION_STARTED;
}

int32_t RhpEndNoGCRegion(void)
{
    rgc_statistics totals = rgc_kernel_statistics();
    bool has_collected = totals.collections != collections_before_region;
    if (!__atomic_exchange_n(&is_in_region, false, __ATOMIC_RELEASE)) {
        return REGION_NOT_STARTED;
    }
    if (!has_collected) {
        return REGION_ENDED;
    }
    return totals.last.reason == RGC_REASON_REQUEST ? REGION_COLLECTION_REQUESTED
                                                    : REGION_SIZE_EXCEEDED;
}

// All bits set means that the program has asked for no limit of its own.
int32_t RhRefreshMemoryLimit(rgc_hard_limits limits)
{
    uintptr_t entered = rgc_kernel_enter();
    bool is_set = limits.bytes == UINT64_MAX || rgc_set_limit(rgc_kernel.heap, limits.bytes);
    rgc_kernel_leave(entered);
    return is_set ? 0 : LIMIT_TOO_LOW;
}

// --- Advance notice of collections, which the class library lets a collector decline

int32_t RhEnableNoGCRegionCallback(void *callback, int64_t size)
{
    (void)callback;
    (void)size;
    return is_in_region ? CALLBACK_NO_BUDGET : CALLBACK_NO_REGION;
}

bool RhRegisterForFullGCNotification(int32_t threshold, int32_t large_threshold)
{
    (void)threshold;
    (void)large_threshold;
    return false;
}

bool RhCancelFullGCNotification(void)
{
    return false;
}

int32_t RhWaitForFullGCApproach(int32_t milliseconds)
{
    (void)milliseconds;
    return NOTIFICATION_NOT_APPLICABLE;
}

int32_t RhWaitForFullGCComplete(int32_t milliseconds)
{
    return RhWaitForFullGCApproach(milliseconds);
}

void RhEnumerateConfigurationValues(void *context, rgc_setting_visitor visit)
{
    const rgc_config *config = rgc_get_config(rgc_kernel.heap);
    visit(context, "GCName", "System.GC.Name", SETTING_TEXT, (intptr_t) "Rigel");
    visit(context, "ServerGC", "System.GC.Server", SETTING_BOOLEAN, false);
    visit(context, "ConcurrentGC", "System.GC.Concurrent", SETTING_BOOLEAN, false);
    visit(context, "GCHeapHardLimit", "System.GC.HeapHardLimit", SETTING_NUMBER,
          (int64_t)config->limit);
}
