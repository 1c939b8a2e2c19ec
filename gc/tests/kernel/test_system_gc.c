// What a class library gets from the functions behind System.GC. The expected answers are those
// that the hosted suite finds on the stock collector.
#include "../../dotnet/exports/objects.h"
#include "../../dotnet/exports/queries.h"
#include "../../dotnet/exports/settings.h"
#include "mock_machine.h"
#include "suites.h"

#include <string.h>

// The class library's values.
enum { // GCKind
    ANY,
    EPHEMERAL,
    FULL_BLOCKING,
    BACKGROUND
};
enum { // GCLatencyMode
    BATCH,
    INTERACTIVE,
    LOW_LATENCY,
    SUSTAINED_LOW_LATENCY,
    NO_GC_REGION
};
enum {
    COMPACT_NEVER = 1,
    COMPACT_ONCE = 2,
    NOT_APPLICABLE = 4,
    OPTIMIZED = 4,
    LINKS_IN_MIB = (1 << 20) / 24,
};

static const uint64_t mib = 1 << 20;
static const uint64_t millisecond = 1000000;

void RhpCollect(int32_t generation, uint32_t mode);

static int32_t asked_generation;
static uint32_t asked_mode;

static void make_request(void)
{
    RhpCollect(asked_generation, asked_mode);
}

// As the real CoreLib does: by P/Invoke.
static void collect(int32_t generation, uint32_t mode)
{
    asked_generation = generation;
    asked_mode = mode;
    call_holding_links(make_request);
}

static void start_plainly(void)
{
    rgc_kernel_config config = plain_config();
    start_kernel(&config);
}

static rgc_memory_info info_of(int32_t kind)
{
    rgc_memory_info info;
    RhGetMemoryInfo(&info, kind);
    return info;
}

START_TEST(available_memory_is_the_limit_or_else_the_machines)
{
    const struct {
        uint64_t limit, memory_size, available, high_load;
    } cases[] = {
        {0, 400 * mib, 400 * mib, 360 * mib},
        {100 * mib, 400 * mib, 100 * mib, 360 * mib},
        {100 * mib, 0, 100 * mib, 90 * mib},
        {0, 0, 1ULL << 47, (1ULL << 47) * 9 / 10},
    };
    rgc_kernel_config config = plain_config();
    config.heap.limit = cases[_i].limit;
    config.memory_size = cases[_i].memory_size;
    start_kernel(&config);
    ck_assert_uint_eq(info_of(ANY).available, cases[_i].available);
    ck_assert_uint_eq(info_of(ANY).high_load_threshold, cases[_i].high_load);
}
END_TEST

START_TEST(a_refreshed_limit_follows_the_stock_rules)
{
    const uint64_t unset = UINT64_MAX;
    const struct {
        rgc_hard_limits settings;
        int32_t result;
        uint64_t available_mib;
    } cases[] = {
        {{unset, unset, {unset, unset, unset}, {unset, unset, unset}}, RGC_LIMIT_REFRESHED, 50},
        {{unset, 25, {unset, unset, unset}, {unset, unset, unset}}, RGC_LIMIT_REFRESHED, 100},
        {{mib, 1, {32 * mib, 16 * mib, 8 * mib}, {unset, unset, unset}}, RGC_LIMIT_REFRESHED, 56},
        {{mib, 1, {unset, unset, unset}, {20, 10, 5}}, RGC_LIMIT_REFRESHED, 140},
        {{unset, unset, {32 * mib, unset, unset}, {unset, unset, unset}}, RGC_LIMIT_INVALID, 50},
        {{unset, unset, {unset, unset, unset}, {64, 32, 5}}, RGC_LIMIT_INVALID, 50},
        {{1, unset, {unset, unset, unset}, {unset, unset, unset}}, RGC_LIMIT_TOO_LOW, 50},
    };
    rgc_kernel_config config = plain_config();
    config.heap.limit = 50 * mib;
    config.memory_size = 400 * mib;
    start_kernel(&config);
    ck_assert_int_eq(RhRefreshMemoryLimit(cases[_i].settings), cases[_i].result);
    ck_assert_uint_eq(info_of(ANY).available, cases[_i].available_mib * mib);
}
END_TEST

