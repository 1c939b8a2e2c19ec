// rgc_kernel_start, and the fields of its configuration that have nothing to do with other threads.
#include "../../dotnet/exports/objects.h"
#include "../../dotnet/exports/queries.h"
#include "mock_machine.h"
#include "suites.h"

#include <string.h>

START_TEST(a_static_field_is_a_root)
{
    rgc_kernel_config config = plain_config();
    config.heap.poison = true;
    ck_assert_ptr_null(rgc_kernel_heap());
    start_kernel(&config);
    ck_assert_ptr_eq(rgc_kernel_heap(), boot_thread.allocator.heap);
    keep_links(100);
    rgc_collect(&boot_thread.allocator, RGC_FULL);
    ck_assert_uint_eq(statistics_now().last.freed_objects, 0);
    ck_assert_int_eq(count_links(), 100);
}
END_TEST

START_TEST(the_host_owns_at_most_one_word_behind_gs)
{
    rgc_kernel_config config = plain_config();
    start_kernel(&config);
    keep_links(100);
    bool is_per_cpu = RGC_ABI_THREAD == RGC_ABI_THREAD_IN_CPU;
    const size_t owned = is_per_cpu ? RGC_ABI_GS_OFFSET / sizeof(void *) : SIZE_MAX;
    for (size_t index = 0; index < MOCK_PER_CPU_WORDS; index++) {
        ck_assert_ptr_eq(machine.per_cpu[index], index == owned ? &boot_thread : NULL);
    }
}
END_TEST

START_TEST(each_mistake_is_named_and_can_be_put_right)
{
    static char other_stack[RGC_PAGE_SIZE];
    rgc_kernel_config config = plain_config();
    ck_assert_pstr_eq(rgc_kernel_start(&config, &boot_thread, other_stack, sizeof other_stack),
                      "the caller is not on the stack that it gave");

    config.interrupt_layout = &(stackwalk_layout){.size = sizeof(stackwalk_registers)};
    ck_assert_pstr_eq(try_to_start(&config), "the interrupt layout has no place for the PC");

    config = plain_config();
    config.sections.module_header = other_stack;
    ck_assert_pstr_eq(try_to_start(&config), stackwalk_status_message(GCINFO_NO_MODULE_HEADER));

    config = plain_config();
    machine.refuses_pages = true;
    ck_assert_pstr_eq(try_to_start(&config), "there is not enough memory to start the heap");
    ck_assert_uint_eq(machine.held_bytes, 0);

    machine.refuses_pages = false;
    start_kernel(&config);
    ck_assert_pstr_eq(try_to_start(&config), "the heap has been started already");
}
END_TEST

// The walker's pages are all that the host holds besides the heap's.
START_TEST(the_frame_cache_has_the_size_asked_for)
{
    const size_t asked[] = {0, 8 << 10, 128 << 10};
    const size_t expected[] = {64 << 10, 8 << 10, 128 << 10};
    rgc_kernel_config config = plain_config();
    config.frame_cache_size = asked[_i];
    start_kernel(&config);
    size_t walkers_bytes = machine.held_bytes - statistics_now().committed_bytes;
    ck_assert_uint_ge(walkers_bytes, expected[_i]);
    ck_assert_uint_le(walkers_bytes, expected[_i] + stackwalk_program_index_size(&config.sections) +
                                         RGC_PAGE_SIZE);
}
END_TEST

static void count_event(void *counts, const rgc_event *event)
{
    ((int *)counts)[event->kind]++;
}

START_TEST(the_kernel_gets_its_own_events)
{
    int counts[RGC_EVENT_OUT_OF_MEMORY + 1] = {0};
    rgc_kernel_config config = plain_config();
    config.heap = (rgc_config){.host = counts, .on_event = count_event};
    start_kernel(&config);
    rgc_collect(&boot_thread.allocator, RGC_MINOR);
    ck_assert(counts[RGC_EVENT_START] == 1 && counts[RGC_EVENT_END] == 1);
}
END_TEST

static int give_four(void)
{
    return 4;
}

static void run_managed_hook(void)
{
    ck_assert_int_eq(call_and_double(give_four), 8);
}

static int start_from_managed_code(void)
{
    rgc_kernel_config config = plain_config();
    start_kernel(&config);
    keep_links(3);
    return count_links();
}

START_TEST(managed_code_runs_before_the_start_and_may_make_it)
{
    run_managed_hook();
    machine.on_acquire = run_managed_hook;
    ck_assert_int_eq(call_and_double(start_from_managed_code), 6);
    rgc_collect(&boot_thread.allocator, RGC_FULL);
    ck_assert(count_links() == 3 && scans_now().conservative_words == 0);
}
END_TEST

