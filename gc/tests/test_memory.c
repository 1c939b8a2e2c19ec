// Growing, shrinking and running out.
#include "suites.h"
#include "test_host.h"

#include <string.h>

static const size_t small_limit = (size_t)(RGC_HEAP == RGC_HEAP_BLOCKS ? 512 : 256) * KIB;

START_TEST(a_small_heap_fills_again_and_again)
{
    start((rgc_config){.limit = small_limit, .poison = true});
    for (size_t round = 1; round <= (COLLECTS ? 20 : 1); round++) {
        rig.roots[0] = NULL;
        size_t length = build_list(SIZE_MAX);
        ck_assert_uint_eq(rig.out_of_memory_events, round);
        ck_assert_uint_gt(statistics().used_bytes, small_limit * 7 / 10);
        ck_assert(!COLLECTS || statistics().last.kind == RGC_THOROUGH);
        check_list(length);
    }
    ck_assert_uint_le(rig.most_held_bytes, small_limit);
}
END_TEST

START_TEST(memory_freed_by_one_size_serves_another)
{
    start((rgc_config){.limit = small_limit});
    for (uint32_t length = 1; length < small_limit / 2; length += length / 2 + 1) {
        build_list(SIZE_MAX);
        rig.roots[0] = NULL;
        make(BYTES, length);
    }
}
END_TEST

START_TEST(an_impossible_size_fails_cleanly)
{
    start((rgc_config){0});
    build_list(100);
    ck_assert_ptr_null(rgc_new_array(&rig.thread, type_of(RECORDS), UINT32_MAX, 0));
    ck_assert_ptr_null(rgc_allocate(&rig.thread, type_of(BYTES), 1, SIZE_MAX, 0));
    ck_assert_uint_eq(rig.out_of_memory_events, 2);
    check_list(100);
    make(BYTES, 100000);
}
END_TEST

START_TEST(the_limit_can_change)
{
    ck_assert(!try_to_start((rgc_config){.limit = 1}));
    start((rgc_config){.limit = small_limit});
    ck_assert_ptr_null(rgc_new_array(&rig.thread, type_of(BYTES), MIB, 0));
    ck_assert(rgc_set_limit(rig.heap, (size_t)4 * MIB));
    rig.roots[0] = make(BYTES, MIB);
    ck_assert(!rgc_set_limit(rig.heap, small_limit));
    ck_assert_uint_eq(rgc_get_config(rig.heap)->limit, (size_t)4 * MIB);
}
END_TEST

START_TEST(the_heap_makes_do_with_small_scattered_grants)
{
    start((rgc_config){.smallest_budget = (size_t)64 * KIB});
    // The blocks heap needs whole blocks, and a little more for each 2 MiB that they lie in.
    rig.largest_grant = RGC_HEAP == RGC_HEAP_BLOCKS ? 40 * KIB : RGC_PAGE_SIZE;
    ck_assert_uint_eq(build_list(20000), 20000);
    collect(RGC_FULL);
    check_list(20000);
}
END_TEST

// Each level is a wide array of nodes, the last of which holds the next level; and a comb, whose
// spine is marked before its teeth. Either overflows any fixed stack.
START_TEST(marking_needs_no_spare_memory)
{
    start((rgc_config){.smallest_budget = (size_t)256 * MIB, .poison = true});
    const uint32_t width = 3000;
    for (int level = 0; level < 20; level++) {
        void **array = elements(make(REFERENCES, width));
        for (uint32_t index = 0; index < width; index++) {
            node *spine = make_node(index);
            store(&spine->left, make_node(0));
            store(&spine->left->left, make(LEAF, 0));
            store(&spine->right, rig.roots[1]);
            rig.roots[1] = spine;
            store(&array[index], make_node(index));
            store(&((node *)array[index])->left, make(LEAF, 0));
        }
        store(&((node *)array[255])->right, rig.roots[0]);
        rig.roots[0] = (char *)array - ELEMENTS_OFFSET;
    }
    make_node(0);
    refuse_all_pages();
    ck_assert_uint_eq(collect(_i == 0 ? RGC_MINOR : RGC_FULL), 1);
    ck_assert_uint_gt(statistics().last.mark_stack_overflows, 0);
}
END_TEST

static size_t discarded_bytes;
static size_t dense_bytes;

static void discard(void *context, void *pages, size_t size)
{
    (void)context;
    require(rig.page_size == 0 || ((uintptr_t)pages | size) % rig.page_size == 0);
    memset(pages, 0, size);
    discarded_bytes += size;
}

START_TEST(empty_memory_goes_back_to_the_host)
{
    start((rgc_config){.smallest_budget = MIB});
    size_t empty_size = rig.held_bytes;
    build_list(500000);
    rig.roots[1] = make(BYTES, 10 * MIB);
    ck_assert_uint_gt(rig.held_bytes, (size_t)20 * MIB);
    memset(rig.roots, 0, sizeof rig.roots);
    collect(RGC_FULL);
    ck_assert_uint_lt(rig.held_bytes, (size_t)5 * MIB);
    collect(RGC_THOROUGH);
    ck_assert_uint_le(rig.held_bytes, empty_size + RGC_PAGE_SIZE);
}
END_TEST

