// The fields of objects: by name where the DWARF has them, and otherwise by offset.
#ifndef TOOL_FIELDS_H
#define TOOL_FIELDS_H

#include "heap/snapshot.h"

#define NO_INDEX UINT64_MAX

// Starts zeroed, but for the snapshot.
typedef struct field_table {
    snapshot *shot;
    VECTOR(class_fields) lists;
    address_map by_type; // positions from 1, as in the next
    address_map by_statics;
    bool has_statics;
} field_table;

// An object's fields in order, or those of one element of an array. A field that is the whole
// element has no name, and the others of a type with no DWARF are named like "+0x10".
const class_fields *fields_of(field_table *table, uint32_t object);

// The name of an edge's field, or null for a whole element. For an array, sets `*index`.
const char *edge_field(field_table *table, uint32_t object, const edge_list *edges,
                       uint64_t position, uint64_t *index);

// How C# would write the first edge between two objects: "Cart", "[3]" or "[3].Item".
const char *edge_name(field_table *table, uint32_t from, uint32_t to);

const char *element_name(uint64_t index, const char *name);

void field_table_free(field_table *table);

#endif
