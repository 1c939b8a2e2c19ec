// Repeatable randomness, and the size of a run. Needs no Check, so benchmarks use it too.
#ifndef RIGEL_SEEDED_H
#define RIGEL_SEEDED_H

#include <stdbool.h>
#include <stdint.h>

typedef struct seeded {
    uint64_t state;
} seeded;

// A generator seeded from RIGEL_SEED, or from a fixed default. Different streams are unrelated.
seeded seeded_start(uint64_t stream);

uint64_t seeded_next(seeded *random);

// A number from 0 to limit - 1.
uint64_t seeded_below(seeded *random, uint64_t limit);

// Whether RIGEL_FULL=1 asks for the long proofs in full, not a sample.
bool full_run(void);

#endif
