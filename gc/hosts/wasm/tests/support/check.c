// Tests are numbered as the suite adds them, and the chosen one runs there and then.
#include <testing.h>

#include <stdarg.h>
#include <stdlib.h>

#define IMPORT(name) __attribute__((import_module("runner"), import_name(#name)))

IMPORT(begin) void runner_begin(const char *name, int iteration, bool expects_trap);
// Each argument has the size of its conversion, and is aligned to that.
IMPORT(fail)
__attribute__((noreturn)) void runner_fail(const char *file, int line, const char *format,
                                           va_list arguments);

struct TCase {
    void (*set_up)(void);
    void (*tear_down)(void);
};

static int chosen;
static int added;

Suite *suite_create(const char *name)
{
    (void)name;
    return NULL;
}

TCase *test_case(Suite *suite, const char *name)
{
    static TCase current;
    (void)suite, (void)name;
    current = (TCase){0};
    return &current;
}

void tcase_add_checked_fixture(TCase *tests, void (*set_up)(void), void (*tear_down)(void))
{
    *tests = (TCase){set_up, tear_down};
}

void tcase_add_loop_test_raise_signal(TCase *tests, const TTest *test, int signal, int first,
                                      int end)
{
    for (int iteration = first; iteration < end; iteration++) {
        if (added++ != chosen) {
            continue;
        }
        runner_begin(test->name, iteration, signal != 0);
        if (tests->set_up != NULL) {
            tests->set_up();
        }
        test->run(iteration);
        if (tests->tear_down != NULL) {
            tests->tear_down();
        }
    }
}

void check_fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    runner_fail(file, line, format, arguments);
}

void abort(void)
{
    ck_abort_msg("abort");
}

// Runs the test of this number, if there is one. Returns how many there are.
__attribute__((export_name("run_test"))) int run_test(int number);

int run_test(int number)
{
    chosen = number;
    test_suite();
    return added;
}
