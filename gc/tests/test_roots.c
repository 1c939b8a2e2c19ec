// What keeps an object alive, and what does not.
#include "suites.h"
#include "test_host.h"

#include <string.h>

static const uint32_t array_lengths[] = {0,     1,     7,     8,      232,    1000,
                                         16360, 32744, 32752, 100000, 3000000};

enum {
    ARRAY_LENGTHS = sizeof array_lengths / sizeof *array_lengths
};

static void start_poisoning(void)
{
    start((rgc_config){.poison = true, .verify = true});
}

START_TEST(a_byref_holds_its_array_and_neither_neighbour)
{
    start_poisoning();
    uint32_t length = array_lengths[_i];
    size_t offsets[] = {0, length / 2, length - (length > 0), length};
    uint32_t flags[] = {STACKWALK_ROOT_INTERIOR, STACKWALK_ROOT_INTERIOR | STACKWALK_ROOT_PINNED,
                        CONSERVATIVE};
    for (size_t choice = 0; choice < 12; choice++) {
        rgc_set_budget(rig.heap, UINT64_MAX);
        make(BYTES, length);
        void *array = make(BYTES, length);
        make(BYTES, length);
        rig.roots[0] = (char *)elements(array) + offsets[choice % 4];
        rig.root_flags[0] = flags[choice / 4];
        ck_assert_ptr_eq(rgc_find_object(&rig.thread, rig.roots[0]), array);
        ck_assert_uint_eq(collect(choice % 2 ? RGC_MINOR : RGC_FULL), COLLECTS ? 2 : 0);
        ck_assert(exists(array));
        ck_assert_uint_eq(statistics().last.pinned_objects, COLLECTS && choice / 4 == 1);
        rig.roots[0] = NULL;
        ck_assert_uint_eq(collect(RGC_FULL), COLLECTS);
    }
}
END_TEST

START_TEST(an_address_in_an_integer_holds_nothing)
{
    start_poisoning();
    node *holder = rig.roots[0] = make_node(1);
    record *records = elements(rig.roots[1] = make(RECORDS, 2));
    leaf *plain = rig.roots[2] = make(LEAF, 0);
    uintptr_t address = (uintptr_t)make_node(2);
    plain->value = holder->integer = records[0].other_integer = records[1].integer = address;
    ck_assert_uint_eq(collect(RGC_FULL), COLLECTS);
}
END_TEST

// A dead object's fields lead to memory that has been reused, so it must not be scanned again.
START_TEST(a_conservative_root_does_not_revive_a_dead_object)
{
    start((rgc_config){0});
    rig.roots[0] = make_node(0);
    node *dead = make_node(1);
    rig.roots[1] = make_node(0);
    store(&dead->left, make(BYTES, 40));
    ck_assert_uint_eq(collect(RGC_FULL), 2);
    ck_assert(!exists(dead));
    rig.roots[2] = dead;
    rig.root_flags[2] = CONSERVATIVE;
    store(&((node *)rig.roots[0])->left, NULL); // dirties the dead object's card
    ck_assert_uint_eq(collect(RGC_MINOR), 0);
    ck_assert_uint_eq(collect(RGC_FULL), 0);
    ck_assert(!exists(dead));
}
END_TEST

START_TEST(conservative_roots_may_hold_any_bits)
{
    start_poisoning();
    seeded random = seeded_start(1);
    for (int round = 0; round < 200; round++) {
        uintptr_t near = (uintptr_t)make((shape)seeded_below(&random, 2), 0);
        make(REFERENCES, (uint32_t)seeded_below(&random, 5000));
        for (size_t index = 0; index < ROOT_COUNT; index++) {
            // The heap's tables, free space, unused buffers, other memory and wild values.
            uintptr_t reach = (uintptr_t)1 << (4 + index % 20);
            uintptr_t value = near + (uintptr_t)seeded_below(&random, 2 * reach) - reach;
            rig.roots[index] = (void *)(index % 8 == 0 ? (uintptr_t)seeded_next(&random) : value);
            rig.root_flags[index] = CONSERVATIVE;
        }
        rig.roots[1] = (void *)(near & -(uintptr_t)RGC_BLOCK_SIZE);
        rig.roots[2] = (void *)UINTPTR_MAX;
        rig.roots[3] = rig.heap;
        collect(round % 3 ? RGC_MINOR : RGC_FULL);
    }
    memset(rig.roots, 0, sizeof rig.roots);
    collect(RGC_FULL);
    ck_assert(!COLLECTS || statistics().used_bytes == 0);
}
END_TEST

