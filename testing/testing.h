// What every Check program shares: main(), seeded randomness and the choice of a full run.
#ifndef RIGEL_TESTING_H
#define RIGEL_TESTING_H

#include "seeded.h"

#include <check.h>

// Each test program defines this; main() runs it.
Suite *test_suite(void);

// Adds a test case, with a time limit that suits a loaded or emulated machine.
TCase *test_case(Suite *suite, const char *name);

#endif
