// The small promises of the public headers.
#include "suites.h"
#include "test_host.h"

#include <string.h>

// What a compiler that emits the inline path for itself relies on.
START_TEST(each_inline_size_comes_from_its_cursor)
{
    start_calmly((rgc_config){0});
    for (uint32_t length = 0;; length++) {
        size_t size = (size_t)rgc_size_of(type_of(BYTES), length);
        size_t slot_size = rgc_slot_size(size);
        size_t index =
            (size_t)(rgc_cursor_for(&rig.thread, slot_size / RGC_GRANULE, 0) - rig.thread.cursors);
        ck_assert_uint_lt(index, RGC_CURSOR_COUNT);
        const rgc_cursor *cursor = &rig.thread.cursors[index];
        while (cursor->limit - cursor->next < slot_size) {
            require(rgc_allocate_slowly(&rig.thread, type_of(BYTES), length, size, 0) != NULL);
        }
        uintptr_t next = cursor->next;
        uintptr_t object =
            (uintptr_t)rgc_try_allocate(&rig.thread, type_of(BYTES), length, size, 0);
        if (slot_size > RGC_LARGEST_INLINE_SLOT) {
            ck_assert(object == 0);
            return;
        }
        ck_assert(object == next && cursor->next == next + slot_size);
    }
}
END_TEST

#if RGC_OBJECTS == RGC_OBJECTS_METHOD_TABLE
START_TEST(a_thread_knows_its_releases_flag_for_references)
{
    start((rgc_config){.dotnet_version = (uint32_t)_i});
    ck_assert(type_in_release(NODE, (uint32_t)_i)->flags & rig.thread.references_flag);
    ck_assert(!(type_in_release(LEAF, (uint32_t)_i)->flags & rig.thread.references_flag));
}
END_TEST
#endif

START_TEST(a_card_dirtied_by_hand_is_a_barrier)
{
    start_calmly((rgc_config){.poison = true});
    node *old = rig.roots[0] = make_node(1);
    collect(RGC_FULL);
    old->left = make_node(2);
    rgc_dirty_card(rig.cards, &old->left);
    const char *one_table_away = (char *)&old->left + ((size_t)RGC_CARD_SIZE << RGC_CARD_BITS);
    ck_assert(*rgc_card_of(rig.cards, one_table_away) == RGC_GENERATIONS);
    ck_assert_uint_eq(collect(RGC_MINOR), 0);
}
END_TEST

START_TEST(a_collection_says_when_and_why_it_ran)
{
    start_calmly((rgc_config){.limit = MIB});
    rgc_set_budget(rig.heap, UINT64_MAX);
    uint64_t before = rgc_host_nanoseconds(&rig);
    while (statistics().collections == 0) {
        make_node(0);
    }
    rgc_collection last = statistics().last;
    ck_assert_uint_eq(last.reason, RGC_REASON_NO_MEMORY);
    ck_assert(last.start_nanoseconds > before);
    ck_assert(last.start_nanoseconds + last.pause_nanoseconds < rgc_host_nanoseconds(&rig));
}
END_TEST

START_TEST(no_more_helpers_are_used_than_the_most)
{
    start((rgc_config){.helpers.count = RGC_MAX_HELPERS + 1});
    ck_assert_uint_eq(rgc_get_config(rig.heap)->helpers.count, RGC_MAX_HELPERS);
}
END_TEST

// Two objects as far apart as the directory is wide share an entry of it.
START_TEST(a_heap_may_be_wider_than_its_directory)
{
    const size_t width = (size_t)2 * MIB << RGC_DIRECTORY_BITS;
    start_calmly((rgc_config){.verify = true});
    build_list(2 * width / sizeof(node));
    ck_assert_uint_eq(collect(RGC_FULL), 0);
}
END_TEST

void add_interface_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "interface");
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_add_test(tests, each_inline_size_comes_from_its_cursor);
    tcase_add_test(tests, a_card_dirtied_by_hand_is_a_barrier);
#if RGC_OBJECTS == RGC_OBJECTS_METHOD_TABLE
    tcase_add_loop_test(tests, a_thread_knows_its_releases_flag_for_references, 8, 12);
#endif
    if (COLLECTS) {
        tcase_add_test(tests, a_collection_says_when_and_why_it_ran);
    }
    if (RGC_THREADS) {
        tcase_add_test(tests, no_more_helpers_are_used_than_the_most);
    }
    if (RGC_HEAP == RGC_HEAP_BLOCKS) {
        tcase_add_test(tests, a_heap_may_be_wider_than_its_directory);
    }
}
