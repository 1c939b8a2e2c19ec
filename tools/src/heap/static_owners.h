// The class that a block of static references belongs to.
#ifndef TOOL_STATIC_OWNERS_H
#define TOOL_STATIC_OWNERS_H

#include "heap/snapshot.h"

// Starts zeroed, but for the snapshot.
typedef struct owner_table {
    snapshot *shot;
    address_map by_cell; // positions from 1
    VECTOR(struct owner_votes) votes;
    bool has_votes;
} owner_table;

// By the cell's symbol. A stripped program has none, and then the class is guessed from the methods
// that use the cell, which sets `*is_guess`. Null if that fails too.
const char *static_owner(owner_table *table, uint64_t cell, bool *is_guess);
void owner_table_free(owner_table *table);

#endif