static void make_a_handle(void)
{
    RhpHandleAlloc(NULL, RGC_HANDLE_STRONG);
}

static void ask_for_memory(void)
{
    RhpGetGcTotalMemory();
}

static void attach_a_thread(void)
{
    rgc_kernel_attach(&boot_thread, NULL, 0);
}

static void enter_an_interrupt(void)
{
    rgc_kernel_enter_interrupt(&boot_thread, &(stackwalk_registers){0});
}

static void allocate_an_object(void)
{
    call_holding_links(run_managed_hook);
}

START_TEST(using_the_heap_before_the_start_is_named)
{
    void (*const uses[])(void) = {make_a_handle, ask_for_memory, attach_a_thread,
                                  enter_an_interrupt, allocate_an_object};
#if RGC_ABI_THREAD == RGC_ABI_THREAD_IN_CPU
    // The host does not write behind GS so early, so the kernel must put a zeroed thread there.
    machine.per_cpu[RGC_ABI_GS_OFFSET / sizeof(void *)] = &boot_thread;
#endif
    const char *message = panic_of(uses[_i]);
    ck_assert_msg(strstr(message, "before") && strstr(message, "start"), "%s", message);
}
END_TEST

static void start_with_defaults(void)
{
    rgc_kernel_config config = plain_config();
    start_kernel(&config);
}

START_TEST(a_hook_that_allocates_during_the_start_is_named)
{
    machine.on_acquire = allocate_an_object;
    ck_assert_str_eq(panic_of(start_with_defaults),
                     "managed code allocated or collected before the heap was started");
}
END_TEST

static void allocate_a_large_object(void)
{
    rgc_new_array(&boot_thread.allocator, type_of_bytes(), 10 << 20, 0);
}

START_TEST(a_hook_that_allocates_later_is_named)
{
    start_with_defaults();
    machine.on_acquire = allocate_a_large_object;
    ck_assert_str_eq(panic_of(allocate_a_large_object),
                     "a hook or a callback of the collector allocated, or waited");
}
END_TEST

START_TEST(a_module_starts_once)
{
    static const uint64_t not_a_header[8];
    rgc_kernel_config config = plain_config();
    start_kernel(&config);
    keep_links(3);
    uint64_t handles = statistics_now().handles;
    ck_assert_uint_gt(handles, 0);
    rgc_range frozen;
    ck_assert(!rgc_abi_start_module(&boot_thread.allocator, not_a_header, &frozen));
    ck_assert(rgc_abi_start_module(&boot_thread.allocator, config.sections.module_header, &frozen));
    ck_assert(statistics_now().handles == handles && count_links() == 3);
}
END_TEST

// A GCDesc is a count and then, for each run of references, two words.
START_TEST(a_types_description_is_measured)
{
    rgc_kernel_config config = plain_config();
    start_kernel(&config);
    ck_assert_int_eq(RhGetGCDescSize(type_of_links()), 3 * sizeof(void *));
    ck_assert_int_eq(RhGetGCDescSize(type_of_bytes()), 0);
}
END_TEST

START_TEST(exactly_the_range_is_zeroed)
{
    _Alignas(void *) char bytes[40];
    const size_t start = (size_t)_i * 4;
    const size_t size = 21;
    memset(bytes, 1, sizeof bytes);
    ck_assert_ptr_eq(RhpGcSafeZeroMemory(bytes + start, size), bytes + start);
    for (size_t index = 0; index < sizeof bytes; index++) {
        ck_assert_int_eq(bytes[index], index < start || index >= start + size);
    }
}
END_TEST

void add_starting_tests(Suite *suite)
{
    TCase *tests = machine_case(suite, "starting");
    tcase_add_test(tests, a_static_field_is_a_root);
    tcase_add_test(tests, the_host_owns_at_most_one_word_behind_gs);
    tcase_add_test(tests, each_mistake_is_named_and_can_be_put_right);
    tcase_add_loop_test(tests, the_frame_cache_has_the_size_asked_for, 0, 3);
    tcase_add_test(tests, the_kernel_gets_its_own_events);
    tcase_add_test(tests, managed_code_runs_before_the_start_and_may_make_it);
    tcase_add_loop_test(tests, using_the_heap_before_the_start_is_named, 0, 5);
    tcase_add_test(tests, a_hook_that_allocates_during_the_start_is_named);
    tcase_add_test(tests, a_hook_that_allocates_later_is_named);
    tcase_add_test(tests, a_module_starts_once);
    tcase_add_test(tests, a_types_description_is_measured);
    tcase_add_loop_test(tests, exactly_the_range_is_zeroed, 0, 3);
}