START_TEST(memory_goes_back_after_a_peak_without_being_asked)
{
    start((rgc_config){.smallest_budget = (size_t)256 * KIB});
    build_list(100000);
    collect(RGC_FULL);
    rig.roots[0] = NULL;
    for (size_t count = 0; count < 4000 && rig.held_bytes > (size_t)2 * MIB; count++) {
        make(BYTES, 100000);
    }
    ck_assert_uint_le(rig.held_bytes, (size_t)2 * MIB);
}
END_TEST

START_TEST(empty_blocks_beside_survivors_are_discarded)
{
    discarded_bytes = 0;
    start((rgc_config){.discard_pages = discard, .page_size = _i * (size_t)64 * KIB});
    build_list(500000);
    node *item = rig.roots[0];
    for (size_t index = 0; item != NULL; index++) {
        node *next = item->left;
        rig.roots[index / 20000] = item;
        item->left = NULL;
        item = next;
    }
    collect(RGC_THOROUGH);
    ck_assert_uint_gt(discarded_bytes, (size_t)8 * MIB);
    ck_assert_uint_lt(statistics().committed_bytes, (size_t)(2 + _i * 3) * MIB);
    rig.roots[0] = NULL;
    check_list(build_list(500000));
    ck_assert_uint_gt(statistics().committed_bytes, statistics().used_bytes);
}
END_TEST

static void *acquire_dense(void *host, size_t size, size_t alignment)
{
    dense_bytes += size;
    return rgc_host_acquire_pages(host, size, alignment);
}

START_TEST(only_small_objects_get_dense_pages)
{
    dense_bytes = 0;
    start((rgc_config){.acquire_dense_pages = acquire_dense});
    for (size_t index = 0; index < ROOT_COUNT; index++) {
        rig.roots[index] = make(BYTES, MIB);
    }
    ck_assert_uint_eq(dense_bytes, 0);
    rig.roots[0] = NULL;
    build_list(200000);
    ck_assert_uint_gt(dense_bytes, (size_t)2 * MIB);
}
END_TEST

