// Collections beside a thread that was preempted where GCInfo says nothing, and never moves.
#include "mock_machine.h"
#include "suites.h"

#include <string.h>

enum {
    STACK_WORDS = 64,
    RSI = 6,
    DEFAULT_PATIENCE = 500 * 1000,
    TICK = 10 * 1000 * 1000,
    // For the readings of the clock that a collection makes when it does not wait.
    CLOCK_SLACK = 50 * MOCK_CLOCK_STEP,
};

void RhpReversePInvoke(void **frame);

static rgc_kernel_thread handler;
static rgc_kernel_thread straggler;
static uint64_t stragglers_stack[STACK_WORDS];
static stackwalk_registers stragglers_registers; // the plain form, as the layout is null
static stackwalk_registers boots_registers;
static rgc_handle *watcher;

// As a timer's interrupt does: leaves the current thread, whose context is `saved`, for `next`.
static void switch_threads(void *saved, rgc_kernel_thread *next)
{
    bool had_interrupts = rgc_host_mask_interrupts(NULL);
    rgc_kernel_enter_interrupt(&handler, saved);
    rgc_kernel_resume(next);
    machine.has_interrupts = had_interrupts;
}

// The straggler has just been called, and has the only reference to an object in a register.
static void start_beside_straggler(const rgc_kernel_config *config)
{
    start_kernel(config);
    rgc_kernel_attach(&handler, NULL, 0);
    rgc_kernel_attach(&straggler, stragglers_stack, sizeof stragglers_stack);
    void *object = rgc_new(&boot_thread.allocator, type_of_links());
    watcher = rgc_handle_new(rgc_kernel_heap(), RGC_HANDLE_SHORT_WEAK, object, NULL);
    stragglers_registers.pc = (uintptr_t)address_of_prologue();
    stragglers_registers.general[GCINFO_X64_RSP] = (uintptr_t)&stragglers_stack[STACK_WORDS / 2];
    stragglers_registers.general[RSI] = (uintptr_t)object;
    switch_threads(&boots_registers, &straggler);
    void *frame = NULL;
    RhpReversePInvoke(&frame);
    switch_threads(&stragglers_registers, &boot_thread);
}

// Returns how long it took.
static uint64_t collect(void)
{
    uint64_t start = machine.now;
    rgc_collect(&boot_thread.allocator, RGC_FULL);
    ck_assert_ptr_nonnull(rgc_handle_get(watcher));
    return machine.now - start;
}

START_TEST(the_wait_ends_when_patience_does)
{
    const uint64_t asked[] = {0, TICK};
    const uint64_t expected[] = {DEFAULT_PATIENCE, TICK};
    rgc_kernel_config config = plain_config();
    config.patience_nanoseconds = asked[_i];
    start_beside_straggler(&config);
    uint64_t waited = collect();
    ck_assert(waited >= expected[_i] && waited < expected[_i] + CLOCK_SLACK);
    // That yield switched to nothing, and a second would only risk losing the CPU to a tick.
    ck_assert_uint_eq(machine.yields, 1);
    ck_assert_uint_lt(collect(), CLOCK_SLACK);

    rgc_kernel_scans scans = scans_now();
    ck_assert(scans.collections == 2 && scans.interrupted_threads == 2 && scans.timeouts == 1);
    ck_assert(scans.hurried_collections == 0 && scans.hurried_conservative_words == 0);
    ck_assert(scans.conservative_frames >= 2 && scans.conservative_words > 0);
    ck_assert_uint_eq(scans.fallback.status, STACKWALK_UNSAFE_STOP);
    ck_assert_uint_eq(scans.fallback.address, stragglers_registers.pc);
}
END_TEST

// The straggler has a slice, and is found in the same place after it.
static void run_straggler(void)
{
    switch_threads(&boots_registers, &straggler);
    switch_threads(&stragglers_registers, &boot_thread);
}

static void switch_and_come_back(void)
{
    switch_threads(&boots_registers, &boot_thread);
}

START_TEST(a_scheduler_that_switches_is_asked_again)
{
    rgc_kernel_config config = plain_config();
    start_beside_straggler(&config);
    machine.on_yield = switch_and_come_back;
    ck_assert_uint_lt(collect(), DEFAULT_PATIENCE + CLOCK_SLACK);
    ck_assert_uint_gt(machine.yields, 100);
}
END_TEST

static void expect_straggler_to_be_runnable(void)
{
    ck_assert(rgc_kernel_may_run(&straggler));
    switch_and_come_back();
}

START_TEST(a_thread_in_no_exact_place_may_run_on)
{
    rgc_kernel_config config = plain_config();
    start_beside_straggler(&config);
    gcinfo_function function;
    ck_assert_int_eq(
        gcinfo_find_method(&rgc_kernel_program()->methods, stragglers_registers.pc, &function)
            .status,
        GCINFO_OK);
    machine.on_yield = expect_straggler_to_be_runnable;
    collect();
    ck_assert_uint_gt(machine.yields, 0);
    ck_assert_uint_eq(scans_now().hijacked_returns, 0); // as it never returned
}
END_TEST

