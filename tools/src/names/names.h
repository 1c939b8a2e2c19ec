// What the addresses of a program are called.
#ifndef TOOL_NAMES_H
#define TOOL_NAMES_H

#include "loader/binary.h"
#include "support/address_map.h"

// Folded methods and aliases give one address several names.
typedef struct name_entry {
    uint64_t address;
    const char *text;
    uint32_t next; // the position, from 1, of another entry for this address
} name_entry;

typedef struct name_table {
    VECTOR(name_entry) entries;
    address_map latest;
} name_table;

void names_add_symbols(name_table *names, binary *file);
void names_free(name_table *names);

// The best name for exactly this address, or null.
const char *names_lookup(name_table *names, uint64_t address);

// Whether a name of the address contains the pattern or, if that has * or ?, matches it whole.
// Letter case does not count.
bool names_match(name_table *names, uint64_t address, const char *pattern);

#endif
