// The wasm host, through its public header. Unless a test says otherwise, it collects and verifies
// before every allocation.
#include "../../../tests/types.h"
#include "linear_memory.h"

#include <rigel/gc_wasm.h>

#define COLLECTS (RGC_HEAP != RGC_HEAP_BUMP)

// JavaScript calls back, throws through the frames in between, and catches.
__attribute__((import_module("runner"), import_name("throws"))) bool throws(void (*body)(void));
__attribute__((import_module("runner"), import_name("throw"), noreturn)) void throw(void);
__attribute__((export_name("call_back"))) void call_back(void (*body)(void));

void call_back(void (*body)(void))
{
    body();
}

static stackwalk_shadow *const shadow = &rgc_wasm_shadow;
static const rgc_config stressed = {.stress = 1, .verify = true};
static void (*on_finalize)(node *object);
static size_t finalized;

static void finalize(void *object)
{
    finalized++;
    if (on_finalize != NULL) {
        on_finalize(object);
    }
}

static void start(rgc_config config)
{
    ck_assert_ptr_nonnull(rgc_wasm_create(&config, finalize));
}

static node *make(shape of, uint64_t value)
{
    node *object = rgc_wasm_allocate(type_of(of), 0, sizeof(node),
                                     RGC_REFERENCES | (of == NODE ? 0 : RGC_FINALIZABLE));
    ck_assert_ptr_nonnull(object);
    object->value = value;
    return object;
}

static void count_object(void *count, void *object, size_t slot_size)
{
    (void)object, (void)slot_size;
    ++*(size_t *)count;
}

static size_t survivors(void)
{
    size_t count = 0;
    rgc_wasm_collect(RGC_FULL);
    rgc_walk(&rgc_wasm_thread, count_object, &count);
    return count;
}

// --- Roots

static node *build_tree(int depth) // NOLINT(misc-no-recursion)
{
    if (depth == 0) {
        return make(NODE, 1);
    }
    void **children = stackwalk_enter_roots(shadow, 2);
    children[0] = build_tree(depth - 1);
    children[1] = build_tree(depth - 1);
    node *parent = make(NODE, 1);
    parent->left = children[0];
    parent->right = children[1];
    stackwalk_leave_roots(shadow, children, 2);
    return parent;
}

static uint64_t sum_tree(const node *root) // NOLINT(misc-no-recursion)
{
    return root == NULL ? 0 : root->value + sum_tree(root->left) + sum_tree(root->right);
}

START_TEST(root_frames_hold_what_recursion_builds)
{
    start(stressed);
    ck_assert_uint_eq(sum_tree(build_tree(8)), 511);
    ck_assert_uint_eq(survivors(), COLLECTS ? 0 : 511);
}
END_TEST

START_TEST(roots_in_every_chunk_survive)
{
    const size_t depth = 50000;
    start((rgc_config){.stress = 5000, .verify = true});
    void **first = stackwalk_enter_roots(shadow, 1);
    *first = make(NODE, 0);
    stackwalk_shadow_mark mark = stackwalk_mark_shadow(shadow);
    for (size_t index = 1; index < depth; index++) {
        *stackwalk_enter_roots(shadow, 1) = make(NODE, index);
    }
    ck_assert_uint_eq(survivors(), depth);
    stackwalk_restore_shadow(shadow, &mark);
    ck_assert_uint_eq(survivors(), COLLECTS ? 1 : depth);
    stackwalk_leave_roots(shadow, first, 1);
}
END_TEST

START_TEST(a_root_may_point_into_an_array_or_past_its_end)
{
    start(stressed);
    void **frame = stackwalk_enter_roots(shadow, 2);
    frame[0] = (char *)elements(rgc_wasm_new_array(type_of(BYTES), 48)) + 48;
    rgc_wasm_new_array(type_of(BYTES), 48);
    frame[1] = (char *)elements(rgc_wasm_new_array(type_of(BYTES), 100000)) + 70000;
    ck_assert_uint_eq(survivors(), COLLECTS ? 2 : 3);
}
END_TEST

static void fill_through_address(record *records, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        records[index].first = make(NODE, index);
        records[index].integer = (uintptr_t)make(NODE, 0);
    }
}

// One record has a map of one word, and 30 need several.
START_TEST(a_value_frame_holds_what_a_callee_stored_in_its_mapped_words)
{
    size_t count = _i == 0 ? 1 : 30;
    uintptr_t map[8] = {0};
    for (size_t index = 0; index < count; index++) {
        size_t word = (index * sizeof(record) + offsetof(record, first)) / sizeof(void *);
        map[word / STACKWALK_MAP_BITS] |= (uintptr_t)1 << word % STACKWALK_MAP_BITS;
    }
    start(stressed);
    record *records = stackwalk_enter_mapped(shadow, count * sizeof *records, map);
    void **unmapped = stackwalk_enter_values(shadow, sizeof *unmapped);
    *unmapped = make(NODE, 0);
    fill_through_address(records, count);
    ck_assert_uint_eq(survivors(), COLLECTS ? count : 2 * count + 1);
    ck_assert_uint_eq(((node *)records[count - 1].first)->value, count - 1);
    stackwalk_leave_values(shadow, unmapped, sizeof *unmapped);
    stackwalk_leave_mapped(shadow, records, count * sizeof *records);
    ck_assert(!COLLECTS || survivors() == 0);
}
END_TEST