START_TEST(each_generation_and_kind_is_remembered)
{
    start_plainly();
    for (int32_t generation = 2; generation >= 0; generation--) {
        collect(generation, 0);
        ck_assert_uint_eq(info_of(ANY).generation, generation);
    }
    for (int32_t generation = 0; generation <= 3; generation++) {
        ck_assert_int_eq(RhGetGcCollectionCount(generation, false), 3 - generation);
        ck_assert_int_eq(RhGetGcCollectionCount(generation, true), 0);
    }
    ck_assert(info_of(FULL_BLOCKING).index == 1 && info_of(EPHEMERAL).index == 3);
    ck_assert_uint_eq(info_of(BACKGROUND).index, 0);
    ck_assert(RhGetMaxGcGeneration() == 2 && !RhIsServerGc());
}
END_TEST

static void take_seven_milliseconds(void *host, const rgc_event *event)
{
    (void)host;
    if (event->kind == RGC_EVENT_MARKED) {
        machine.now += 7 * millisecond;
    }
}

START_TEST(times_are_in_the_class_librarys_units)
{
    rgc_kernel_config config = plain_config();
    config.heap.on_event = take_seven_milliseconds;
    start_kernel(&config);
    machine.now = 20 * millisecond;
    collect(2, 0);
    machine.now = 40 * millisecond;
    collect(0, 0);
    ck_assert(RhGetLastGCStartTime(2) == 20 && RhGetLastGCStartTime(0) == 40);
    ck_assert(RhGetLastGCDuration(0) == 7 && RhGetGCNow() == 47);
    const int64_t ticks_in_millisecond = 10000;
    ck_assert_int_eq(RhGetTotalPauseDuration() / ticks_in_millisecond, 14);
    // 7 ms of the last 20, and 14 of all 47.
    ck_assert_int_eq(RhGetLastGCPercentTimeInGC(), 35);
    ck_assert_uint_eq(info_of(ANY).pause_hundredths_of_percent / 100, 29);
}
END_TEST

START_TEST(modes_are_remembered_by_the_stock_rules)
{
    start_plainly();
    ck_assert_int_eq(RhSetGcLatencyMode(SUSTAINED_LOW_LATENCY), 0);
    ck_assert_int_eq(RhGetGcLatencyMode(), BATCH);
    RhSetGcLatencyMode(LOW_LATENCY);
    ck_assert_int_eq(RhpStartNoGCRegion(1000, 0, 0, 0), 0);
    ck_assert(RhGetGcLatencyMode() == NO_GC_REGION && RhSetGcLatencyMode(INTERACTIVE) != 0);
    ck_assert_int_eq(RhpEndNoGCRegion(), 0);
    ck_assert_int_eq(RhGetGcLatencyMode(), LOW_LATENCY);

    RhSetLohCompactionMode(COMPACT_ONCE);
    collect(0, 0);
    ck_assert_int_eq(RhGetLohCompactionMode(), COMPACT_ONCE);
    collect(2, 0);
    ck_assert_int_eq(RhGetLohCompactionMode(), COMPACT_NEVER);
}
END_TEST

START_TEST(notice_of_collections_is_declined)
{
    start_plainly();
    ck_assert(!RhRegisterForFullGCNotification(10, 10) && !RhCancelFullGCNotification());
    ck_assert_int_eq(RhWaitForFullGCApproach(0), NOT_APPLICABLE);
    ck_assert_int_eq(RhWaitForFullGCComplete(0), NOT_APPLICABLE);
    ck_assert_int_eq(RhEnableNoGCRegionCallback(NULL, 1), 1);
    RhpStartNoGCRegion(1000, 0, 0, 0);
    ck_assert_int_eq(RhEnableNoGCRegionCallback(NULL, 1), 2);
}
END_TEST

// Each list survives one collection, and dies old.
START_TEST(young_collections_leak_nothing)
{
    start_plainly();
    for (int frame = 0; frame < 60; frame++) {
        drop_links();
        keep_links(LINKS_IN_MIB);
        collect(_i, 0);
        ck_assert_uint_lt(machine.held_bytes, 30 * mib);
    }
}
END_TEST

static void make_garbage(uint64_t bytes, uint32_t object_size)
{
    const uint32_t array_overhead = 24;
    rgc_type type = type_of_bytes();
    for (uint64_t made = object_size; made <= bytes; made += object_size) {
        void *array = NULL;
        RhAllocateNewArray(type, object_size - array_overhead, 0, &array);
    }
}

