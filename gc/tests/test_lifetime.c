// Handles and finalizers, one rule at a time.
#include "suites.h"
#include "test_host.h"

#include <stdlib.h>

static void start_checking(void)
{
    start((rgc_config){.poison = true, .verify = true});
}

START_TEST(a_dead_target_clears_a_handle_without_freeing_it)
{
    rgc_handle *weak = make_handle(RGC_HANDLE_SHORT_WEAK, make_node(1), NULL);
    rgc_handle *pinned = make_handle(RGC_HANDLE_PINNED, make_node(2), NULL);
    ck_assert_uint_eq(collect(RGC_MINOR), COLLECTS);
    ck_assert((*(void **)weak == NULL) == COLLECTS);
    ck_assert_uint_eq((*(node **)pinned)->value, 2);
    ck_assert_uint_eq(statistics().last.pinned_objects, COLLECTS);
    ck_assert_ptr_ne(make_handle(RGC_HANDLE_SHORT_WEAK, NULL, NULL), weak);
    rgc_handle_free(rig.heap, pinned);
    ck_assert_ptr_null(*(void **)pinned);
    ck_assert_ptr_eq(make_handle(RGC_HANDLE_PINNED, NULL, NULL), pinned);
}
END_TEST

static bool has_odd_value(void *host, void *object)
{
    (void)host;
    return ((node *)object)->value % 2 != 0;
}

START_TEST(a_counted_handle_is_strong_only_while_the_host_says_so)
{
    finish();
    start((rgc_config){.verify = true, .is_counted = has_odd_value});
    rgc_handle *counted = make_handle(RGC_HANDLE_COUNTED, make_node(1), NULL);
    ck_assert_uint_eq(collect(RGC_MINOR) + collect(RGC_FULL), 0);
    ((node *)rgc_handle_get(counted))->value = 2;
    ck_assert_uint_eq(collect(RGC_FULL), 1);
    ck_assert_ptr_null(rgc_handle_get(counted));
}
END_TEST

START_TEST(only_short_weak_handles_are_cleared_before_finalization)
{
    node *object = make(FINALIZABLE, 0);
    store(&object->left, make_node(5));
    rgc_handle *short_weak = make_handle(RGC_HANDLE_SHORT_WEAK, object->left, NULL);
    rgc_handle *long_weak = make_handle(RGC_HANDLE_LONG_WEAK, object->left, NULL);
    rgc_handle *dependent = make_handle(RGC_HANDLE_DEPENDENT, object, make_node(6));
    ck_assert_uint_eq(collect(RGC_MINOR) + collect(RGC_FULL), 0);
    ck_assert_ptr_null(rgc_handle_get(short_weak));
    ck_assert_ptr_eq(rgc_handle_get(long_weak), object->left);
    ck_assert_uint_eq(((node *)rgc_handle_get_secondary(dependent))->value, 6);
    ck_assert_ptr_eq(rgc_next_finalizable(rig.heap), object);
    ck_assert_uint_eq(collect(RGC_FULL), 3);
    ck_assert(!rgc_handle_get(long_weak) && !rgc_handle_get(dependent) &&
              !rgc_handle_get_secondary(dependent));
}
END_TEST

START_TEST(finalizable_objects_that_hold_each_other_are_queued_together)
{
    node *critical = make(CRITICAL, 0);
    node *ordinary = make(FINALIZABLE, 0);
    node *later_critical = make(CRITICAL, 0);
    store(&critical->left, ordinary);
    store(&ordinary->left, later_critical);
    collect(RGC_FULL);
    ck_assert_uint_eq(statistics().last.queued_finalizers, 3);
    ck_assert_ptr_eq(rgc_next_finalizable(rig.heap), ordinary);
}
END_TEST

START_TEST(a_resurrected_object_is_finalized_again_only_if_it_asks)
{
    node *object = make(FINALIZABLE, 0);
    collect(RGC_FULL);
    rig.roots[0] = rgc_next_finalizable(rig.heap);
    ck_assert(rgc_register_finalizer(rig.heap, object));
    collect(RGC_FULL);
    ck_assert_ptr_null(rgc_next_finalizable(rig.heap));
    rig.roots[0] = NULL;
    collect(RGC_FULL);
    ck_assert_ptr_eq(rgc_next_finalizable(rig.heap), object);
    ck_assert_uint_eq(collect(RGC_FULL), 1);
    ck_assert_ptr_null(rgc_next_finalizable(rig.heap));
}
END_TEST