// The steps of rgc_try_allocate, with a handler that allocates and collects in the middle.
START_TEST(an_object_being_set_up_outlives_a_handlers_collection)
{
    start_poisoning();
    rgc_thread handler;
    rgc_attach(rig.heap, &handler);
    size_t size = rgc_slot_size((size_t)rgc_size_of(type_of(NODE), 0));
    rgc_cursor *cursor = rgc_cursor_for(&rig.thread, size / RGC_GRANULE, RGC_REFERENCES);
    make_node(0);
    rgc_object *object = rig.roots[0] = (void *)cursor->next;
    rig.root_flags[0] = CONSERVATIVE;
    for (int round = 0; round < 4; round++) {
        object->type = round < 2 ? object->type : type_of(NODE);
        for (int count = 0; count < 3000; count++) {
            require(rgc_new(&handler, type_of(NODE)) != object);
        }
        rgc_collect(&handler, round % 2 ? RGC_FULL : RGC_MINOR);
    }
    cursor->next += size;
    ((node *)object)->value = 7;
    collect(RGC_FULL);
    ck_assert(exists(object) && object->type == type_of(NODE) && ((node *)object)->value == 7);
    ck_assert(!COLLECTS || statistics().used_bytes == size);
    rgc_detach(&handler);
}
END_TEST

START_TEST(registered_ranges_are_roots_until_removed)
{
    start_poisoning();
    void *statics[3] = {make_node(1), NULL, make_node(2)};
    void *words[2] = {(char *)make_node(3) + 9, &rig};
    rgc_range exact = {.start = statics, .size = sizeof statics};
    rgc_range guessed = {.start = words, .size = sizeof words, .flags = CONSERVATIVE};
    rgc_add_roots(rig.heap, &exact);
    rgc_add_roots(rig.heap, &guessed);
    ck_assert_uint_eq(collect(RGC_FULL), 0);
    statics[1] = make_node(4); // with no barrier
    ck_assert_uint_eq(collect(RGC_MINOR), 0);
    rgc_remove_roots(rig.heap, &exact);
    ck_assert_uint_eq(collect(RGC_FULL), COLLECTS ? 3 : 0);
    rgc_remove_roots(rig.heap, &guessed);
    ck_assert_uint_eq(collect(RGC_FULL), COLLECTS);
}
END_TEST

// Two nodes, the first of which refers to the second.
static node *freeze_nodes(rgc_range *segment)
{
    static uint64_t memory[32];
    memset(memory, 0, sizeof memory);
    size_t slot_size = rgc_slot_size((size_t)rgc_size_of(type_of(NODE), 0));
    node *first = (node *)&memory[1];
    first->left = (node *)((char *)first + slot_size);
    ((rgc_object *)first)->type = ((rgc_object *)first->left)->type = type_of(NODE);
    *segment = (rgc_range){.start = first, .size = sizeof memory - sizeof *memory};
    return first;
}

START_TEST(frozen_objects_never_die)
{
    start_poisoning();
    rgc_range segment;
    node *frozen = freeze_nodes(&segment);
    ck_assert(rgc_add_frozen(rig.heap, &segment));
    node *holder = rig.roots[0] = make_node(1);
    store(&holder->left, frozen);
    rig.roots[1] = frozen;
    rgc_handle *weak = make_handle(RGC_HANDLE_SHORT_WEAK, frozen->left, NULL);
    rgc_handle *to_frozen = make_handle(RGC_HANDLE_DEPENDENT, holder, frozen->left);
    make_handle(RGC_HANDLE_DEPENDENT, frozen, make_node(2));
    ck_assert_uint_eq(collect(RGC_MINOR) + collect(RGC_FULL), 0);
    ck_assert_ptr_eq(rgc_handle_get(weak), frozen->left);
    ck_assert_ptr_eq(rgc_handle_get_secondary(to_frozen), frozen->left);
    ck_assert(rgc_is_frozen(rig.heap, frozen->left) && !rgc_is_frozen(rig.heap, holder));
    rgc_remove_frozen(rig.heap, &segment);
    ck_assert(!rgc_is_frozen(rig.heap, frozen));
}
END_TEST

START_TEST(a_frozen_object_must_not_refer_to_the_heap)
{
    start((rgc_config){0});
    rgc_range segment;
    node *last = freeze_nodes(&segment)->left;
    last->right = make_node(1);
    ck_assert(!rgc_add_frozen(rig.heap, &segment));
    last->right = NULL;
    ck_assert(rgc_add_frozen(rig.heap, &segment));
    last->right = make_node(2);
    rgc_fault fault = rgc_verify(&rig.thread);
    ck_assert_str_eq(fault.message, "a frozen object refers to the heap");
    ck_assert_ptr_eq(fault.place, &last->right);
}
END_TEST

