// What a program can ask of the budget, and the reserve.
#include "suites.h"
#include "test_host.h"

#include <string.h>

START_TEST(asking_for_minor_collections_does_not_put_off_full_ones)
{
    start_calmly((rgc_config){0});
    for (int frame = 0; frame < 100; frame++) {
        rig.roots[0] = NULL;
        build_list(MIB / sizeof(node));
        rgc_collect(&rig.thread, RGC_MINOR);
    }
    ck_assert_uint_lt(rig.most_held_bytes, (size_t)12 * MIB);
    ck_assert(!RGC_GENERATIONS || statistics().full_collections < 50);
}
END_TEST

START_TEST(garbage_makes_only_a_minor_collection_due)
{
    start_calmly((rgc_config){.smallest_budget = MIB});
    ck_assert(!rgc_is_due(rig.heap, RGC_MINOR) && !rgc_is_due(rig.heap, RGC_FULL));
    while (rgc_get_budget(rig.heap) > MIB / 8) {
        make_node(0);
    }
    ck_assert(rgc_is_due(rig.heap, RGC_MINOR));
    ck_assert(rgc_is_due(rig.heap, RGC_FULL) == !RGC_GENERATIONS);
}
END_TEST

START_TEST(old_garbage_is_freed_when_the_host_refuses_more)
{
    start_calmly((rgc_config){0});
    rig.roots[0] = make(BYTES, 32 * MIB);
    collect(RGC_FULL);
    rig.roots[0] = NULL;
    rig.capacity = rig.held_bytes + MIB / 2;
    for (size_t bytes = 0; bytes < (size_t)16 * MIB; bytes += KIB) {
        make(BYTES, KIB);
    }
    ck_assert_uint_lt(statistics().collections, 10);
}
END_TEST

// --- Promises

enum {
    PROMISED_THREADS = RGC_THREADS ? 64 : 1
};

static rgc_thread promised_threads[PROMISED_THREADS];

// Each thread opens a run for each size, which the heap counts as allocated.
static void allocate_on_all_threads(size_t bytes, uint32_t shortest, uint32_t sizes)
{
    for (size_t count = 0;; count++) {
        uint32_t length = shortest + (uint32_t)(count / PROMISED_THREADS % sizes) * RGC_GRANULE;
        size_t size = rgc_slot_size((size_t)rgc_size_of(type_of(BYTES), length));
        if (size > bytes) {
            return;
        }
        bytes -= size;
        require(
            rgc_new_array(&promised_threads[count % PROMISED_THREADS], type_of(BYTES), length, 0));
    }
}

START_TEST(a_promise_holds_for_any_sizes_and_threads)
{
    static const struct {
        size_t bytes;
        uint32_t shortest;
        uint32_t sizes;
    } cases[] = {{MIB / 4, 0, 28}, {(size_t)8 * MIB, 240, 1}, {(size_t)8 * MIB, 8200, 1}};
    start_calmly((rgc_config){.smallest_budget = (size_t)4 * KIB});
    for (size_t index = 0; index < PROMISED_THREADS; index++) {
        rgc_attach(rig.heap, &promised_threads[index]);
        promised_threads[index].at_safepoint = true;
    }
    rgc_set_budget(rig.heap, UINT64_MAX);
    allocate_on_all_threads((size_t)16 * MIB, cases[_i].shortest, cases[_i].sizes);
    rgc_set_budget(rig.heap, 0);

    ck_assert(rgc_begin_no_collections(&rig.thread, cases[_i].bytes));
    ck_assert_uint_eq(statistics().collections, 1); // the one that was due
    rgc_set_budget(rig.heap, 0);
    allocate_on_all_threads(cases[_i].bytes, cases[_i].shortest, cases[_i].sizes);
    ck_assert_uint_eq(statistics().collections, 1);
    allocate_on_all_threads(cases[_i].bytes + (size_t)8 * MIB, cases[_i].shortest, cases[_i].sizes);
    ck_assert_uint_gt(statistics().collections, 1);
}
END_TEST

START_TEST(a_promise_needs_room_and_can_be_ended)
{
    start_calmly((rgc_config){.limit = (size_t)16 * MIB});
    rig.roots[0] = make(BYTES, 8 * MIB);
    ck_assert(!rgc_begin_no_collections(&rig.thread, (size_t)8 * MIB));
    ck_assert(!rgc_begin_no_collections(&rig.thread, UINT64_MAX));
    rig.roots[0] = NULL;
    ck_assert(rgc_begin_no_collections(&rig.thread, (size_t)12 * MIB));
    ck_assert_uint_gt(rgc_get_budget(rig.heap), (size_t)12 * MIB);
    rgc_end_no_collections(rig.heap);
    ck_assert_uint_le(rgc_get_budget(rig.heap), (size_t)4 * MIB);
}
END_TEST

// --- The reserve

// First the limit refuses memory, and then the host.
START_TEST(the_reserve_serves_only_those_who_ask_and_is_replaced)
{
    const size_t most = (size_t)4 * MIB;
    const size_t reserve = MIB;
    rig.capacity = _i == 1 ? most : 0;
    start_calmly((rgc_config){.limit = _i == 0 ? most : 0, .reserve = reserve});
    for (int round = 0; round < 3; round++) {
        size_t length = build_list(SIZE_MAX);
        ck_assert_uint_eq(statistics().reserve_bytes, reserve);
        ck_assert_ptr_null(rgc_new_array(&rig.thread, type_of(BYTES), 2 * MIB, RGC_USE_RESERVE));
        ck_assert_uint_eq(statistics().reserve_bytes, reserve);

        for (uint32_t index = 1; index <= 8; index++) {
            rig.roots[index] =
                rgc_new_array(&rig.thread, type_of(BYTES), 5000 * index, RGC_USE_RESERVE);
            ck_assert_ptr_nonnull(rig.roots[index]);
            ck_assert_ptr_null(rgc_new_array(&rig.thread, type_of(REFERENCES), 20000, 0));
        }
        ck_assert_uint_lt(statistics().reserve_bytes, reserve);
        check_list(length);
        memset(rig.roots, 0, sizeof rig.roots);
        collect(RGC_FULL);
    }
    ck_assert_uint_le(rig.most_held_bytes, most);
}
END_TEST

START_TEST(a_reserve_that_cannot_be_had_is_none)
{
    start((rgc_config){.limit = MIB, .reserve = (size_t)2 * MIB});
    ck_assert_uint_eq(rgc_get_config(rig.heap)->reserve + statistics().reserve_bytes, 0);
    make_node(0);
}
END_TEST

void add_budget_tests(Suite *suite)
{
    if (!COLLECTS) {
        return;
    }
    TCase *tests = test_case(suite, "budget");
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_add_test(tests, asking_for_minor_collections_does_not_put_off_full_ones);
    tcase_add_test(tests, garbage_makes_only_a_minor_collection_due);
    tcase_add_loop_test(tests, a_promise_holds_for_any_sizes_and_threads, 0, 3);
    tcase_add_test(tests, a_promise_needs_room_and_can_be_ended);
    if (RGC_RATIONING) {
        tcase_add_loop_test(tests, the_reserve_serves_only_those_who_ask_and_is_replaced, 0, 2);
        tcase_add_test(tests, old_garbage_is_freed_when_the_host_refuses_more);
        tcase_add_test(tests, a_reserve_that_cannot_be_had_is_none);
    }
}
