// How the blocks heap spends memory: objects that share a span, and planning near a ceiling.
#include "suites.h"
#include "test_host.h"

#include <string.h>

static const size_t span_slot_kib[] = {12, 24, 28, 40, 48, 272};

enum {
    SPAN_SIZES = sizeof span_slot_kib / sizeof *span_slot_kib,
    NEIGHBOURS = 17, // more than two spans of any size hold
};

static uint32_t length_that_fills(shape of, size_t slot_size)
{
    uint32_t length = (uint32_t)(slot_size / (of == BYTES ? 1 : sizeof(void *)));
    while (rgc_slot_size((size_t)rgc_size_of(type_of(of), length)) > slot_size) {
        length--;
    }
    return length;
}

// Objects of one size are allocated until they first need more memory than a few spans have.
START_TEST(no_size_wastes_more_than_an_eighth)
{
    start_calmly((rgc_config){.smallest_budget = (size_t)64 * MIB});
    for (size_t slot_size = 256; slot_size <= (size_t)300 * KIB;) {
        uint32_t length = length_that_fills(BYTES, slot_size + RGC_GRANULE);
        size_t count = 0;
        uint64_t allocated_before = statistics().allocated_bytes;
        for (; count * length < (size_t)4 * MIB; count++) {
            make(BYTES, length);
        }
        size_t next_slot_size = (size_t)(statistics().allocated_bytes - allocated_before) / count;
        collect(RGC_FULL);
        size_t partly_used = next_slot_size < (size_t)4 * KIB ? RGC_BLOCK_SIZE : 8 * next_slot_size;
        size_t taken = (size_t)statistics().last.heap_bytes_before - partly_used;
        ck_assert_uint_ge(count * (slot_size + RGC_GRANULE), taken - taken / 8);
        slot_size = next_slot_size; // so the next size is the worst of its class
    }
}
END_TEST

START_TEST(a_thread_holds_little_more_than_it_uses)
{
    enum {
        THREADS = 200,
        SIZES = 30
    };
    static rgc_thread threads[THREADS];
    start_calmly((rgc_config){.smallest_budget = (size_t)64 * MIB});
    for (size_t index = 0; index < THREADS; index++) {
        rgc_attach(rig.heap, &threads[index]);
        for (uint32_t size = 0; size < SIZES; size++) {
            require(rgc_new_array(&threads[index], type_of(BYTES), size * 16, 0) != NULL);
        }
    }
    ck_assert_uint_lt(rig.held_bytes, (size_t)THREADS * SIZES * KIB);
    ck_assert_uint_eq(collect(RGC_FULL), (size_t)THREADS * SIZES);
}
END_TEST

START_TEST(garbage_beside_a_large_old_heap_takes_little_memory)
{
    const size_t old_size = (size_t)128 * MIB;
    start_calmly((rgc_config){0});
    rig.roots[0] = make(BYTES, old_size);
    collect(RGC_FULL);
    while (statistics().collections < 4) {
        make(BYTES, 1000);
    }
    ck_assert_uint_lt(rig.most_held_bytes, old_size + old_size / 2);
}
END_TEST

START_TEST(each_slot_of_a_span_lives_and_dies_alone)
{
    start((rgc_config){.poison = true, .verify = true, .smallest_budget = (size_t)64 * MIB});
    uint32_t length = length_that_fills(BYTES, span_slot_kib[_i] * KIB);
    for (size_t kept = 0; kept < NEIGHBOURS; kept++) {
        char *arrays[NEIGHBOURS];
        for (size_t index = 0; index < NEIGHBOURS; index++) {
            arrays[index] = make(BYTES, length);
            const char *bytes = elements(arrays[index]);
            require(bytes[0] == 0 && bytes[length - 1] == 0);
            require(rgc_find_object(&rig.thread, bytes + length) == arrays[index]);
        }
        bool is_past_end = kept % 2 != 0;
        rig.roots[0] = is_past_end ? (char *)elements(arrays[kept]) + length : arrays[kept];
        rig.root_flags[0] = is_past_end ? STACKWALK_ROOT_INTERIOR : 0;
        ck_assert_uint_eq(collect(RGC_FULL), NEIGHBOURS - (kept == 0));
        ck_assert(exists(arrays[kept]));
    }
}
END_TEST

