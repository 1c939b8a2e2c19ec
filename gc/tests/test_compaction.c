// When objects move, and which do not. The mutators check that moving loses nothing.
#include "suites.h"
#include "test_host.h"

enum {
    ONE_IN = 50,
    SHELF_LENGTH = 2048,
};

// Makes a chain of `bytes` of arrays, lets it grow old, and leaves one in ONE_IN in `*root`.
static void scatter(void **root, uint32_t length, size_t bytes)
{
    size_t count = bytes / (size_t)rgc_size_of(type_of(REFERENCES), length);
    for (size_t index = 0; index < count; index++) {
        void *link = make(REFERENCES, length);
        store(elements(link), *root);
        *root = link;
    }
    for (void *kept = *root; kept != NULL; kept = *(void **)elements(kept)) {
        void *next = kept;
        for (size_t skipped = 0; next != NULL && skipped < ONE_IN; skipped++) {
            next = *(void **)elements(next);
        }
        store(elements(kept), next);
    }
}

// First only waste can set compaction off. Then a limit is too tight to wait for that.
START_TEST(thin_survivors_of_many_sizes_tie_up_little_memory)
{
    const size_t phase = (size_t)(_i == 0 ? 4 : 1) * MIB;
    start_calmly((rgc_config){.compacts = true, .limit = _i * (size_t)3 * MIB});
    for (uint32_t index = 0; index < 24; index++) {
        scatter(&rig.roots[index], 5 + index, phase);
    }
    ck_assert_uint_lt(rig.most_held_bytes, 7 * phase);
    collect(RGC_FULL);
}
END_TEST

START_TEST(compaction_needs_no_spare_memory)
{
    start_calmly((rgc_config){.compacts = _i, .poison = true});
    scatter(&rig.roots[0], 5, MIB);
    refuse_all_pages();
    collect(RGC_COMPACTING);
    rgc_collection last = statistics().last;
    ck_assert((last.moved_bytes != 0) == _i);
    ck_assert((last.heap_bytes <= (size_t)2 * RGC_BLOCK_SIZE) == _i);
}
END_TEST

START_TEST(a_heap_without_waste_is_not_compacted)
{
    start_calmly((rgc_config){.compacts = true});
    build_list(500000);
    collect(RGC_FULL);
    ck_assert_uint_eq(statistics().last.moved_bytes, 0);
}
END_TEST

typedef enum anchor {
    NOTHING,
    EXACT_ROOT,
    ONE_PAST_THE_END,
    GUESS,
    REGISTERED_RANGE,
    PINNED_HANDLE,
    PINNED_ALLOCATION,
    ANCHOR_COUNT,
} anchor;

static void set_anchor(anchor kind, node *object, rgc_range *range)
{
    static void *statics[1];
    if (kind == EXACT_ROOT) {
        rig.roots[1] = object;
    } else if (kind == ONE_PAST_THE_END || kind == GUESS) {
        rig.roots[1] = kind == GUESS ? (void *)&object->integer : object + 1;
        rig.root_flags[1] = kind == GUESS ? CONSERVATIVE : STACKWALK_ROOT_INTERIOR;
    } else if (kind == REGISTERED_RANGE) {
        statics[0] = object;
        *range = (rgc_range){.start = statics, .size = sizeof statics};
        rgc_add_roots(rig.heap, range);
    } else if (kind == PINNED_HANDLE) {
        make_handle(RGC_HANDLE_PINNED, object, NULL);
    }
}

// The object is alone in its block, and the block before it has a hole.
START_TEST(an_object_moves_unless_something_anchors_it)
{
    start_calmly((rgc_config){.compacts = true, .poison = true, .verify = true});
    uint32_t flags = _i == PINNED_ALLOCATION ? RGC_PINNED : 0;
    void **shelf = elements(rig.roots[0] = make(REFERENCES, SHELF_LENGTH));
    size_t count = 0;
    do {
        store(&shelf[count++], rgc_new_array(&rig.thread, type_of(NODE), 0, flags));
    } while (((uintptr_t)shelf[0] ^ (uintptr_t)shelf[count - 1]) < RGC_BLOCK_SIZE);
    store(&shelf[0], NULL);
    node *object = shelf[count - 1];
    object->value = 7;
    rgc_handle *weak = make_handle(RGC_HANDLE_SHORT_WEAK, object, NULL);
    rgc_range range;
    set_anchor((anchor)_i, object, &range);

    collect(RGC_COMPACTING);
    ck_assert((shelf[count - 1] == object) == (_i != NOTHING));
    ck_assert_ptr_eq(rgc_handle_get(weak), shelf[count - 1]);
    ck_assert_uint_eq(((node *)shelf[count - 1])->value, 7);
    ck_assert((object->value == 7) == (_i != NOTHING)); // what is left behind is poisoned
}
END_TEST

START_TEST(stress_moves_at_every_collection)
{
    start((rgc_config){.compacts = true, .stress = 1});
    node *holder = rig.roots[0] = make_node(0);
    store(&holder->left, rgc_new(&rig.thread, type_of(NODE)));
    for (int round = 0; round < 20; round++) {
        const node *before = holder->left;
        require(rgc_new(&rig.thread, type_of(LEAF)) != NULL);
        ck_assert_ptr_ne(holder->left, before);
    }
}
END_TEST

void add_compaction_tests(Suite *suite)
{
    if (!RGC_COMPACTION) {
        return;
    }
    TCase *tests = test_case(suite, "compaction");
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_add_loop_test(tests, thin_survivors_of_many_sizes_tie_up_little_memory, 0, 2);
    tcase_add_loop_test(tests, compaction_needs_no_spare_memory, 0, 2);
    tcase_add_test(tests, a_heap_without_waste_is_not_compacted);
    tcase_add_loop_test(tests, an_object_moves_unless_something_anchors_it, 0, ANCHOR_COUNT);
    tcase_add_test(tests, stress_moves_at_every_collection);
}
