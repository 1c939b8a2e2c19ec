// Names in NativeAOT's embedded metadata, which stripping leaves alone.
#ifndef TOOL_METADATA_H
#define TOOL_METADATA_H

#include "support/varint.h"

typedef struct metadata {
    gcinfo_bytes bytes;
    unsigned kind_bits; // of a handle: 8, and 7 from .NET 10
} metadata;

// A record's kind and offset, with the kind in the top bits. Zero is no record.
typedef uint32_t metadata_token;

// Returns false if the bytes are not metadata.
bool metadata_open(metadata *tables, gcinfo_bytes bytes, gcinfo_target target);

// The offset of the string that names a method record, or zero.
uint32_t metadata_method_name(const metadata *tables, uint32_t method_offset);

// Namespace.Type.Member, or without a member Namespace.Type. Null if a record is damaged.
const char *metadata_format_name(const metadata *tables, metadata_token type, uint32_t member_name);

// Visits each method record of each type definition. Types share equal method records.
typedef void (*metadata_method_visitor)(void *context, metadata_token type, uint32_t method_offset);
bool metadata_list_methods(const metadata *tables, metadata_method_visitor visit, void *context);

#endif
