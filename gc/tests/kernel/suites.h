#ifndef RIGEL_GC_TESTS_KERNEL_SUITES_H
#define RIGEL_GC_TESTS_KERNEL_SUITES_H

#include <testing.h>

// Check runs each test in a process of its own, so each can start the host.
TCase *machine_case(Suite *suite, const char *name);

void add_starting_tests(Suite *suite);
void add_stopping_tests(Suite *suite);
void add_exhaustion_tests(Suite *suite);
void add_finalizer_tests(Suite *suite);
void add_system_gc_tests(Suite *suite);

#endif
