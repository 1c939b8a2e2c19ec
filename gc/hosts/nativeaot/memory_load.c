#include "memory_load.h"

#include "../../dotnet/system/heap.h"
#include "runtime.h"
#include "settings.h"

enum {
    // Asking the system for its load costs more than a small collection.
    SAMPLE_NANOSECONDS = 100 * RGC_NANOSECONDS_PER_MILLISECOND,
    // Garbage is not left to take the last of the system's memory.
    LEFT_FREE_PERCENT = 5,
    LARGEST_LEFT_FREE = 1 << 30,
    SMALLEST_SOFT_LIMIT = 64 << 20,
};

// Under the heap's lock.
static uint64_t sampled_at;
static uint32_t sampled_percent;

static uint32_t read_memory_load(uint64_t *available)
{
    uint32_t load = 0;
    uint64_t restriction = aot_configured.is_in_container ? aot_configured.physical_memory : 0;
    os_memory_status(restriction, &load, available, NULL);
    return load;
}

uint32_t aot_memory_load_percent(void)
{
    uint64_t available = 0;
    return read_memory_load(&available);
}

// GCHighMemPercent names the load that the collector should try to stay below.
static uint64_t memory_to_leave_free(void)
{
    uint64_t one_percent = aot_configured.physical_memory / RGC_PERCENT;
    if (aot_configured.high_load_percent != 0) {
        return one_percent * (RGC_PERCENT - aot_configured.high_load_percent);
    }
    uint64_t share = one_percent * LEFT_FREE_PERCENT;
    return share < LARGEST_LEFT_FREE ? share : LARGEST_LEFT_FREE;
}

void aot_adapt_to_memory_load(uint64_t now_nanoseconds)
{
    if (sampled_at != 0 && now_nanoseconds - sampled_at <= SAMPLE_NANOSECONDS) {
        return;
    }
    uint64_t available = 0;
    sampled_at = now_nanoseconds;
    sampled_percent = read_memory_load(&available);
    uint64_t reachable = rgc_dotnet_statistics().committed_bytes + available;
    uint64_t margin = memory_to_leave_free();
    bool is_short = reachable < margin + SMALLEST_SOFT_LIMIT;
    rgc_set_soft_limit(rgc_dotnet_heap, is_short ? SMALLEST_SOFT_LIMIT : reachable - margin);
}

uint64_t aot_sampled_memory_load(void)
{
    return aot_configured.physical_memory * sampled_percent / RGC_PERCENT;
}
