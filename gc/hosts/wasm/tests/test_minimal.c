// The smallest builds, which have no stress mode, statistics or handles.
#include "../../../tests/types.h"
#include "linear_memory.h"

#include <rigel/gc_wasm.h>

enum {
    KEPT = 5000,
    LIMIT = 4 << 20,
};

// The table is wider than the marker's built-in stack.
START_TEST(survivors_stay_whole_among_garbage)
{
    size_t limit = RGC_HEAP == RGC_HEAP_BUMP ? 0 : LIMIT;
    ck_assert_ptr_nonnull(rgc_wasm_create(&(rgc_config){.limit = limit}, NULL));
    void **roots = stackwalk_enter_roots(&rgc_wasm_shadow, 2);
    node **table = roots[0] = elements(rgc_wasm_new_array(type_of(REFERENCES), KEPT));
    seeded random = seeded_start(0);
    for (size_t round = 0; round < (size_t)100 * KEPT; round++) {
        uint32_t length = 1 + (uint32_t)seeded_below(&random, 60);
        roots[1] = rgc_wasm_new_array(type_of(BYTES), length);
        node *item = rgc_wasm_new(type_of(NODE));
        ck_assert(roots[1] != NULL && item != NULL && item->left == NULL);
        memset(elements(roots[1]), (int)length, length);
        item->value = length;
        item->left = roots[1];
        node **place = &table[seeded_below(&random, KEPT)];
        const node *old = *place;
        ck_assert(old == NULL || ((uint8_t *)elements(old->left))[old->value - 1] == old->value);
        rgc_wasm_store(place, item);
    }
    // Verifying a large bump heap is slow.
    ck_assert(RGC_HEAP == RGC_HEAP_BUMP || rgc_verify(&rgc_wasm_thread).message == NULL);
}
END_TEST

START_TEST(a_limit_is_kept)
{
    rgc_heap *heap = rgc_wasm_create(&(rgc_config){.limit = LIMIT}, NULL);
    ck_assert(heap != NULL && rgc_wasm_new_array(type_of(BYTES), LIMIT) == NULL);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("minimal");
    TCase *tests = test_case(suite, "minimal");
    tcase_add_test(tests, survivors_stay_whole_among_garbage);
    tcase_add_test(tests, a_limit_is_kept);
    add_linear_memory_tests(suite);
    return suite;
}
