#include "settings.h"

#include "../../dotnet/system/heap.h"
#include "failure.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    DEFAULT_SMALLEST_BUDGET = 4 << 20,
    DEFAULT_ROOMY_BUDGET = 16 << 20,
    BUDGET_SHARE_OF_LIMIT = 4,
    // The stock collector's rule for a container with a memory limit.
    CONTAINER_PERCENT = 75,
    SMALLEST_CONTAINER_LIMIT = 20 << 20,
    // It ignores a smaller GCgen0size, and cuts a larger one down.
    LEAST_CONFIGURED_BUDGET = 64 << 10,
    MOST_CONFIGURED_BUDGET = 128 << 20,
    HIGHEST_LOAD_PERCENT = 99,
    // By default it lets a machine this large fill further, the more processors it has: it keeps 3%
    // free, and another 47% shared among them.
    LARGE_MACHINE_GIB = 80,
    GIB_SHIFT = 30,
    LARGE_MACHINE_FREE_PERCENT = 3,
    LARGE_MACHINE_SHARED_PERCENT = 47,
};

typedef struct setting_name {
    const char *name; // after DOTNET_, in the environment
    const char *key;  // in the project
} setting_name;

#define HARD_LIMIT(suffix)                                         \
    {                                                              \
        "GCHeapHardLimit" suffix, "System.GC.HeapHardLimit" suffix \
    }

static const setting_name limit_name = HARD_LIMIT("");
static const setting_name limit_percent_name = HARD_LIMIT("Percent");
static const setting_name heap_limit_names[RGC_STOCK_HEAPS] = {HARD_LIMIT("SOH"), HARD_LIMIT("LOH"),
                                                               HARD_LIMIT("POH")};
static const setting_name heap_percent_names[RGC_STOCK_HEAPS] = {
    HARD_LIMIT("SOHPercent"), HARD_LIMIT("LOHPercent"), HARD_LIMIT("POHPercent")};
static const setting_name physical_memory_name = {"GCTotalPhysicalMemory",
                                                  "System.GC.TotalPhysicalMemory"};
static const setting_name high_load_name = {"GCHighMemPercent", "System.GC.HighMemoryPercent"};
static const setting_name budget_name = {"GCgen0size", "System.GC.Gen0Size"};

aot_settings aot_configured;

