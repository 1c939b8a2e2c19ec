// The part of Check that the suites use, for a module with no C library. run_tests.mjs gives each
// test an instance of its own, as Check gives it a process.
#ifndef RIGEL_WASM_CHECK_H
#define RIGEL_WASM_CHECK_H

#include <stdint.h>
#include <string.h>

typedef struct Suite Suite;
typedef struct TCase TCase;

typedef struct TTest {
    const char *name;
    void (*run)(int _i); // NOLINT(bugprone-reserved-identifier): Check's name
} TTest;

#define START_TEST(name)                                \
    static void name##_body(int);                       \
    static const TTest name[] = {{#name, name##_body}}; \
    static void name##_body(__attribute__((unused)) int _i)
#define END_TEST

Suite *suite_create(const char *name);
void tcase_add_checked_fixture(TCase *tests, void (*set_up)(void), void (*tear_down)(void));

// Any signal stands for a trap.
void tcase_add_loop_test_raise_signal(TCase *tests, const TTest *test, int signal, int first,
                                      int end);
#define tcase_add_loop_test(tests, test, first, end) \
    tcase_add_loop_test_raise_signal(tests, test, 0, first, end)
#define tcase_add_test(tests, test) tcase_add_loop_test(tests, test, 0, 1)

// `format` may hold %s, %p and %ju.
__attribute__((noreturn, format(printf, 3, 4))) void check_fail(const char *file, int line,
                                                                const char *format, ...);
#define ck_abort_msg(...) check_fail(__FILE__, __LINE__, __VA_ARGS__)
#define ck_assert(condition) ((condition) ? (void)0 : ck_abort_msg("%s", #condition))

#define CHECK_COMPARE(type, first, relation, second)                                               \
    do {                                                                                           \
        uintmax_t left_side = (type)(first);                                                       \
        uintmax_t right_side = (type)(second);                                                     \
        if (!(left_side relation right_side)) {                                                    \
            ck_abort_msg("%s: %ju, %ju", #first " " #relation " " #second, left_side, right_side); \
        }                                                                                          \
    } while (0)

#define ck_assert_uint_eq(first, second) CHECK_COMPARE(uintmax_t, first, ==, second)
#define ck_assert_uint_lt(first, second) CHECK_COMPARE(uintmax_t, first, <, second)
#define ck_assert_uint_le(first, second) CHECK_COMPARE(uintmax_t, first, <=, second)
#define ck_assert_uint_gt(first, second) CHECK_COMPARE(uintmax_t, first, >, second)
#define ck_assert_uint_ge(first, second) CHECK_COMPARE(uintmax_t, first, >=, second)
#define ck_assert_ptr_eq(first, second) CHECK_COMPARE(uintptr_t, first, ==, second)
#define ck_assert_ptr_ne(first, second) CHECK_COMPARE(uintptr_t, first, !=, second)
#define ck_assert_ptr_null(pointer) ck_assert_ptr_eq(pointer, NULL)
#define ck_assert_ptr_nonnull(pointer) ck_assert_ptr_ne(pointer, NULL)
#define ck_assert_str_eq(first, second) ck_assert(strcmp(first, second) == 0)
#define ck_assert_pstr_eq(first, second) \
    ck_assert(strcmp((first) ?: "(null)", (second) ?: "(null)") == 0)

#endif
