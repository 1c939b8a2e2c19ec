#include "suites.h"

Suite *test_suite(void)
{
    Suite *suite = suite_create("collector");
    add_mutator_tests(suite);
    add_root_tests(suite);
    add_lifetime_tests(suite);
    add_memory_tests(suite);
    add_room_tests(suite);
    add_interface_tests(suite);
    add_description_tests(suite);
    add_budget_tests(suite);
    add_compaction_tests(suite);
    add_inspection_tests(suite);
    return suite;
}