static bool is_zero(const void *start, size_t size)
{
    const char *bytes = start;
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

// Each round reuses memory that is dirty in another way: wholly, or in one byte here and there.
START_TEST(only_the_elements_of_an_unzeroed_array_may_be_dirty)
{
    static const uint32_t lengths[] = {100, 5000, 100000, 1000000};
    uint32_t length = lengths[_i];
    start((rgc_config){0});
    for (uint32_t stride = 1; stride < 20000; stride = stride * 11 + 2) {
        for (size_t bytes = 0; bytes < (size_t)2 * MIB; bytes += length) {
            char *dirty = elements(make(BYTES, length));
            require(is_zero(dirty, length));
            for (uint32_t index = 0; index < length; index += stride) {
                dirty[length - 1 - index] = -1;
            }
        }
        collect(RGC_FULL);
        char *array = rgc_new_array(&rig.thread, type_of(BYTES), length, RGC_UNZEROED);
        require(is_zero(array - RGC_HEADER_SIZE, RGC_HEADER_SIZE));
        require(is_zero(array + sizeof(rgc_object), ELEMENTS_OFFSET - sizeof(rgc_object)));
        require(is_zero((char *)elements(array) + length, RGC_TRAILER_SIZE));
        const node *after = make(NODE, 0);
        require(after->left == NULL && after->right == NULL);
        void *references = rgc_new_array(&rig.thread, type_of(REFERENCES), length, RGC_UNZEROED);
        require(is_zero(elements(references), length * sizeof(void *)));
    }
}
END_TEST

START_TEST(long_churn_with_scattered_survivors_settles)
{
    start((rgc_config){.smallest_budget = (size_t)256 * KIB});
    seeded random = seeded_start(3);
    const uint32_t kept = 500;
    void **survivors = elements(rig.roots[0] = make(REFERENCES, kept));
    size_t early_peak = 0;
    for (int round = 0; round < 1000000; round++) {
        void *object = rgc_new_array(&rig.thread, type_of(round % 2 ? BYTES : REFERENCES),
                                     (uint32_t)seeded_below(&random, 20), 0);
        require(object != NULL);
        if (seeded_below(&random, 200) == 0) {
            store(&survivors[seeded_below(&random, kept)], object);
        }
        early_peak = round == 300000 ? rig.most_held_bytes : early_peak;
    }
    ck_assert_uint_le(rig.most_held_bytes, early_peak + early_peak / 2);
    ck_assert_uint_lt(rig.most_held_bytes, (size_t)3 * MIB);
}
END_TEST

START_TEST(short_lived_threads_leave_nothing_behind)
{
    start((rgc_config){.smallest_budget = MIB});
    for (int round = 0; round < 5000; round++) {
        rgc_thread thread;
        rgc_attach(rig.heap, &thread);
        require(rgc_new(&thread, type_of(NODE)) && rgc_new(&thread, type_of(LEAF)));
        rgc_detach(&thread);
    }
    ck_assert_uint_lt(rig.most_held_bytes, MIB);
    ck_assert_uint_eq(collect(RGC_FULL), 10000);
}
END_TEST

START_TEST(the_budget_decides_when_to_collect)
{
    start_calmly((rgc_config){.smallest_budget = MIB});
    ck_assert_uint_eq(rgc_get_budget(rig.heap), MIB);
    rgc_set_budget(rig.heap, (size_t)8 * MIB);
    while (statistics().collections == 0) {
        make(BYTES, 1000);
    }
    ck_assert_uint_gt(statistics().allocated_bytes, (size_t)7 * MIB);
    ck_assert_uint_lt(statistics().allocated_bytes, (size_t)9 * MIB);
    ck_assert_uint_eq(statistics().last.reason, RGC_REASON_BUDGET);
}
END_TEST

START_TEST(no_wait_never_takes_the_lock)
{
    start_calmly((rgc_config){0});
    size_t size = (size_t)rgc_size_of(type_of(BYTES), 300);
    ck_assert_ptr_null(rgc_allocate(&rig.thread, type_of(BYTES), 300, size, RGC_NO_WAIT));
    // A thread's first few buffers for a size have no slot to spare.
    for (int count = 0; count < 3; count++) {
        make(BYTES, 300);
    }
    rig.locked = true;
    ck_assert_ptr_nonnull(rgc_allocate(&rig.thread, type_of(BYTES), 300, size, RGC_NO_WAIT));
    rig.locked = false;
    ck_assert_uint_eq(rig.out_of_memory_events, 0);
}
END_TEST

START_TEST(pinned_objects_have_segments_of_their_own)
{
    start((rgc_config){0});
    for (size_t index = 0; index < ROOT_COUNT; index++) {
        make(BYTES, 20000);
        rig.roots[index] = rgc_new_array(&rig.thread, type_of(BYTES), 100, RGC_PINNED);
    }
    collect(RGC_THOROUGH);
    ck_assert_uint_lt(rig.held_bytes, (size_t)40 * KIB);
}
END_TEST

START_TEST(the_budget_rises_with_survival_and_falls_back)
{
    start((rgc_config){.smallest_budget = MIB, .roomy_budget = (size_t)4 * MIB});
    ck_assert_uint_eq(rgc_get_budget(rig.heap), MIB);
    for (int count = 0; count < 20000; count++) {
        node *link = make_node(0);
        store(&link->left, rig.roots[0]);
        rig.roots[0] = link;
    }
    collect(RGC_FULL);
    ck_assert_uint_eq(rgc_get_budget(rig.heap), (size_t)4 * MIB);
    rig.roots[0] = NULL;
    for (int count = 0; count < 20; count++) {
        collect(RGC_FULL);
    }
    ck_assert_uint_eq(rgc_get_budget(rig.heap), MIB);
}
END_TEST

void add_memory_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "memory");
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_add_test(tests, a_small_heap_fills_again_and_again);
    tcase_add_test(tests, an_impossible_size_fails_cleanly);
    tcase_add_test(tests, the_limit_can_change);
    tcase_add_test(tests, the_heap_makes_do_with_small_scattered_grants);
    tcase_add_test(tests, no_wait_never_takes_the_lock);
    if (COLLECTS) {
        tcase_add_test(tests, memory_freed_by_one_size_serves_another);
        tcase_add_loop_test(tests, marking_needs_no_spare_memory, 0, 2);
        tcase_add_test(tests, empty_memory_goes_back_to_the_host);
        tcase_add_test(tests, memory_goes_back_after_a_peak_without_being_asked);
        tcase_add_loop_test(tests, only_the_elements_of_an_unzeroed_array_may_be_dirty, 0, 4);
        tcase_add_test(tests, long_churn_with_scattered_survivors_settles);
        tcase_add_test(tests, short_lived_threads_leave_nothing_behind);
        tcase_add_test(tests, the_budget_decides_when_to_collect);
    }
    if (COLLECTS && RGC_FAST_PATHS) {
        tcase_add_test(tests, only_small_objects_get_dense_pages);
    }
    if (RGC_HEAP == RGC_HEAP_BLOCKS && RGC_RATIONING) {
        tcase_add_test(tests, the_budget_rises_with_survival_and_falls_back);
        tcase_add_loop_test(tests, empty_blocks_beside_survivors_are_discarded, 0, 2);
    }
    if (RGC_HEAP == RGC_HEAP_SEGMENTS) {
        tcase_add_test(tests, pinned_objects_have_segments_of_their_own);
    }
}
