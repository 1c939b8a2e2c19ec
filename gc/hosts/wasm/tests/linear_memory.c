// The wasm host's pages: sharing linear memory, running out of it, and addresses past 2 and 4 GiB.
// Memory that is never written costs nothing, so these tests can fill the address space.
#include "linear_memory.h"

#include "../../../tests/types.h"

#include <rigel/gc_wasm.h>

#define COLLECTS (RGC_HEAP != RGC_HEAP_BUMP)

enum {
    WASM_PAGE = 65536,
    MIB = 1 << 20,
};

static const uint64_t gib = 1 << 30;

static size_t memory_pages(void)
{
    return __builtin_wasm_memory_size(0);
}

// As another allocator would. Returns null if the engine refuses.
static uint8_t *grow(size_t pages)
{
    size_t first = __builtin_wasm_memory_grow(0, pages);
    return first == SIZE_MAX ? NULL : (uint8_t *)(first * WASM_PAGE);
}

static bool is_filled_with(const uint8_t *bytes, size_t size, uint8_t filling)
{
    return bytes[0] == filling && memcmp(bytes, bytes + 1, size - 1) == 0;
}

START_TEST(pages_are_zeroed_aligned_and_nobody_elses)
{
    static struct {
        uint8_t *pages;
        size_t size;
    } held[200];
    uint8_t *foreign[100] = {0};
    seeded random = seeded_start(0);
    for (size_t step = 0; step < 5000; step++) {
        size_t index = (size_t)seeded_below(&random, sizeof held / sizeof *held);
        uint8_t filling = (uint8_t)(index + 1);
        if (step % 50 == 0) {
            foreign[step / 50] = memset(grow(1), UINT8_MAX, WASM_PAGE);
        }
        if (held[index].pages != NULL) {
            ck_assert(is_filled_with(held[index].pages, held[index].size, filling));
            rgc_wasm_release_pages(held[index].pages, held[index].size);
        }
        size_t alignment = seeded_below(&random, 2) ? RGC_PAGE_SIZE : RGC_BLOCK_SIZE;
        size_t size = held[index].size = alignment * (1 + (size_t)seeded_below(&random, 6));
        uint8_t *pages = held[index].pages = rgc_wasm_acquire_pages(size, alignment);
        ck_assert((uintptr_t)pages % alignment == 0 && is_filled_with(pages, size, 0));
        memset(pages, filling, size);
    }
    for (size_t index = 0; index < sizeof foreign / sizeof *foreign; index++) {
        ck_assert(is_filled_with(foreign[index], WASM_PAGE, UINT8_MAX));
    }
    ck_assert_uint_lt(memory_pages(), 40 * MIB / WASM_PAGE);
}
END_TEST

START_TEST(a_growing_buffer_reuses_and_extends_what_it_had)
{
    size_t before = memory_pages();
    for (size_t size = RGC_PAGE_SIZE; size <= MIB; size += RGC_PAGE_SIZE) {
        rgc_wasm_release_pages(rgc_wasm_acquire_pages(size, RGC_PAGE_SIZE), size);
    }
    ck_assert_uint_eq(memory_pages() - before, MIB / WASM_PAGE);
}
END_TEST

// Makes a list in `*root` until it has `count` nodes or memory runs out. Returns its length.
static size_t build_list(void **root, size_t count)
{
    size_t length = 0;
    for (node *head; length < count && (head = rgc_wasm_new(type_of(NODE))) != NULL; length++) {
        head->value = length;
        head->left = *root;
        *root = head;
    }
    return length;
}

static void check_list(const node *head, size_t length)
{
    for (; head != NULL; head = head->left) {
        ck_assert_uint_eq(head->value, --length);
    }
    ck_assert_uint_eq(length, 0);
    ck_assert_ptr_null(rgc_verify(&rgc_wasm_thread).message);
}

