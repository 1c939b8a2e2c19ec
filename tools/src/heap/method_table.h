// The compiler's record of a type, which an object's first word points to.
#ifndef TOOL_METHOD_TABLE_H
#define TOOL_METHOD_TABLE_H

#include "heap/types.h"

// The virtual methods follow it, then the interfaces, and then optional fields.
typedef struct method_table {
    uint32_t flags;
    uint32_t base_size;
    uint64_t related;
    uint16_t virtual_count;
    uint16_t interface_count;
    uint32_t hash;
} method_table;

enum {
    TABLE_COMPONENT_SIZE = 0xffff,
    TABLE_KIND = 0x30000,
    TABLE_KIND_PARAMETERIZED = 0x20000, // an array or a pointer
    TABLE_KIND_GENERIC_DEFINITION = 0x30000,
    TABLE_IS_DYNAMIC = 0x80000, // made at run time, with whole pointers in its optional fields
    TABLE_NET8_HAS_REFERENCES = 0x200000,
    TABLE_HAS_REFERENCES = 0x1000000,
    TABLE_IS_GENERIC = 0x2000000,
    TABLE_ELEMENT_SHIFT = 26,
    TABLE_ELEMENT_MASK = 0x1f,
};

#define TABLE_HAS_COMPONENTS 0x80000000

// Zeros for memory that is missing.
static inline method_table method_table_at(const process *target, uint64_t address)
{
    method_table table;
    bytes_read(process_bytes_from(target, address), 0, &table, sizeof table);
    return table;
}

static inline uint8_t element_type_of(method_table table)
{
    return table.flags >> TABLE_ELEMENT_SHIFT & TABLE_ELEMENT_MASK;
}

#endif
