// What the addresses of a program are called: by its metadata, and by its linker.
#ifndef TOOL_NAMES_H
#define TOOL_NAMES_H

#include "loader/binary.h"
#include "names/metadata.h"
#include "support/address_map.h"

// Folded methods and aliases give one address several names. Links are positions, from 1.
typedef struct name_entry {
    uint64_t address;
    const char *text;    // from metadata, it is made when it is first needed
    metadata_token type; // zero for a symbol
    uint32_t member;
    metadata_signature signature;
    uint32_t same_address;
    uint32_t same_hash;
    uint32_t same_full_name;
} name_entry;

typedef struct name_table {
    VECTOR(name_entry) entries;
    // Both are made when they are needed.
    address_map by_address;
    address_map by_hash;
    uint32_t indexed; // by address
    uint32_t lookups;
    symbol_list incoming;
    metadata metadata;
    bool is_damaged;
    // For demangle.c. The first two give positions in `texts`.
    address_map by_mangled_type;
    address_map full_names;
    address_map by_full_name;
    string_list texts;
} name_table;

typedef VECTOR(uint64_t) address_list;

void names_add_metadata(name_table *names, const binary *file, const gcinfo_module *module,
                        gcinfo_target target);

// Turns the symbols in `incoming` into names.
void names_take_symbols(name_table *names);
void names_free(name_table *names);

// The best name for exactly this address, or null: Namespace.Type.Method, or else a symbol.
const char *names_lookup(name_table *names, uint64_t address);
const char *names_lookup_symbol(name_table *names, uint64_t address);

// The metadata's entry for exactly this address, with its text, or null.
const name_entry *names_lookup_metadata(name_table *names, uint64_t address);

// The metadata's name for the type whose method table is at this address, or null.
const char *names_lookup_type(name_table *names, uint64_t address);

// Whether the metadata says that a method starts here.
bool names_has_method(name_table *names, uint64_t address);

// Whether a name contains the pattern or, if that has * or ?, matches it whole. Letter case does
// not count.
bool name_matches(const char *pattern, const char *name);

// Whether `test(argument, NAME)` holds for any name of the address.
bool names_any(name_table *names, uint64_t address,
               bool (*test)(const char *argument, const char *name), const char *argument);

// Lists the addresses that have this name, in rising order. Letter case counts only if it must.
void names_find(name_table *names, const char *name, address_list *addresses);

// Sorts the addresses, and leaves each once.
void keep_distinct_addresses(address_list *addresses);

// Whether a symbol has the form of ILC's for a method or funclet, Assembly_Type__Method.
bool is_method_symbol(const char *name);

// --- For the sources of names

void names_add(name_table *names, name_entry entry);
void names_report_damage(name_table *names);

#endif
