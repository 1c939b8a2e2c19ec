// Turns ILC's symbols back into C#'s names.
#ifndef TOOL_DEMANGLE_H
#define TOOL_DEMANGLE_H

#include "names/names.h"

enum {
    MOST_TYPE_ARGUMENTS = 32
};

// Metadata's names count the parameters of each level: Dictionary`2.Entry has two. No more than
// MOST_TYPE_ARGUMENTS.
size_t count_type_parameters(const char *name);

// Puts the arguments in place of those counts: Dictionary<K, V>.Entry.
const char *with_type_arguments(const char *name, const char *const *arguments, size_t count);

// The class in the symbol of a method table, _ZTV16app_Shop_Session, or null for any other symbol.
const char *class_of_type_symbol(const char *symbol_name);

// Each returns its argument if the metadata does not have the type.
const char *demangle_type(name_table *names, const char *mangled);
const char *demangle_symbol(name_table *names, const char *symbol_name);

// The class whose static references a cell leads to, by the cell's symbol, or null.
const char *class_of_static_cell(name_table *names, uint64_t cell);

// The fullest name of an address, or null: a method's with its type arguments and parameters, as
// far as its metadata and its symbol give them, or else a demangled symbol.
const char *full_name_of(name_table *names, uint64_t address);

// Lists the methods that have this full name, in rising order. Spaces do not count.
void find_full_name(name_table *names, const char *name, address_list *addresses);

#endif
