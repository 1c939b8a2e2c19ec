// The wasm host beside a real malloc: wasi-libc's.
#include "../../../tests/types.h"

#include <rigel/gc_wasm.h>
#include <testing.h>

#include <stdlib.h>

enum {
    COUNT = 200,
    SIZE = 50000,
};

// Either may be the first to ask for memory.
START_TEST(neither_touches_the_others_memory)
{
    if (_i == 0) {
        void *volatile early = malloc(SIZE);
        ck_assert_ptr_nonnull(early);
    }
    rgc_wasm_create(&(rgc_config){.stress = 7, .verify = true}, NULL);
    void **objects = stackwalk_enter_roots(&rgc_wasm_shadow, COUNT);
    uint8_t *buffers[COUNT];
    for (size_t index = 0; index < COUNT; index++) {
        rgc_wasm_new_array(type_of(BYTES), SIZE);
        objects[index] = rgc_wasm_new_array(type_of(BYTES), SIZE);
        memset(elements(objects[index]), (int)index, SIZE);
        buffers[index] = memset(malloc(SIZE), (int)index, SIZE);
    }
    for (size_t index = 0; index < COUNT; index++) {
        ck_assert_uint_eq(buffers[index][0], index);
        ck_assert(memcmp(buffers[index], elements(objects[index]), SIZE) == 0);
        free(buffers[index]);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("malloc");
    tcase_add_loop_test(test_case(suite, "malloc"), neither_touches_the_others_memory, 0, 2);
    return suite;
}
