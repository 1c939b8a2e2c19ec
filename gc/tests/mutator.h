// A random mutator, run on the heap and on the model side by side. All its choices come from
// seeded_below, which the fuzzer replaces.
#ifndef RIGEL_GC_TEST_MUTATOR_H
#define RIGEL_GC_TEST_MUTATOR_H

#include "model.h"

// Starts a heap, which the caller finishes. No array of references is longer than `longest`.
// Returns how many times it saw an object move.
uint64_t mutate(rgc_config config, uint64_t stream, size_t steps, uint32_t longest);

#endif
