// A made-up method, whose liveness is held in plain tables, and an encoder for it. Together they
// reach the parts of the format that ILC does not emit.
#ifndef RIGEL_MODEL_H
#define RIGEL_MODEL_H

#include "decoder.h"
#include "seeded.h"

enum {
    MODEL_SLOTS = 340,
    MODEL_SAFEPOINTS = 80,
    MODEL_RANGE_UNITS = 512,
    MODEL_BLOB_SIZE = 1 << 16,
    TARGET_COUNT = 16,
};

typedef struct method_model {
    decoder base; // answers from the tables below
    gcinfo_slot slots[MODEL_SLOTS];
    uint32_t register_count;
    uint32_t tracked_count; // registers included
    uint32_t slot_count;
    bool has_set_pointers;
    bool live_at_safepoint[MODEL_SAFEPOINTS][MODEL_SLOTS];
    // A row for each code unit of the ranges, joined end to end.
    bool live_in_ranges[MODEL_RANGE_UNITS][MODEL_SLOTS];
} method_model;

// Each CPU, convention and version, for a number below TARGET_COUNT.
gcinfo_target target_number(uint32_t number);

// The bytes that a stored code offset counts.
uint32_t code_unit(gcinfo_target target);

// A method with a slim header and nothing else, to be filled in by hand.
void start_model(method_model *model, gcinfo_target target, uint32_t code_length);

void make_random_model(method_model *model, gcinfo_target target, seeded *random);

// The offset's row of `live_in_ranges`. At the method's end this is the number of rows.
uint32_t joined_units(const method_model *model, uint32_t offset);

// Writes the model's blob to `bytes`, which has MODEL_BLOB_SIZE of them, and its parts' sizes to
// `sizes`. Where the format offers several codings, `random` chooses.
gcinfo_blob encode_model(const method_model *model, seeded *random, uint8_t *bytes,
                         gcinfo_sizes *sizes);

#endif