static uint64_t runtime_setting(setting_name setting)
{
    int64_t value = 0;
    return ee_read_setting(setting.name, setting.key, &value) ? (uint64_t)value : 0;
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

static uint64_t smaller(uint64_t first, uint64_t second)
{
    return first < second ? first : second;
}

static void read_physical_memory(aot_settings *settings)
{
    settings->is_in_container = true;
    settings->physical_memory = runtime_setting(physical_memory_name);
    if (settings->physical_memory == 0) {
        settings->physical_memory = os_physical_memory != NULL
                                        ? os_physical_memory(&settings->is_in_container)
                                        : os_physical_memory_8(&settings->is_in_container, true);
    }
}

// Returns null, or what is wrong with the settings.
static const char *read_limit(aot_settings *settings)
{
    read_physical_memory(settings);
    rgc_hard_limits *limits = &settings->hard_limits;
    limits->bytes = runtime_setting(limit_name);
    limits->percent = runtime_setting(limit_percent_name);
    for (size_t heap = 0; heap < RGC_STOCK_HEAPS; heap++) {
        limits->heap_bytes[heap] = runtime_setting(heap_limit_names[heap]);
        limits->heap_percents[heap] = runtime_setting(heap_percent_names[heap]);
    }
    const char *mistake =
        rgc_dotnet_find_limit(limits, settings->physical_memory, &settings->limit);
    if (settings->limit == 0 && settings->is_in_container) {
        uint64_t share = settings->physical_memory * CONTAINER_PERCENT / RGC_PERCENT;
        settings->limit = share > SMALLEST_CONTAINER_LIMIT ? share : SMALLEST_CONTAINER_LIMIT;
    }
    return mistake;
}

static void read_budgets(aot_settings *settings)
{
    uint64_t configured = runtime_setting(budget_name);
    if (configured >= LEAST_CONFIGURED_BUDGET) {
        settings->smallest_budget = smaller(configured, MOST_CONFIGURED_BUDGET);
        return;
    }
    uint64_t available = settings->limit != 0 ? settings->limit : settings->physical_memory;
    settings->smallest_budget = smaller(available / BUDGET_SHARE_OF_LIMIT, DEFAULT_SMALLEST_BUDGET);
    settings->roomy_budget = smaller(available / BUDGET_SHARE_OF_LIMIT, DEFAULT_ROOMY_BUDGET);
}

static uint32_t high_load_percent(const aot_settings *settings)
{
    if (settings->high_load_percent != 0) {
        return settings->high_load_percent;
    }
    if (settings->physical_memory >> GIB_SHIFT < LARGE_MACHINE_GIB) {
        return RGC_USUAL_HIGH_LOAD_PERCENT;
    }
    uint32_t processors = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
    uint32_t free_percent = LARGE_MACHINE_FREE_PERCENT + LARGE_MACHINE_SHARED_PERCENT / processors;
    return RGC_PERCENT - (uint32_t)smaller(free_percent, RGC_PERCENT - RGC_USUAL_HIGH_LOAD_PERCENT);
}

static void describe_machine(const aot_settings *settings)
{
    rgc_dotnet_set_machine(
        (rgc_dotnet_machine){settings->physical_memory, high_load_percent(settings)});
}

void aot_read_settings(void)
{
    aot_settings *settings = &aot_configured;
    const char *mistake = read_limit(settings);
    if (mistake != NULL) {
        aot_fail("%s", mistake);
    }
    read_budgets(settings);
    settings->high_load_percent =
        (uint32_t)smaller(runtime_setting(high_load_name), HIGHEST_LOAD_PERCENT);
    describe_machine(settings);
    settings->logs = environment_number("RIGEL_GC_LOG") != 0;
    settings->verifies = environment_number("RIGEL_GC_VERIFY") != 0;
    settings->stress = environment_number("RIGEL_GC_STRESS");
}

int aot_refresh_limit(void *self)
{
    (void)self;
    aot_settings fresh = aot_configured;
    if (read_limit(&fresh) != NULL) {
        return RGC_LIMIT_INVALID;
    }
    if (!rgc_set_limit(rgc_dotnet_heap, fresh.limit)) {
        return RGC_LIMIT_TOO_LOW;
    }
    aot_configured = fresh;
    describe_machine(&fresh);
    return RGC_LIMIT_REFRESHED;
}

static void list_number(void *context, rgc_setting_visitor visit, setting_name setting,
                        uint64_t value)
{
    visit(context, setting.name, setting.key, RGC_SETTING_NUMBER, (int64_t)value);
}

void aot_list_settings(void *self, void *context, rgc_setting_visitor visit)
{
    (void)self;
    const aot_settings *settings = &aot_configured;
    const rgc_hard_limits *limits = &settings->hard_limits;
    rgc_dotnet_list_settings(context, visit);
    list_number(context, visit, limit_percent_name, limits->percent);
    for (size_t heap = 0; heap < RGC_STOCK_HEAPS; heap++) {
        list_number(context, visit, heap_limit_names[heap], limits->heap_bytes[heap]);
        list_number(context, visit, heap_percent_names[heap], limits->heap_percents[heap]);
    }
    list_number(context, visit, physical_memory_name, settings->physical_memory);
    list_number(context, visit, (setting_name){"Gen0Size", budget_name.key},
                settings->smallest_budget);
}

void aot_trace_settings(void *self, traced_settings *settings)
{
    (void)self;
    *settings = (traced_settings){
        .hard_limit = aot_configured.limit,
        .smallest_budget = aot_configured.smallest_budget,
        .high_memory_percent = aot_configured.high_load_percent,
        .has_frozen_segments = true,
        .is_limit_configured = aot_configured.limit != 0,
        .has_no_affinity = true,
    };
}
