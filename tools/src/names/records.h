// A record is a row of integers. A field that can refer to several kinds of record holds a handle,
// with the kind in its low bits; any other reference is a plain offset.
#ifndef TOOL_RECORDS_H
#define TOOL_RECORDS_H

#include "names/metadata.h"

enum record_kind {
    ARRAY_SIGNATURE = 0x01,
    REFERENCE_SIGNATURE = 0x02,
    STRING_VALUE = 0x1a,
    FUNCTION_POINTER_SIGNATURE = 0x25,
    METHOD_TYPE_VARIABLE = 0x2c,
    MODIFIED_TYPE = 0x2d,
    NAMESPACE_DEFINITION = 0x2f,
    NAMESPACE_REFERENCE = 0x30,
    POINTER_SIGNATURE = 0x32,
    VECTOR_SIGNATURE = 0x37,
    SCOPE_DEFINITION = 0x38,
    SCOPE_REFERENCE = 0x39,
    TYPE_DEFINITION = 0x3a,
    TYPE_INSTANTIATION = 0x3c,
    TYPE_REFERENCE = 0x3d,
    TYPE_SPECIFICATION = 0x3e,
    TYPE_VARIABLE = 0x3f,
};

typedef struct record {
    uint32_t kind;
    uint32_t offset;
} record;

static inline cursor fields_at(const metadata *tables, uint32_t offset)
{
    return (cursor){.bytes = tables->bytes, .offset = offset};
}

static inline void skip_fields(cursor *fields, uint32_t count)
{
    for (uint32_t i = 0; i < count && !fields->failed; i++) {
        take_varint(fields);
    }
}

static inline record take_handle(const metadata *tables, cursor *fields)
{
    uint32_t handle = take_varint(fields);
    return (record){handle & ((1U << tables->kind_bits) - 1), handle >> tables->kind_bits};
}

static inline record record_of(const metadata *tables, metadata_token token)
{
    return (record){token >> (32 - tables->kind_bits), token & UINT32_MAX >> tables->kind_bits};
}

typedef struct type_definition {
    uint32_t namespace_offset;
    uint32_t name;
    uint32_t enclosing_type;
} type_definition;

// Leaves the cursor at the list of nested types, which the list of methods follows.
static inline type_definition take_type_definition(cursor *fields)
{
    type_definition type;
    skip_fields(fields, 2); // flags, base type
    type.namespace_offset = take_varint(fields);
    type.name = take_varint(fields);
    skip_fields(fields, 2); // size, packing
    type.enclosing_type = take_varint(fields);
    return type;
}

// No bytes if it is damaged.
static inline gcinfo_bytes record_string(const metadata *tables, uint32_t offset)
{
    cursor fields = fields_at(tables, offset);
    uint32_t length = take_varint(&fields);
    return fields.failed ? (gcinfo_bytes){0} : bytes_slice(tables->bytes, fields.offset, length);
}

#endif
