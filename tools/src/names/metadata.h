// Names in NativeAOT's embedded metadata, which stripping leaves alone.
#ifndef TOOL_METADATA_H
#define TOOL_METADATA_H

#include "support/text_builder.h"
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

// Offsets of records, or zero for what the metadata lacks.
typedef struct metadata_signature {
    uint32_t offset;
    uint32_t type_parameters; // the names of a generic method's
} metadata_signature;

// Stands for a type parameter whose name is not recorded.
#define UNNAMED_VARIABLE "T"

metadata_signature metadata_method_signature(const metadata *tables, uint32_t method_offset);

// Appends "(Int32, List`1)", or nothing. `type` is the method's owner.
void metadata_append_parameters(const metadata *tables, metadata_token type,
                                metadata_signature signature, text_builder *text);

// Each stores the names of type parameters, as far as they are recorded, and returns their number.
size_t metadata_type_parameters(const metadata *tables, metadata_token type, const char **names,
                                size_t capacity);
size_t metadata_method_parameters(const metadata *tables, metadata_signature signature,
                                  const char **names, size_t capacity);

// Visits each method record of each type definition. Types share equal method records.
typedef void (*metadata_method_visitor)(void *context, metadata_token type, uint32_t method_offset);
bool metadata_list_methods(const metadata *tables, metadata_method_visitor visit, void *context);

#endif
