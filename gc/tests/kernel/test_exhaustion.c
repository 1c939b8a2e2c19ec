// Which allocations may draw on the reserve: the rules of gc/abi/exhaustion.h, one at a time.
#include "../../dotnet/exports/objects.h"
#include "mock_machine.h"
#include "suites.h"

enum {
    LIMIT = 4 << 20,
    RESERVE = 512 << 10,
    ALLOWANCE = 256 << 10,
    // Lengths of byte arrays. A full heap has free slots only for the first.
    EXCEPTION_LENGTH = 100,
    TRACE_LENGTH = 4000,
    MOST_KEPT = 2 * LIMIT / TRACE_LENGTH,
};

static rgc_type bytes_type;
static void *kept[MOST_KEPT];
static size_t kept_count;

// Allocates below `depth` more frames, and keeps the array.
// NOLINTNEXTLINE(misc-no-recursion): the frames are the point
__attribute__((noinline)) static bool allocate_at(int depth, uint32_t length)
{
    volatile bool has_allocated = false;
    if (depth > 0) {
        has_allocated = allocate_at(depth - 1, length);
    } else {
        RhAllocateNewArray(bytes_type, length, 0, &kept[kept_count]);
        has_allocated = kept[kept_count] != NULL;
        kept_count += has_allocated;
    }
    return has_allocated;
}

// `flags` says whether to spend the reserve too. The rules see none of this.
static void start_with_a_full_heap(uint32_t flags)
{
    static rgc_range roots = {.start = kept, .size = sizeof kept};
    rgc_kernel_config config = plain_config();
    config.heap = (rgc_config){.limit = LIMIT, .reserve = RESERVE};
    start_kernel(&config);
    rgc_add_roots(rgc_kernel_heap(), &roots);
    bytes_type = type_of_bytes();
    allocate_at(0, EXCEPTION_LENGTH);
    while ((kept[kept_count] =
                rgc_new_array(&boot_thread.allocator, bytes_type, TRACE_LENGTH, flags)) != NULL) {
        kept_count++;
    }
}

START_TEST(trying_again_spends_no_reserve)
{
    start_with_a_full_heap(0);
    for (int depth = 3; depth >= 0; depth--) {
        ck_assert(!allocate_at(depth, TRACE_LENGTH) && !allocate_at(depth, TRACE_LENGTH));
    }
    ck_assert_uint_eq(statistics_now().reserve_bytes, RESERVE);
}
END_TEST

START_TEST(a_throw_has_its_allowance_and_no_more)
{
    start_with_a_full_heap(0);
    ck_assert(!allocate_at(0, TRACE_LENGTH));
    size_t bytes = 0;
    while (allocate_at(1, TRACE_LENGTH)) {
        bytes += TRACE_LENGTH;
    }
    ck_assert_uint_gt(bytes, ALLOWANCE - RGC_BLOCK_SIZE);
    ck_assert_uint_lt(bytes, ALLOWANCE + RGC_BLOCK_SIZE);
}
END_TEST

// The first may be the exception, made by the method that a helper returned null to.
START_TEST(a_throw_is_over_at_the_second_shallow_allocation)
{
    const int shallow_allocations = _i;
    start_with_a_full_heap(0);
    ck_assert(!allocate_at(2, TRACE_LENGTH));
    for (int made = 0; made < shallow_allocations; made++) {
        ck_assert(allocate_at(0, EXCEPTION_LENGTH));
    }
    ck_assert_int_eq(allocate_at(3, TRACE_LENGTH), shallow_allocations < 2);
}
END_TEST

// As Microsoft's class library does it. Returns whether it came to its spare exception.
// NOLINTNEXTLINE(misc-no-recursion): as it does
static bool throw_at(int depth)
{
    if (!allocate_at(depth, EXCEPTION_LENGTH)) {
        return true;
    }
    return !allocate_at(depth, TRACE_LENGTH) && throw_at(depth + 1);
}

START_TEST(a_starved_thread_comes_to_the_spare_exception_and_recovers)
{
    start_with_a_full_heap(RGC_USE_RESERVE);
    for (int round = 0; round < 20; round++) {
        ck_assert(!allocate_at(0, TRACE_LENGTH) && throw_at(1));
    }
    while (kept_count > 0) {
        kept[--kept_count] = NULL;
    }
    ck_assert(allocate_at(50, TRACE_LENGTH));
    ck_assert_uint_eq(statistics_now().reserve_bytes, RESERVE);
}
END_TEST

static void keep_too_many_links(void)
{
    keep_links(INT32_MAX);
}

START_TEST(a_throw_that_cannot_be_made_ends_in_a_panic)
{
    rgc_kernel_config config = plain_config();
    config.heap.limit = LIMIT;
    start_kernel(&config);
    ck_assert_str_eq(panic_of(keep_too_many_links),
                     "out of memory, and so is the code that throws the exception for it");
}
END_TEST

void *RhpNewArrayFast(rgc_type type, intptr_t length);

static intptr_t failing_length;
static rgc_abi_failure last_failure;

static void allocate_what_fails(void)
{
    RhpNewArrayFast(type_of_bytes(), failing_length);
}

static void note_failure(rgc_abi_failure failure, void *caller)
{
    last_failure = failure;
    ck_assert_ptr_nonnull(caller);
    ck_assert_ptr_null(boot_thread.allocator.caller); // or a throw would leave it dangling
    rgc_host_panic(NULL, "noted", NULL);
}

START_TEST(the_host_is_told_why_an_allocation_failed)
{
    static const intptr_t lengths[] = {-1, (intptr_t)INT32_MAX + 1, INT32_MAX};
    rgc_kernel_config config = plain_config();
    config.heap.limit = LIMIT;
    start_kernel(&config);
    machine.on_failure = note_failure;
    failing_length = lengths[_i];
    ck_assert_str_eq(panic_of(allocate_what_fails), "noted");
    ck_assert_int_eq(last_failure, _i < 2 ? RGC_ABI_OVERFLOW : RGC_ABI_OUT_OF_MEMORY);
}
END_TEST

void add_exhaustion_tests(Suite *suite)
{
    TCase *tests = machine_case(suite, "exhaustion");
    tcase_add_test(tests, trying_again_spends_no_reserve);
    tcase_add_test(tests, a_throw_has_its_allowance_and_no_more);
    tcase_add_loop_test(tests, a_throw_is_over_at_the_second_shallow_allocation, 0, 3);
    tcase_add_test(tests, a_starved_thread_comes_to_the_spare_exception_and_recovers);
    tcase_add_loop_test(tests, the_host_is_told_why_an_allocation_failed, 0, 3);
    tcase_add_test(tests, a_throw_that_cannot_be_made_ends_in_a_panic);
}
