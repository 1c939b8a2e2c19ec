// The runtime's GC settings that we honour, and our own environment variables.
#include "host.h"

#include <errno.h>
#include <stdlib.h>

enum {
    DEFAULT_SMALLEST_BUDGET = 4 << 20,
    DEFAULT_ROOMY_BUDGET = 16 << 20,
    BUDGET_SHARE_OF_LIMIT = 4,
    LARGEST_RESERVE = 2 << 20,
    RESERVE_SHARE_OF_LIMIT = 8,
    // The stock collector's rule for a container with a memory limit.
    CONTAINER_PERCENT = 75,
    SMALLEST_CONTAINER_LIMIT = 20 << 20,
    // Garbage is not left to take the last of the system's memory.
    LEFT_FREE_PERCENT = 5,
    LARGEST_LEFT_FREE = 1 << 30,
    SMALLEST_SOFT_LIMIT = 64 << 20,
};

enum {
    SETTING_NUMBER = 0,
    SETTING_BOOLEAN = 2,
};

enum {
    REFRESHED,
    REFRESH_LIMIT_TOO_LOW,
    REFRESH_LIMIT_INVALID,
};

aot_settings aot_configured;

static uint64_t runtime_setting(const char *name, const char *key)
{
    int64_t value = 0;
    return ee_read_setting(name, key, &value) ? (uint64_t)value : 0;
}

static uint32_t environment_number(const char *name)
{
    const char *text = getenv(name);
    if (text == NULL) {
        return 0;
    }
    const int decimal = 10;
    char *end = NULL;
    errno = 0;
    long long value = strtoll(text, &end, decimal);
    if (*end != '\0' || errno != 0 || value < 0 || value > UINT32_MAX) {
        aot_fail("%s must be a whole number from 0 to %u", name, UINT32_MAX);
    }
    return (uint32_t)value;
}

static void read_physical_memory(aot_settings *settings)
{
    settings->is_in_container = true;
    settings->physical_memory =
        runtime_setting("GCTotalPhysicalMemory", "System.GC.TotalPhysicalMemory");
    if (settings->physical_memory == 0) {
        settings->physical_memory = os_physical_memory != NULL
                                        ? os_physical_memory(&settings->is_in_container)
                                        : os_physical_memory_8(&settings->is_in_container, true);
    }
}

static void read_limit(aot_settings *settings)
{
    read_physical_memory(settings);
    settings->limit = runtime_setting("GCHeapHardLimit", "System.GC.HeapHardLimit");
    settings->limit_percent =
        runtime_setting("GCHeapHardLimitPercent", "System.GC.HeapHardLimitPercent");
    if (settings->limit == 0 && settings->limit_percent < PERCENT) {
        settings->limit = settings->physical_memory * settings->limit_percent / PERCENT;
    }
    if (settings->limit == 0 && settings->is_in_container) {
        uint64_t share = settings->physical_memory * CONTAINER_PERCENT / PERCENT;
        settings->limit = share > SMALLEST_CONTAINER_LIMIT ? share : SMALLEST_CONTAINER_LIMIT;
    }
}

void aot_read_settings(void)
{
    aot_settings *settings = &aot_configured;
    read_limit(settings);
    settings->smallest_budget = runtime_setting("GCgen0size", "System.GC.Gen0Size");
    if (settings->smallest_budget == 0) {
        uint64_t most = aot_available_memory() / BUDGET_SHARE_OF_LIMIT;
        settings->smallest_budget = most < DEFAULT_SMALLEST_BUDGET ? most : DEFAULT_SMALLEST_BUDGET;
        settings->roomy_budget = most < DEFAULT_ROOMY_BUDGET ? most : DEFAULT_ROOMY_BUDGET;
    }
    settings->logs = environment_number("RIGEL_GC_LOG") != 0;
    settings->verifies = environment_number("RIGEL_GC_VERIFY") != 0;
    settings->stress = environment_number("RIGEL_GC_STRESS");
}

// Part of the limit is held back, so that the runtime has memory to throw with and to report.
static uint64_t reserve_within(uint64_t limit)
{
    uint64_t share = limit / RESERVE_SHARE_OF_LIMIT;
    return share < LARGEST_RESERVE ? share : LARGEST_RESERVE;
}

bool aot_release_reserve(void)
{
    uint64_t limit = aot_configured.limit;
    return rgc_get_config(aot_heap)->limit < limit && rgc_set_limit(aot_heap, limit);
}

void aot_restore_reserve(uint64_t committed_bytes)
{
    uint64_t limit = aot_configured.limit;
    if (committed_bytes + 2 * reserve_within(limit) < limit) {
        rgc_set_limit(aot_heap, limit - reserve_within(limit));
    }
}

int aot_refresh_limit(void *self)
{
    (void)self;
    aot_settings fresh = aot_configured;
    read_limit(&fresh);
    if (fresh.limit_percent > PERCENT) {
        return REFRESH_LIMIT_INVALID;
    }
    if (!rgc_set_limit(aot_heap, fresh.limit)) {
        return REFRESH_LIMIT_TOO_LOW;
    }
    aot_configured = fresh;
    aot_restore_reserve(aot_statistics().committed_bytes);
    return REFRESHED;
}

uint64_t aot_available_memory(void)
{
    return aot_configured.limit != 0 ? aot_configured.limit : aot_configured.physical_memory;
}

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

uint32_t aot_adapt_to_memory_load(uint64_t committed_bytes)
{
    uint64_t available = 0;
    uint32_t load = read_memory_load(&available);
    uint64_t reachable = committed_bytes + available;
    uint64_t margin = aot_configured.physical_memory / PERCENT * LEFT_FREE_PERCENT;
    margin = margin < LARGEST_LEFT_FREE ? margin : LARGEST_LEFT_FREE;
    bool is_short = reachable < margin + SMALLEST_SOFT_LIMIT;
    rgc_set_soft_limit(aot_heap, is_short ? SMALLEST_SOFT_LIMIT : reachable - margin);
    return load;
}

void aot_list_settings(void *self, void *context, setting_visitor visit)
{
    (void)self;
    const aot_settings *settings = &aot_configured;
    visit(context, "RigelGC", "RigelGC", SETTING_BOOLEAN, true);
    visit(context, "ServerGC", "System.GC.Server", SETTING_BOOLEAN, false);
    visit(context, "ConcurrentGC", "System.GC.Concurrent", SETTING_BOOLEAN, false);
    visit(context, "RetainVM", "System.GC.RetainVM", SETTING_BOOLEAN, false);
    visit(context, "GCHeapHardLimit", "System.GC.HeapHardLimit", SETTING_NUMBER,
          (int64_t)settings->limit);
    visit(context, "GCHeapHardLimitPercent", "System.GC.HeapHardLimitPercent", SETTING_NUMBER,
          (int64_t)settings->limit_percent);
    visit(context, "GCTotalPhysicalMemory", "System.GC.TotalPhysicalMemory", SETTING_NUMBER,
          (int64_t)settings->physical_memory);
    visit(context, "Gen0Size", "System.GC.Gen0Size", SETTING_NUMBER,
          (int64_t)settings->smallest_budget);
}

void aot_trace_settings(void *self, traced_settings *settings)
{
    (void)self;
    *settings = (traced_settings){
        .hard_limit = aot_configured.limit,
        .smallest_budget = aot_configured.smallest_budget,
        .has_frozen_segments = true,
        .is_limit_configured = aot_configured.limit != 0,
        .has_no_affinity = true,
    };
}
