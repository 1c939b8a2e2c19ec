#include "suites.h"

#include "mock_machine.h"

TCase *machine_case(Suite *suite, const char *name)
{
    TCase *tests = test_case(suite, name);
    tcase_add_checked_fixture(tests, set_up_machine, NULL);
    return tests;
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("kernel host");
    add_starting_tests(suite);
    add_stopping_tests(suite);
    add_exhaustion_tests(suite);
    add_finalizer_tests(suite);
    add_system_gc_tests(suite);
    return suite;
}
