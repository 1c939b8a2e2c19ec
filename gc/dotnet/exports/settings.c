#include "settings.h"

#include "../system/heap.h"
#include "../system/modes.h"
#include "../system/regions.h"

int32_t RhGetGcLatencyMode(void)
{
    return rgc_dotnet_get_latency_mode();
}

int32_t RhSetGcLatencyMode(int32_t mode)
{
    return rgc_dotnet_set_latency_mode(mode);
}

int32_t RhGetLohCompactionMode(void)
{
    return rgc_dotnet_get_compaction_mode();
}

void RhSetLohCompactionMode(int32_t mode)
{
    rgc_dotnet_set_compaction_mode(mode);
}

// `size` includes the large objects' part.
int32_t RhpStartNoGCRegion(int64_t size, int32_t has_large_size, int64_t large_size,
                           int32_t disallow_collection)
{
    (void)has_large_size, (void)large_size;
    return rgc_dotnet_start_region(rgc_abi_thread(), (uint64_t)size, disallow_collection != 0);
}

int32_t RhpEndNoGCRegion(void)
{
    return rgc_dotnet_end_region();
}

void RhEnumerateConfigurationValues(void *context, rgc_setting_visitor visit)
{
    rgc_dotnet_list_settings(context, visit);
}

// --- The limit

// The class library sets every bit of a setting that the program has not made.
static bool clear_if_unset(uint64_t *setting)
{
    bool is_set = *setting != UINT64_MAX;
    if (!is_set) {
        *setting = 0;
    }
    return is_set;
}

// Returns whether any is set.
static bool clear_unset_limits(rgc_hard_limits *settings)
{
    bool has_any = clear_if_unset(&settings->bytes);
    has_any |= clear_if_unset(&settings->percent);
    for (uint32_t heap = 0; heap < RGC_STOCK_HEAPS; heap++) {
        has_any |= clear_if_unset(&settings->heap_bytes[heap]);
        has_any |= clear_if_unset(&settings->heap_percents[heap]);
    }
    return has_any;
}

int32_t RhRefreshMemoryLimit(rgc_hard_limits settings)
{
    if (!clear_unset_limits(&settings)) {
        return RGC_LIMIT_REFRESHED;
    }
    uint64_t limit = 0;
    if (rgc_dotnet_find_limit(&settings, rgc_dotnet_physical_memory(), &limit) != NULL) {
        return RGC_LIMIT_INVALID;
    }
    uintptr_t entered = rgc_dotnet_enter();
    bool is_set = rgc_set_limit(rgc_dotnet_heap, limit);
    rgc_dotnet_leave(entered);
    return is_set ? RGC_LIMIT_REFRESHED : RGC_LIMIT_TOO_LOW;
}

// --- Advance notice of collections, which the class library lets a collector decline

int32_t RhEnableNoGCRegionCallback(void *callback, int64_t size)
{
    (void)callback, (void)size;
    return rgc_dotnet_is_in_region() ? RGC_CALLBACK_NO_BUDGET : RGC_CALLBACK_NOT_IN_REGION;
}

bool RhRegisterForFullGCNotification(int32_t threshold, int32_t large_threshold)
{
    (void)threshold, (void)large_threshold;
    return false;
}

bool RhCancelFullGCNotification(void)
{
    return false;
}

int32_t RhWaitForFullGCApproach(int32_t milliseconds)
{
    (void)milliseconds;
    return RGC_NOTIFICATION_NOT_APPLICABLE;
}

int32_t RhWaitForFullGCComplete(int32_t milliseconds)
{
    (void)milliseconds;
    return RGC_NOTIFICATION_NOT_APPLICABLE;
}
