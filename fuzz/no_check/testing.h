// Stands in for testing/testing.h, so that the collector's model runs outside Check.
#ifndef RIGEL_FUZZ_TESTING_H
#define RIGEL_FUZZ_TESTING_H

#include "../fuzz.h"

#include <seeded.h>

#define ck_abort_msg(...) FAIL(__VA_ARGS__)

#endif
