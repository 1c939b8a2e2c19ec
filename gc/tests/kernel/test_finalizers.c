// Dead objects with finalizers, in a kernel that has no thread for them.
#include "mock_machine.h"
#include "suites.h"

enum {
    MANY = 3000,
    LONGEST_UNCLAIMED_QUEUE = 1024,
};

void *RhpGetNextFinalizableObject(void);
void RhWaitForPendingFinalizers(int32_t allow_reentrant_wait);

static void let_mortals_die(int count)
{
    static const rgc_method_table mortal = {RGC_TYPE_HAS_FINALIZER, RGC_SMALLEST_SLOT};
    for (int made = 0; made < count; made++) {
        rgc_new(&boot_thread.allocator, &mortal);
    }
    rgc_collect(&boot_thread.allocator, RGC_FULL);
}

START_TEST(nobody_waits_for_a_finalizer_thread_that_does_not_exist)
{
    rgc_kernel_config config = plain_config();
    start_kernel(&config);
    let_mortals_die(1);
    ck_assert_uint_eq(statistics_now().pending_finalizers, 1);
    RhWaitForPendingFinalizers(0);
    ck_assert_uint_eq(machine.yields, 0);
}
END_TEST

START_TEST(a_queue_that_nobody_reads_stops_growing)
{
    rgc_kernel_config config = plain_config();
    start_kernel(&config);
    let_mortals_die(MANY);
    ck_assert_uint_eq(statistics_now().pending_finalizers, LONGEST_UNCLAIMED_QUEUE);
    ck_assert_uint_eq(statistics_now().last.freed_objects, MANY - LONGEST_UNCLAIMED_QUEUE);
    ck_assert_uint_eq(rgc_kernel_skipped_finalizers(), MANY - LONGEST_UNCLAIMED_QUEUE);
}
END_TEST

START_TEST(a_kernel_that_polls_or_has_a_thread_loses_none)
{
    rgc_kernel_config config = plain_config();
    config.has_finalizer_thread = _i == 0;
    start_kernel(&config);
    if (!config.has_finalizer_thread) {
        ck_assert_ptr_null(RhpGetNextFinalizableObject());
    }
    let_mortals_die(MANY);
    ck_assert(statistics_now().pending_finalizers == MANY && rgc_kernel_skipped_finalizers() == 0);
}
END_TEST

static bool take_every_object(void *count, void *object)
{
    (void)object;
    ++*(int *)count;
    return true;
}

START_TEST(the_kernels_own_rule_comes_first)
{
    int taken = 0;
    rgc_kernel_config config = plain_config();
    config.heap = (rgc_config){.host = &taken, .finalize_eagerly = take_every_object};
    start_kernel(&config);
    let_mortals_die(MANY);
    ck_assert(taken == MANY && rgc_kernel_skipped_finalizers() == 0);
}
END_TEST

START_TEST(a_dead_weak_reference_frees_its_handle)
{
    rgc_kernel_config config = plain_config();
    start_kernel(&config);
    uint64_t handles = statistics_now().handles;
    for (uintptr_t made = 0; made < MANY; made++) {
        uintptr_t tracks_resurrection = made % 2;
        rgc_handle *handle = rgc_handle_new(rgc_kernel_heap(), tracks_resurrection, NULL, NULL);
        make_weak_reference((uintptr_t)handle | tracks_resurrection);
    }
    make_weak_reference(0);
    rgc_collect(&boot_thread.allocator, RGC_FULL);
    ck_assert_uint_eq(statistics_now().handles, handles);
    ck_assert(statistics_now().pending_finalizers == 0 && rgc_kernel_skipped_finalizers() == 0);
}
END_TEST

void add_finalizer_tests(Suite *suite)
{
    TCase *tests = machine_case(suite, "finalizers");
    tcase_add_test(tests, nobody_waits_for_a_finalizer_thread_that_does_not_exist);
    tcase_add_test(tests, a_queue_that_nobody_reads_stops_growing);
    tcase_add_loop_test(tests, a_kernel_that_polls_or_has_a_thread_loses_none, 0, 2);
    tcase_add_test(tests, the_kernels_own_rule_comes_first);
    tcase_add_test(tests, a_dead_weak_reference_frees_its_handle);
}