START_TEST(suppression_skips_a_finalizer_queued_or_not)
{
    rgc_suppress_finalizer(make(FINALIZABLE, 0));
    node *undone = make(FINALIZABLE, 0);
    rgc_suppress_finalizer(undone);
    rgc_register_finalizer(rig.heap, undone);
    node *late = make(FINALIZABLE, 0);
    ck_assert_uint_eq(collect(RGC_FULL), 1);
    rgc_suppress_finalizer(late);
    ck_assert_ptr_eq(rgc_next_finalizable(rig.heap), undone);
    ck_assert_ptr_null(rgc_next_finalizable(rig.heap));
}
END_TEST

static bool finalize_odd_values(void *context, void *object)
{
    (void)context;
    require(!rgc_is_marked(rig.heap, object) && rgc_is_marked(rig.heap, rig.roots[0]));
    return ((node *)object)->value % 2 != 0;
}

START_TEST(an_eagerly_finalized_object_dies_at_once)
{
    finish();
    start((rgc_config){.finalize_eagerly = finalize_odd_values});
    rig.roots[0] = make(FINALIZABLE, 0);
    ((node *)make(FINALIZABLE, 0))->value = 1;
    void *even = make(FINALIZABLE, 0);
    ck_assert_uint_eq(collect(RGC_FULL), 1);
    ck_assert_ptr_eq(rgc_next_finalizable(rig.heap), even);
}
END_TEST

static rgc_handle *handle_to_free;

static bool free_a_handle(void *context, void *object)
{
    (void)context, (void)object;
    rgc_handle_free(rig.heap, handle_to_free);
    return true;
}

// The second key takes the place of the first, and the second handle that of the first handle.
START_TEST(an_eager_finalizer_may_free_a_dependent_handle)
{
    finish();
    start_calmly((rgc_config){.finalize_eagerly = free_a_handle, .verify = true});
    rig.roots[0] = make_node(0);
    for (int round = 0; round < 3; round++) {
        handle_to_free = make_handle(RGC_HANDLE_DEPENDENT, make(FINALIZABLE, 0), make(LEAF, 0));
        rgc_handle *other = make_handle(RGC_HANDLE_DEPENDENT, rig.roots[0], make(LEAF, 0));
        ck_assert_uint_eq(collect(RGC_FULL), 2 + (round > 0));
        rgc_handle_free(rig.heap, other);
    }
    void *key = make_node(1);
    make_handle(RGC_HANDLE_DEPENDENT, key, make(LEAF, 0));
    make_handle(RGC_HANDLE_DEPENDENT, rig.roots[0], key);
    ck_assert_uint_eq(collect(RGC_FULL), 1);
}
END_TEST

// Forwards, backwards and shuffled. A collector that rereads the list would take hours.
START_TEST(a_long_chain_of_dependent_handles_is_followed_in_any_order)
{
    finish();
    start((rgc_config){.smallest_budget = (size_t)64 * MIB});
    const size_t length = 200000;
    seeded random = seeded_start(2);
    void **links = malloc((length + 1) * sizeof *links);
    size_t *order = calloc(length, sizeof *order);
    for (size_t index = 0; index <= length; index++) {
        links[index] = make(index % 2 ? LEAF : NODE, 0);
    }
    for (size_t index = 0; index < length; index++) {
        size_t other = _i == 2 ? (size_t)seeded_below(&random, index + 1) : index;
        order[index] = order[other];
        order[other] = _i == 1 ? length - 1 - index : index;
    }
    for (size_t index = 0; index < length; index++) {
        make_handle(RGC_HANDLE_DEPENDENT, links[order[index]], links[order[index] + 1]);
    }
    rig.roots[0] = links[length / 4];
    refuse_all_pages();
    ck_assert_uint_eq(collect(RGC_MINOR), length / 4);
    rig.roots[0] = NULL;
    ck_assert_uint_eq(collect(RGC_FULL), length + 1 - length / 4);
    free(links);
    free(order);
}
END_TEST