static void throw_from_frames(void)
{
    const uintptr_t map = 1;
    for (int depth = 0; depth < 10; depth++) {
        *stackwalk_enter_roots(shadow, 3000) = make(NODE, 0);
        *(void **)stackwalk_enter_mapped(shadow, sizeof(void *), &map) = make(NODE, 0);
    }
    throw();
}

START_TEST(objects_held_by_skipped_frames_die_after_the_catch)
{
    start(stressed);
    void **frame = stackwalk_enter_roots(shadow, 1);
    *frame = make(NODE, 1);
    stackwalk_shadow_mark mark = stackwalk_mark_shadow(shadow);
    for (int round = 0; round < 2; round++) {
        ck_assert(throws(throw_from_frames));
        ck_assert_uint_eq(survivors(), 21);
        stackwalk_restore_shadow(shadow, &mark);
        ck_assert_uint_eq(survivors(), 1);
    }
    stackwalk_leave_roots(shadow, frame, 1);
}
END_TEST

static rgc_handle *handle;

static void collect_in_callback(void)
{
    handle = rgc_handle_new(rgc_wasm_thread.heap, RGC_HANDLE_STRONG, make(NODE, 2), NULL);
    ck_assert_uint_eq(survivors(), 2);
}

START_TEST(a_callback_may_collect_and_keep_a_handle)
{
    start(stressed);
    void **frame = stackwalk_enter_roots(shadow, 1);
    *frame = make(NODE, 1);
    ck_assert(!throws(collect_in_callback));
    ck_assert_uint_eq(sum_tree(*frame) + sum_tree(rgc_handle_get(handle)), 3);
    rgc_handle_free(rgc_wasm_thread.heap, handle);
    ck_assert_uint_eq(survivors(), COLLECTS ? 1 : 2);
}
END_TEST

START_TEST(the_barrier_shows_a_young_object_to_a_minor_collection)
{
    start((rgc_config){.poison = true});
    node *old = *stackwalk_enter_roots(shadow, 1) = make(NODE, 1);
    rgc_wasm_collect(RGC_FULL);
    rgc_wasm_store(&old->left, make(NODE, 2));
    rgc_wasm_collect(RGC_MINOR);
    ck_assert_uint_eq(sum_tree(old), 3);
    ck_assert(rgc_is_old(rgc_wasm_thread.heap, old) == RGC_GENERATIONS);
}
END_TEST

START_TEST(an_allocation_that_may_not_wait_takes_only_what_the_thread_has)
{
    start((rgc_config){0});
    const uint32_t flags = RGC_REFERENCES | RGC_NO_WAIT;
    ck_assert_ptr_null(rgc_wasm_allocate_slowly(type_of(NODE), 0, sizeof(node), flags));
    make(NODE, 0);
    ck_assert_ptr_nonnull(rgc_wasm_allocate_slowly(type_of(NODE), 0, sizeof(node), flags));
}
END_TEST

START_TEST(there_is_one_heap_at_a_time)
{
    for (int round = 0; round < 3; round++) {
        start(stressed);
        ck_assert_ptr_null(rgc_wasm_create(&stressed, NULL));
        ck_assert_uint_eq(survivors(), 0);
        *stackwalk_enter_roots(shadow, 1) = build_tree(3);
        rgc_wasm_destroy();
    }
    rgc_wasm_destroy();
}
END_TEST

START_TEST(damage_traps)
{
    start(stressed);
    node *object = *stackwalk_enter_roots(shadow, 1) = make(NODE, 1);
    object->left = (node *)&object->right;
    rgc_wasm_collect(RGC_FULL);
}
END_TEST

// --- Finalizers

static void allocate_and_collect(node *object)
{
    static bool is_running;
    ck_assert(!is_running);
    is_running = true;
    rgc_wasm_store(&object->left, build_tree(2));
    if (object->value > 0) {
        make(FINALIZABLE, object->value - 1);
    }
    rgc_wasm_collect(RGC_FULL);
    ck_assert_uint_eq(sum_tree(object), object->value + 7);
    is_running = false;
}