// The heap gets the last 2 MiB that the engine allows: on wasm32, the end of the address space.
START_TEST(a_refused_grow_is_an_ordinary_lack_of_memory)
{
    const size_t most_pages = sizeof(void *) == 4 ? 4 * gib / WASM_PAGE : 12 * gib / WASM_PAGE;
    ck_assert_ptr_nonnull(grow(most_pages - memory_pages() - 2 * MIB / WASM_PAGE));
    rgc_wasm_create(&(rgc_config){.poison = true}, NULL);
    void **root = stackwalk_enter_roots(&rgc_wasm_shadow, 1);
    for (int round = 0; round < (COLLECTS ? 3 : 1); round++) {
        *root = NULL;
        size_t length = build_list(root, SIZE_MAX);
        ck_assert_uint_gt(length * rgc_slot_size(sizeof(node)), MIB * 3 / 2);
        ck_assert_ptr_null(stackwalk_enter_roots(&rgc_wasm_shadow, MIB / sizeof(void *)));
        check_list(*root, length);
    }
    ck_assert_uint_eq(memory_pages(), most_pages);
}
END_TEST

START_TEST(a_heap_cannot_start_in_full_memory)
{
    for (size_t pages = 12 * gib / WASM_PAGE; pages > 0;) {
        pages = grow(pages) != NULL ? pages : pages / 2;
    }
    ck_assert_ptr_null(rgc_wasm_create(&(rgc_config){0}, NULL));
}
END_TEST

START_TEST(a_huge_object_has_its_whole_size_or_is_refused)
{
    rgc_wasm_create(&(rgc_config){0}, NULL);
    void *array = rgc_wasm_new_array(type_of(BYTES), (uint32_t)(3 * gib));
    if (sizeof(void *) == 4) {
        ck_assert_ptr_null(array);
        ck_assert_ptr_null(rgc_wasm_new_array(type_of(REFERENCES), (uint32_t)gib + 1));
    } else {
        ck_assert_ptr_eq(rgc_find_object(&rgc_wasm_thread, (char *)array + 3 * gib), array);
    }
}
END_TEST

// The second array is itself larger than 4 GiB, and only a pointer to its end holds it.
START_TEST(objects_lie_above_4_gib_and_beside_their_aliases_below)
{
    rgc_wasm_create(&(rgc_config){.poison = true, .verify = true}, NULL);
    void **roots = stackwalk_enter_roots(&rgc_wasm_shadow, 4);
    build_list(&roots[0], 1000);
    roots[1] = rgc_wasm_new_array(type_of(BYTES), UINT32_MAX - MIB);
    char *array = rgc_wasm_new_array(type_of(BYTES), UINT32_MAX);
    ck_assert(roots[1] != NULL && array != NULL);
    char *end = roots[2] = (char *)elements(array) + UINT32_MAX;
    end[-1] = 1;
    for (int round = 0; round < 6; round++) {
        roots[3] = NULL;
        build_list(&roots[3], 50000);
        ck_assert_uint_gt((uintptr_t)roots[3], round == 0 ? 8 * gib : 0);
        rgc_wasm_store(&((node *)roots[0])->right, roots[3]);
        roots[3] = NULL;
        rgc_wasm_collect(round % 3 ? RGC_MINOR : RGC_FULL);
        check_list(((node *)roots[0])->right, 50000);
    }
    check_list(roots[0], 1000);
    ck_assert(rgc_find_object(&rgc_wasm_thread, end) == array && end[-1] == 1);
}
END_TEST

void add_linear_memory_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "linear memory");
    tcase_add_test(tests, pages_are_zeroed_aligned_and_nobody_elses);
    tcase_add_test(tests, a_growing_buffer_reuses_and_extends_what_it_had);
    tcase_add_test(tests, a_refused_grow_is_an_ordinary_lack_of_memory);
    tcase_add_test(tests, a_heap_cannot_start_in_full_memory);
    tcase_add_test(tests, a_huge_object_has_its_whole_size_or_is_refused);
    if (sizeof(void *) == 8 && COLLECTS) {
        tcase_add_test(tests, objects_lie_above_4_gib_and_beside_their_aliases_below);
    }
}
