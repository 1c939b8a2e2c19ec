// Compares a decoder with a reference. Each function prints the first difference and returns false.
#ifndef RIGEL_COMPARE_H
#define RIGEL_COMPARE_H

#include "decoder.h"

typedef struct comparison {
    decoder *reference;
    decoder *tested;
    uint64_t bodies;
    uint64_t queries;
    uint64_t slots;
} comparison;

// Reads and compares the outlines of the current method.
bool compare_outlines(comparison *pair);

// The instruction at `offset` as interrupted and as faulted, and the return address after it.
bool compare_offset(comparison *pair, uint32_t offset, uint32_t body_kind);

// The outline, and every offset of the current method as one kind of body.
bool compare_method(comparison *pair, uint32_t body_kind);

// Look-ups, outlines and answers at every address from `start` up to `end`.
bool compare_addresses(comparison *pair, uint64_t start, uint64_t end);

#endif