START_TEST(finalizers_may_allocate_and_collect_and_never_nest)
{
    start(stressed);
    on_finalize = allocate_and_collect;
    void **frame = stackwalk_enter_roots(shadow, 10);
    for (size_t index = 0; index < 10; index++) {
        frame[index] = make(FINALIZABLE, 2);
    }
    stackwalk_leave_roots(shadow, frame, 10);
    rgc_wasm_collect(RGC_FULL);
    ck_assert_uint_eq(finalized, 30);
    ck_assert_uint_eq(survivors(), 0);
}
END_TEST

static void collect_and_make_young(node *object)
{
    (void)object;
    rgc_wasm_collect(RGC_FULL);
    handle = rgc_handle_new(rgc_wasm_thread.heap, RGC_HANDLE_STRONG, make(NODE, 5), NULL);
}

START_TEST(a_new_object_outlives_finalizers_and_needs_no_barrier)
{
    const uint32_t length = 5000;
    start((rgc_config){.poison = true, .verify = true});
    on_finalize = collect_and_make_young;
    make(FINALIZABLE, 0);
    rgc_set_budget(rgc_wasm_thread.heap, 0);
    void *array = rgc_wasm_new_array(type_of(REFERENCES), length);
    ck_assert_uint_eq(finalized, 1);
    for (size_t index = 0; index < length; index++) {
        *reference_at(array, REFERENCES, index) = rgc_handle_get(handle);
    }
    *stackwalk_enter_roots(shadow, 1) = array;
    rgc_handle_free(rgc_wasm_thread.heap, handle);
    rgc_wasm_collect(RGC_MINOR);
    ck_assert_uint_eq(sum_tree(*reference_at(array, REFERENCES, length - 1)), 5);
}
END_TEST

static void throw_from_finalizer(node *object)
{
    (void)object;
    throw();
}

static void collect_fully(void)
{
    rgc_wasm_collect(RGC_FULL);
}

START_TEST(finalizers_go_on_after_one_throws)
{
    start((rgc_config){.verify = true});
    on_finalize = throw_from_finalizer;
    make(FINALIZABLE, 0);
    make(FINALIZABLE, 0);
    stackwalk_shadow_mark mark = stackwalk_mark_shadow(shadow);
    while (throws(collect_fully)) {
        stackwalk_restore_shadow(shadow, &mark);
    }
    ck_assert_uint_eq(finalized, 2);
    ck_assert_uint_eq(survivors(), 0);
}
END_TEST

START_TEST(memory_that_waits_for_a_finalizer_serves_an_allocation)
{
    const uint32_t length = 3 << 20;
    start((rgc_config){.limit = (size_t)4 << 20});
    for (size_t round = 0; round < 5; round++) {
        void **frame = stackwalk_enter_roots(shadow, 1);
        *frame = rgc_wasm_new_array(type_of(BYTES), length);
        ck_assert(*frame != NULL && finalized == round);
        make(FINALIZABLE, 0)->left = *frame;
        stackwalk_leave_roots(shadow, frame, 1);
    }
}
END_TEST

START_TEST(without_a_finalizer_the_program_takes_the_queue)
{
    rgc_heap *heap = rgc_wasm_create(&stressed, NULL);
    const node *object = rgc_wasm_new(type_of(FINALIZABLE));
    ck_assert_uint_eq(survivors(), 1);
    ck_assert_ptr_eq(rgc_next_finalizable(heap), object);
}
END_TEST

Suite *test_suite(void)
{
    const int any_signal = 1;
    Suite *suite = suite_create("wasm");
    TCase *tests = test_case(suite, "host");
    tcase_add_test(tests, root_frames_hold_what_recursion_builds);
    tcase_add_test(tests, roots_in_every_chunk_survive);
    tcase_add_test(tests, a_root_may_point_into_an_array_or_past_its_end);
    tcase_add_loop_test(tests, a_value_frame_holds_what_a_callee_stored_in_its_mapped_words, 0, 2);
    tcase_add_test(tests, a_callback_may_collect_and_keep_a_handle);
    tcase_add_test(tests, the_barrier_shows_a_young_object_to_a_minor_collection);
    tcase_add_test(tests, an_allocation_that_may_not_wait_takes_only_what_the_thread_has);
    tcase_add_test(tests, there_is_one_heap_at_a_time);
    if (COLLECTS) {
        tcase_add_test(tests, objects_held_by_skipped_frames_die_after_the_catch);
        tcase_add_loop_test_raise_signal(tests, damage_traps, any_signal, 0, 1);
        tcase_add_test(tests, finalizers_may_allocate_and_collect_and_never_nest);
        tcase_add_test(tests, a_new_object_outlives_finalizers_and_needs_no_barrier);
        tcase_add_test(tests, finalizers_go_on_after_one_throws);
        tcase_add_test(tests, memory_that_waits_for_a_finalizer_serves_an_allocation);
        tcase_add_test(tests, without_a_finalizer_the_program_takes_the_queue);
    }
    add_linear_memory_tests(suite);
    return suite;
}