START_TEST(a_table_that_cannot_grow_refuses_a_handle)
{
    rgc_handle *first = make_handle(RGC_HANDLE_STRONG, make_node(1), NULL);
    refuse_all_pages();
    while (rgc_handle_new(rig.heap, RGC_HANDLE_STRONG, NULL, NULL) != NULL) {
    }
    ck_assert((rgc_new(&rig.thread, type_of(FINALIZABLE)) == NULL) == COLLECTS);
    rgc_handle_free(rig.heap, first);
    ck_assert_ptr_eq(make_handle(RGC_HANDLE_STRONG, NULL, NULL), first);
}
END_TEST

enum {
    MANY_HANDLES = 100000
};

START_TEST(the_table_shrinks_when_handles_are_freed)
{
    static const rgc_handle_kind kinds[] = {RGC_HANDLE_SHORT_WEAK, RGC_HANDLE_DEPENDENT};
    static const size_t most_words[] = {2, 5};
    rgc_handle **handles = malloc(MANY_HANDLES * sizeof(rgc_handle *));
    rig.roots[0] = make_node(0);
    size_t held_before = rig.held_bytes;
    for (size_t index = 0; index < MANY_HANDLES; index++) {
        handles[index] = make_handle(kinds[_i], rig.roots[0], rig.roots[0]);
    }
    ck_assert_uint_lt(rig.held_bytes - held_before, MANY_HANDLES * most_words[_i] * sizeof(void *));
    for (size_t index = 0; index < MANY_HANDLES; index++) {
        rgc_handle_free(rig.heap, handles[index]);
    }
    collect(RGC_FULL);
    ck_assert_uint_le(rig.held_bytes, held_before);
    free(handles);
}
END_TEST

// No collection comes to tidy up, and the free entries are always behind the last one taken.
START_TEST(a_queue_of_handles_reuses_its_entries)
{
    const size_t window = MANY_HANDLES / 10;
    rgc_handle **handles = malloc(window * sizeof(rgc_handle *));
    size_t held_before = rig.held_bytes;
    for (size_t index = 0; index < MANY_HANDLES; index++) {
        if (index >= window) {
            rgc_handle_free(rig.heap, handles[index % window]);
        }
        handles[index % window] = make_handle(RGC_HANDLE_STRONG, NULL, NULL);
    }
    ck_assert_uint_lt(rig.held_bytes - held_before, window * 2 * sizeof(void *));
    free(handles);
}
END_TEST

START_TEST(handles_can_lie_outside_the_limit)
{
    finish();
    start((rgc_config){.limit = MIB, .handles_pass_limit = _i});
    size_t count = 0;
    while (count < MIB && rgc_handle_new(rig.heap, RGC_HANDLE_STRONG, NULL, NULL) != NULL) {
        count += sizeof(void *);
    }
    ck_assert((count == MIB) == _i);
    ck_assert((rgc_new_array(&rig.thread, type_of(BYTES), MIB / 2, 0) != NULL) == _i);
    ck_assert_uint_eq(statistics().committed_bytes, rig.held_bytes);
}
END_TEST

void add_lifetime_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "lifetime");
    tcase_add_checked_fixture(tests, start_checking, finish);
    tcase_add_test(tests, a_dead_target_clears_a_handle_without_freeing_it);
    tcase_add_test(tests, a_table_that_cannot_grow_refuses_a_handle);
    tcase_add_test(tests, a_queue_of_handles_reuses_its_entries);
    tcase_add_loop_test(tests, handles_can_lie_outside_the_limit, 0, 2);
    if (COLLECTS) {
        tcase_add_loop_test(tests, the_table_shrinks_when_handles_are_freed, 0, 2);
        tcase_add_test(tests, a_counted_handle_is_strong_only_while_the_host_says_so);
        tcase_add_test(tests, only_short_weak_handles_are_cleared_before_finalization);
        tcase_add_test(tests, finalizable_objects_that_hold_each_other_are_queued_together);
        tcase_add_test(tests, a_resurrected_object_is_finalized_again_only_if_it_asks);
        tcase_add_test(tests, suppression_skips_a_finalizer_queued_or_not);
        tcase_add_test(tests, an_eagerly_finalized_object_dies_at_once);
        tcase_add_test(tests, an_eager_finalizer_may_free_a_dependent_handle);
        tcase_add_loop_test(tests, a_long_chain_of_dependent_handles_is_followed_in_any_order, 0,
                            3);
    }
}
