// Statistics, events and the aids to debugging.
#include "suites.h"
#include "test_host.h"

#include <string.h>

static size_t node_slot_size(void)
{
    return rgc_slot_size((size_t)rgc_size_of(type_of(NODE), 0));
}

START_TEST(statistics_are_exact)
{
    start_calmly((rgc_config){0});
    size_t slot = node_slot_size();
    for (size_t index = 0; index < 1000; index++) {
        rig.roots[index % 10] = make_node(index);
    }
    ck_assert_uint_eq(statistics().allocated_bytes, 1000 * slot);
    ck_assert_uint_eq(rgc_thread_allocated_bytes(&rig.thread), 1000 * slot);
    collect(RGC_FULL);
    if (!COLLECTS) {
        ck_assert(statistics().collections == 0 && statistics().used_bytes == 1000 * slot);
        return;
    }
    rgc_collection last = statistics().last;
    ck_assert(last.number == 1 && last.kind == RGC_FULL && last.reason == RGC_REASON_REQUEST);
    ck_assert(last.freed_objects == 990 && last.freed_bytes == 990 * slot);
    ck_assert(last.promoted_bytes == 10 * slot && last.used_bytes == 10 * slot);
    ck_assert(last.heap_bytes_before >= 1000 * slot && last.heap_bytes <= last.committed_bytes);
    ck_assert_uint_eq(last.heap_bytes, last.used_bytes + last.fragmented_bytes);
    ck_assert_uint_eq(last.committed_bytes, rig.held_bytes);

    rig.roots[10] = make_node(0);
    collect(RGC_MINOR);
    rgc_statistics totals = statistics();
    ck_assert_uint_eq(totals.last.promoted_bytes, (RGC_GENERATIONS ? 1 : 11) * slot);
    ck_assert_uint_eq(totals.promoted_bytes, totals.last.promoted_bytes + 10 * slot);
    ck_assert(totals.collections == 2 && totals.full_collections == 2 - RGC_GENERATIONS);
    ck_assert(totals.total_pause_nanoseconds == 2000 && totals.longest_pause_nanoseconds == 1000);
}
END_TEST

static char events[16];

static void record_event(const rgc_event *event)
{
    events[strlen(events)] = "smeo"[event->kind];
    bool is_inside = event->kind == RGC_EVENT_START || event->kind == RGC_EVENT_MARKED;
    require(rig.stopped == (RGC_THREADS && is_inside));
    require(event->kind != RGC_EVENT_OUT_OF_MEMORY || event->requested_bytes > MIB);
    require(event->kind != RGC_EVENT_END || event->collection->pause_nanoseconds > 0);
}

START_TEST(events_come_in_order)
{
    memset(events, 0, sizeof events);
    start_calmly((rgc_config){.limit = MIB});
    rig.on_event = record_event;
    rgc_set_budget(rig.heap, UINT64_MAX);
    ck_assert_ptr_null(rgc_new_array(&rig.thread, type_of(BYTES), MIB, 0));
    ck_assert_str_eq(events, RGC_GENERATIONS ? "smesmesmeo" : COLLECTS ? "smesmeo" : "o");
}
END_TEST

START_TEST(stress_collects_before_every_nth_allocation)
{
    start((rgc_config){.stress = 3});
    for (uint32_t index = 0; index < 300; index++) {
        make(index % 2 ? NODE : BYTES, index % 2 ? 0 : index * 100);
    }
    ck_assert_uint_eq(statistics().collections, 100);
    ck_assert_uint_gt(statistics().full_collections, 10);
    ck_assert(!RGC_GENERATIONS || statistics().full_collections < 50);
}
END_TEST

START_TEST(freed_objects_are_poisoned)
{
    start((rgc_config){.poison = true});
    rig.roots[0] = make_node(1);
    const node *dead = make_node(2);
    rig.roots[1] = make_node(3);
    collect(RGC_MINOR);
    ck_assert_uint_eq((uint8_t)(uintptr_t)dead->right, RGC_POISON);
}
END_TEST

static void expect_fault(const char *message, const void *object, const void *place)
{
    rgc_fault fault = rgc_verify(&rig.thread);
    ck_assert_pstr_eq(fault.message, message);
    ck_assert(fault.object == object && fault.place == place);
}

START_TEST(the_verifier_finds_damage)
{
    start((rgc_config){0});
    node *holder = rig.roots[0] = make_node(1);
    rgc_object *array = rig.roots[1] = make(BYTES, 8);
    store(&holder->right, (char *)array + 8);
    expect_fault("a reference leads to no object", holder, &holder->right);
    store(&holder->right, &rig);
    expect_fault("a reference leads to no object", holder, &holder->right);
    store(&holder->right, NULL);

    rgc_handle *handle = make_handle(RGC_HANDLE_STRONG, &holder->left, NULL);
    expect_fault("a reference leads to no object", handle, handle);
    rgc_handle_free(rig.heap, handle);

    array->length = 100 * MIB;
    expect_fault("an object is larger than its slot", array, NULL);
    array->length = 8;
    memset(array, RGC_POISON, sizeof(rgc_type));
    expect_fault("an object has no type", array, NULL);
    array->type = type_of(BYTES);
    expect_fault(NULL, NULL, NULL);
}
END_TEST

START_TEST(the_verifier_finds_a_missing_barrier)
{
    start((rgc_config){0});
    node *old = rig.roots[0] = make_node(1);
    collect(RGC_FULL);
    old->left = make_node(2);
    expect_fault("a young object was stored without the write barrier", old, &old->left);
}
END_TEST

static void add_place(void *context, void **place)
{
    *(uintptr_t *)context += (uintptr_t)place;
}

START_TEST(references_can_be_walked)
{
    start((rgc_config){0});
    for (shape of = LEAF; of < SHAPE_COUNT; of++) {
        uint32_t length = is_array(of) ? 5 : 0;
        void *object = make(of, length);
        uintptr_t sum = 0;
        rgc_walk_references(rig.heap, object, add_place, &sum);
        for (size_t index = 0; index < reference_count(of, length); index++) {
            sum -= (uintptr_t)reference_at(object, of, index);
        }
        ck_assert_uint_eq(sum, 0);
    }
}
END_TEST

void add_inspection_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "inspection");
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_add_test(tests, statistics_are_exact);
    tcase_add_test(tests, events_come_in_order);
    tcase_add_test(tests, the_verifier_finds_damage);
    tcase_add_test(tests, references_can_be_walked);
    if (COLLECTS) {
        tcase_add_test(tests, stress_collects_before_every_nth_allocation);
        tcase_add_test(tests, freed_objects_are_poisoned);
    }
    if (RGC_GENERATIONS) {
        tcase_add_test(tests, the_verifier_finds_a_missing_barrier);
    }
}
