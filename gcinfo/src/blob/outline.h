// Where the parts of a blob lie, for the functions that list or check them.
#ifndef GCINFO_BLOB_OUTLINE_H
#define GCINFO_BLOB_OUTLINE_H

#include "liveness.h"

typedef struct blob_outline {
    gcinfo_header header;
    safepoint_table safepoints;
    uint64_t ranges_position;
    uint32_t joined_length;
    uint64_t slots_position;
    uint64_t liveness_position;
    liveness_tables liveness;
    bit_reader bits; // stands past the liveness tables
} blob_outline;

__attribute__((visibility("hidden"))) gcinfo_error gcinfo_read_outline(const gcinfo_blob *blob,
                                                                       blob_outline *outline);

#endif