START_TEST(every_slot_of_a_span_has_its_cards_scanned)
{
    start((rgc_config){.poison = true, .verify = true});
    uint32_t length = length_that_fills(REFERENCES, span_slot_kib[_i] * KIB);
    for (size_t index = 0; index < NEIGHBOURS; index++) {
        rig.roots[index] = make(REFERENCES, length);
    }
    collect(RGC_FULL);
    for (uint32_t place = 0; place < length; place += length / 2 - 1) {
        for (size_t index = 0; index < NEIGHBOURS; index++) {
            store((void **)elements(rig.roots[index]) + place, make_node(index));
        }
        ck_assert_uint_eq(collect(RGC_MINOR), 0);
    }
}
END_TEST

// A chain of wide arrays overflows the stack. Each of their elements is the last object of its
// span, and the only one alive there.
START_TEST(a_deferred_slot_of_a_span_is_scanned)
{
    start((rgc_config){.poison = true, .smallest_budget = (size_t)256 * MIB});
    uint32_t length = length_that_fills(REFERENCES, (size_t)24 * KIB);
    const uint32_t width = 200;
    const size_t links = 3;
    for (size_t link = 0; link < links; link++) {
        void *wide = make(REFERENCES, width + 1);
        void **places = elements(wide);
        for (uint32_t index = 0; index < width; index++) {
            make(REFERENCES, length);
            make(REFERENCES, length);
            make(REFERENCES, length);
            store(&places[index], make(REFERENCES, length));
            store(elements(places[index]), make(LEAF, 0));
        }
        store(&places[width], rig.roots[0]);
        rig.roots[0] = wide;
    }
    refuse_all_pages();
    ck_assert_uint_eq(collect(RGC_FULL), 3 * links * width);
    ck_assert_uint_gt(statistics().last.mark_stack_overflows, 0);
}
END_TEST

// Keeps one node in `period`, in a list.
static void scatter_survivors(size_t bytes, size_t period)
{
    for (size_t count = 0; count < bytes / sizeof(node); count++) {
        node *item = make_node(count);
        if (count % period == 0) {
            store(&item->left, rig.roots[0]);
            rig.roots[0] = item;
        }
    }
}

START_TEST(one_size_does_not_take_the_last_blocks)
{
    start_calmly((rgc_config){.limit = (size_t)8 * MIB});
    rig.roots[1] = make(BYTES, 4 * MIB);
    collect(RGC_FULL);
    scatter_survivors((size_t)6 * MIB, 100);
    rig.roots[2] = make(BYTES, MIB);
}
END_TEST

START_TEST(a_soft_limit_holds_back_garbage_but_refuses_nothing)
{
    start_calmly((rgc_config){.smallest_budget = MIB});
    rgc_set_soft_limit(rig.heap, (size_t)12 * MIB);
    rig.roots[1] = make(BYTES, 10 * MIB);
    collect(RGC_FULL);
    // Each of these survives one collection, so only full ones free them.
    for (size_t count = 0; count < 2000; count++) {
        rig.roots[2 + count % 32] = make(BYTES, 15 * KIB);
    }
    ck_assert_uint_lt(rig.most_held_bytes, (size_t)15 * MIB);
    rig.roots[0] = make(BYTES, 20 * MIB);
    rgc_set_soft_limit(rig.heap, 0);
    collect(RGC_FULL);
    ck_assert_uint_ge(rgc_get_budget(rig.heap), (size_t)30 * MIB);
}
END_TEST

void add_room_tests(Suite *suite)
{
    if (RGC_HEAP != RGC_HEAP_BLOCKS) {
        return;
    }
    TCase *tests = test_case(suite, "room");
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_add_test(tests, no_size_wastes_more_than_an_eighth);
    if (RGC_THREADS) {
        tcase_add_test(tests, a_thread_holds_little_more_than_it_uses);
    }
    tcase_add_loop_test(tests, each_slot_of_a_span_lives_and_dies_alone, 0, SPAN_SIZES);
    tcase_add_loop_test(tests, every_slot_of_a_span_has_its_cards_scanned, 0, SPAN_SIZES);
    tcase_add_test(tests, a_deferred_slot_of_a_span_is_scanned);
    if (RGC_GENERATIONS && RGC_RATIONING) {
        tcase_add_test(tests, garbage_beside_a_large_old_heap_takes_little_memory);
    }
    if (RGC_RATIONING) {
        tcase_add_test(tests, one_size_does_not_take_the_last_blocks);
        tcase_add_test(tests, a_soft_limit_holds_back_garbage_but_refuses_nothing);
    }
}