START_TEST(an_optimized_collection_runs_only_when_due)
{
    start_plainly();
    keep_links(8 * LINKS_IN_MIB);
    collect(2, 0);
    int32_t full_collections = RhGetGcCollectionCount(2, false);
    for (int frame = 0; frame < 400; frame++) {
        make_garbage(mib / 8, 2048);
        collect(2, OPTIMIZED);
        collect(0, OPTIMIZED);
    }
    ck_assert_int_le(RhGetGcCollectionCount(2, false), full_collections + 1);
    ck_assert_uint_eq(statistics_now().last.reason, RGC_REASON_REQUEST);
    ck_assert(info_of(ANY).generation == 0 && statistics_now().collections < 40);
}
END_TEST

// These sizes are just above those of slots and blocks, so most is lost to rounding.
START_TEST(a_region_holds_for_all_of_its_size)
{
    const uint32_t sizes[] = {264, 4104, 16392, 32776};
    start_plainly();
    type_of_bytes();
    ck_assert_int_eq(RhpStartNoGCRegion((int64_t)(32 * mib), 0, 0, 0), 0);
    make_garbage(32 * mib - 100, sizes[_i]);
    ck_assert_int_eq(RhpEndNoGCRegion(), 0);
}
END_TEST

START_TEST(a_region_is_refused_or_broken_as_on_the_stock_collector)
{
    enum {
        NO_MEMORY = 1,
        TOO_LARGE,
        ALREADY_STARTED,
        EXCEEDED = 3
    };
    rgc_kernel_config config = plain_config();
    config.heap.limit = 16 * mib;
    start_kernel(&config);
    keep_links(10 * LINKS_IN_MIB);
    ck_assert_int_eq(RhpStartNoGCRegion((int64_t)(17 * mib), 0, 0, 0), TOO_LARGE);
    ck_assert_int_eq(RhpStartNoGCRegion((int64_t)(7 * mib), 0, 0, 0), NO_MEMORY);
    drop_links();
    uint64_t collections = statistics_now().collections;
    ck_assert_int_eq(RhpStartNoGCRegion((int64_t)(7 * mib), 0, 0, true), NO_MEMORY);
    ck_assert_uint_eq(statistics_now().collections, collections);
    ck_assert_int_eq(RhpStartNoGCRegion((int64_t)(7 * mib), 0, 0, false), 0);
    ck_assert_int_eq(RhpStartNoGCRegion(1000, 0, 0, 0), ALREADY_STARTED);
    make_garbage(20 * mib, 2048);
    ck_assert_int_eq(RhpEndNoGCRegion(), EXCEEDED);
}
END_TEST

static void *dead_object;
static void *live_object;
static int judged;

static void judge_objects(void *host, const rgc_event *event)
{
    (void)host;
    judged +=
        event->kind == RGC_EVENT_MARKED && RhIsPromoted(live_object) && !RhIsPromoted(dead_object);
}

START_TEST(only_a_collection_knows_an_object_to_be_dead)
{
    rgc_kernel_config config = plain_config();
    config.heap.on_event = judge_objects;
    start_kernel(&config);
    RhAllocateNewObject(type_of_links(), 0, &live_object);
    RhpHandleAlloc(live_object, RGC_HANDLE_STRONG);
    RhAllocateNewObject(type_of_links(), 0, &dead_object);
    ck_assert(RhIsPromoted(dead_object));
    collect(2, 0);
    ck_assert_int_eq(judged, 1);
}
END_TEST

void add_system_gc_tests(Suite *suite)
{
    TCase *tests = machine_case(suite, "System.GC");
    tcase_add_loop_test(tests, available_memory_is_the_limit_or_else_the_machines, 0, 4);
    tcase_add_loop_test(tests, a_refreshed_limit_follows_the_stock_rules, 0, 7);
    tcase_add_test(tests, each_generation_and_kind_is_remembered);
    tcase_add_test(tests, times_are_in_the_class_librarys_units);
    tcase_add_test(tests, modes_are_remembered_by_the_stock_rules);
    tcase_add_test(tests, notice_of_collections_is_declined);
    tcase_add_loop_test(tests, young_collections_leak_nothing, 0, 2);
    tcase_add_test(tests, an_optimized_collection_runs_only_when_due);
    tcase_add_loop_test(tests, a_region_holds_for_all_of_its_size, 0, 4);
    tcase_add_test(tests, a_region_is_refused_or_broken_as_on_the_stock_collector);
    tcase_add_test(tests, only_a_collection_knows_an_object_to_be_dead);
}