// In the test host, memory from malloc lies between the heap's pages.
START_TEST(memory_outside_the_heap_is_never_written)
{
    start((rgc_config){.chunk_size = RGC_BLOCK_SIZE, .poison = true});
    void **native[ROOT_COUNT];
    void *first_words[ROOT_COUNT];
    for (size_t index = 0; index < ROOT_COUNT; index++) {
        native[index] = rgc_host_acquire_pages(&rig, RGC_PAGE_SIZE, RGC_PAGE_SIZE);
        first_words[index] = native[index][0] = make(BYTES, 20000);
        rig.roots[index] = &native[index][index % 2];
        rig.root_flags[index] = index % 4 < 2 ? 0 : CONSERVATIVE;
    }
    collect(RGC_MINOR);
    collect(RGC_THOROUGH);
    for (size_t index = 0; index < ROOT_COUNT; index++) {
        ck_assert_ptr_eq(native[index][0], first_words[index]);
        for (size_t word = 1; word < RGC_PAGE_SIZE / sizeof(void *); word++) {
            require(native[index][word] == NULL);
        }
        rgc_host_release_pages(&rig, native[index], RGC_PAGE_SIZE);
    }
}
END_TEST

START_TEST(a_minor_collection_finds_a_store_anywhere_in_a_large_array)
{
    start((rgc_config){.poison = true});
    shape of = _i == 0 ? REFERENCES : RECORDS;
    uint32_t length = 70001;
    void *array = rig.roots[0] = make(of, length);
    collect(RGC_FULL);
    size_t count = reference_count(of, length);
    for (size_t round = 0; round < 8; round++) {
        uint64_t stored = 0;
        for (size_t index = round; index < count; index += 997, stored++) {
            store(reference_at(array, of, round % 2 ? index : count - 1 - index), make_node(index));
            make_node(0);
        }
        ck_assert_uint_ge(collect(RGC_MINOR), COLLECTS ? stored : 0);
    }
}
END_TEST

START_TEST(a_minor_collection_leaves_old_garbage)
{
    start_calmly((rgc_config){.poison = true, .verify = true});
    void *old = rig.roots[0] = make_node(1);
    ck_assert(!rgc_is_old(rig.heap, old));
    collect(RGC_MINOR);
    ck_assert(rgc_is_old(rig.heap, old) == RGC_GENERATIONS);
    rig.roots[0] = NULL;
    ck_assert_uint_eq(collect(RGC_MINOR), !RGC_GENERATIONS);
    ck_assert_uint_eq(collect(RGC_FULL), RGC_GENERATIONS);
}
END_TEST

START_TEST(without_a_card_table_every_collection_is_full)
{
    rig.heap = rgc_create(&(rgc_config){.host = &rig});
    rgc_attach(rig.heap, &rig.thread);
    node *old = rig.roots[0] = make_node(1);
    collect(RGC_MINOR);
    old->left = make_node(2);
    ck_assert_uint_eq(collect(RGC_MINOR), 0);
    ck_assert_uint_eq(statistics().full_collections, 2);
}
END_TEST

void add_root_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "roots");
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_add_loop_test(tests, a_byref_holds_its_array_and_neither_neighbour, 0, ARRAY_LENGTHS);
    tcase_add_test(tests, an_address_in_an_integer_holds_nothing);
    tcase_add_test(tests, conservative_roots_may_hold_any_bits);
    tcase_add_test(tests, registered_ranges_are_roots_until_removed);
    tcase_add_test(tests, frozen_objects_never_die);
    tcase_add_test(tests, a_frozen_object_must_not_refer_to_the_heap);
    tcase_add_test(tests, memory_outside_the_heap_is_never_written);
    tcase_add_loop_test(tests, a_minor_collection_finds_a_store_anywhere_in_a_large_array, 0, 2);
    if (RGC_THREADS) {
        tcase_add_test(tests, an_object_being_set_up_outlives_a_handlers_collection);
    }
    if (COLLECTS) {
        tcase_add_test(tests, a_conservative_root_does_not_revive_a_dead_object);
        tcase_add_test(tests, a_minor_collection_leaves_old_garbage);
        tcase_add_test(tests, without_a_card_table_every_collection_is_full);
    }
}
