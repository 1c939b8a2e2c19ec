// The parts of the suite that every heap and object model runs.
#ifndef RIGEL_GC_TEST_SUITES_H
#define RIGEL_GC_TEST_SUITES_H

#include <testing.h>

void add_mutator_tests(Suite *suite);
void add_root_tests(Suite *suite);
void add_lifetime_tests(Suite *suite);
void add_memory_tests(Suite *suite);
void add_room_tests(Suite *suite);
void add_interface_tests(Suite *suite);
void add_description_tests(Suite *suite);
void add_budget_tests(Suite *suite);
void add_compaction_tests(Suite *suite);
void add_inspection_tests(Suite *suite);

#endif