static void halt_until_the_tick(void)
{
    machine.now += TICK;
    switch_and_come_back();
}

START_TEST(a_yield_that_halts_is_seldom_tried)
{
    const uint64_t collections = 500;
    rgc_kernel_config config = plain_config();
    start_beside_straggler(&config);
    machine.on_yield = halt_until_the_tick;
    for (uint64_t count = 0; count < collections; count++) {
        collect();
        run_straggler();
    }
    // The first, and one after each of 64, 128 and 256 more.
    rgc_kernel_scans scans = scans_now();
    ck_assert(machine.yields == 4 && scans.timeouts == 4);
    ck_assert_uint_eq(scans.hurried_collections, collections - 4);
}
END_TEST

// In managed code it may well be in a loop, which a hijack will end.
START_TEST(a_thread_that_halts_in_native_code_is_waited_for_once)
{
    bool is_native = _i == 0;
    rgc_kernel_config config = plain_config();
    start_beside_straggler(&config);
    if (is_native) {
        stragglers_registers.pc = (uintptr_t)halt_until_the_tick;
    }
    for (int count = 0; count < 3; count++) {
        run_straggler();
        collect();
    }
    ck_assert_uint_eq(scans_now().timeouts, is_native ? 1 : 3);
}
END_TEST

START_TEST(never_hijack_never_waits)
{
    rgc_kernel_config config = plain_config();
    config.never_hijack = true;
    start_beside_straggler(&config);
    ck_assert_uint_lt(collect(), CLOCK_SLACK);
    rgc_kernel_scans scans = scans_now();
    ck_assert(machine.yields == 0 && scans.timeouts == 0 && scans.hurried_collections == 0);
}
END_TEST

START_TEST(a_kernel_with_no_clock_never_waits)
{
    rgc_kernel_config config = plain_config();
    machine.has_no_clock = true;
    start_beside_straggler(&config);
    collect();
    ck_assert(machine.yields == 0 && scans_now().timeouts == 1);
}
END_TEST

START_TEST(a_collection_with_interrupts_masked_is_hurried)
{
    rgc_kernel_config config = plain_config();
    start_beside_straggler(&config);
    machine.has_interrupts = false;
    ck_assert_uint_lt(collect(), CLOCK_SLACK);
    rgc_kernel_scans scans = scans_now();
    ck_assert(scans.hurried_collections == 1 && scans.timeouts == 0 && !machine.has_interrupts);
    ck_assert_uint_gt(scans.hurried_conservative_words, 0);
    ck_assert_uint_eq(scans.hurried_conservative_words, scans.conservative_words);
}
END_TEST

START_TEST(a_detached_thread_holds_nothing)
{
    rgc_kernel_config config = plain_config();
    start_beside_straggler(&config);
    rgc_kernel_detach(&straggler);
    rgc_collect(&boot_thread.allocator, RGC_FULL);
    ck_assert(rgc_handle_get(watcher) == NULL && machine.yields == 0);
}
END_TEST

static void collect_from_native_code(void)
{
    rgc_collect(&boot_thread.allocator, RGC_FULL);
}

START_TEST(frames_above_native_code_are_exact)
{
    rgc_kernel_config config = plain_config();
    config.heap.poison = true;
    start_kernel(&config);
    ck_assert_int_eq(call_holding_links(collect_from_native_code), 2);
    rgc_kernel_scans scans = scans_now();
    ck_assert(scans.precise_frames == 2 && scans.conservative_words == 0);
    ck_assert_uint_eq(statistics_now().last.freed_objects, 0);
}
END_TEST

static void collect_as_the_handler(void)
{
    rgc_collect(&handler.allocator, RGC_FULL);
}

START_TEST(a_thread_cannot_collect_as_another)
{
    rgc_kernel_config config = plain_config();
    start_beside_straggler(&config);
    ck_assert_ptr_nonnull(strstr(panic_of(collect_as_the_handler), "another thread's"));
}
END_TEST

void add_stopping_tests(Suite *suite)
{
    TCase *tests = machine_case(suite, "stopping");
    tcase_add_loop_test(tests, the_wait_ends_when_patience_does, 0, 2);
    tcase_add_test(tests, a_scheduler_that_switches_is_asked_again);
    tcase_add_test(tests, a_thread_in_no_exact_place_may_run_on);
    tcase_add_test(tests, a_yield_that_halts_is_seldom_tried);
    tcase_add_loop_test(tests, a_thread_that_halts_in_native_code_is_waited_for_once, 0, 2);
    tcase_add_test(tests, never_hijack_never_waits);
    tcase_add_test(tests, a_kernel_with_no_clock_never_waits);
    tcase_add_test(tests, a_collection_with_interrupts_masked_is_hurried);
    tcase_add_test(tests, a_detached_thread_holds_nothing);
    tcase_add_test(tests, frames_above_native_code_are_exact);
    tcase_add_test(tests, a_thread_cannot_collect_as_another);
}
