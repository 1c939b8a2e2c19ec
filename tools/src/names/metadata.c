// Names from records, and the walk of all definitions.
#include "names/metadata.h"

#include "names/records.h"

#define METADATA_SIGNATURE 0xdeaddffd

enum {
    // Both keep the time for a name constant, whatever the records say.
    NAME_LIMIT = 4096,
    NESTING_LIMIT = 64,
};

// A name grows from its end, as each record leads to its parent.
typedef struct name_builder {
    char text[NAME_LIMIT];
    size_t start;
    bool wants_dot;
    bool failed;
} name_builder;

bool metadata_open(metadata *tables, gcinfo_bytes bytes, gcinfo_target target)
{
    *tables = (metadata){bytes, target.version < GCINFO_NET10 ? 8 : 7};
    return bytes_u32(bytes, 0) == METADATA_SIGNATURE;
}

static void prepend(name_builder *name, const void *text, size_t length)
{
    length = smaller(length, name->start);
    name->start -= length;
    memcpy(name->text + name->start, text, length);
}

static void prepend_part(name_builder *name, const void *text, size_t length, bool wants_dot)
{
    prepend(name, ".", name->wants_dot);
    prepend(name, text, length);
    name->wants_dot = wants_dot;
}

// The root namespace has no name.
static void prepend_string(const metadata *tables, name_builder *name, uint32_t offset)
{
    if (offset == 0) {
        return;
    }
    gcinfo_bytes text = record_string(tables, offset);
    if (!text.data) {
        name->failed = true;
    } else if (text.size > 0) {
        prepend_part(name, text.data, text.size, true);
    }
}

// Adds what a record says of the name, and returns the record that says the rest.
static record prepend_record(const metadata *tables, name_builder *name, record current)
{
    cursor fields = fields_at(tables, current.offset);
    record parent = {0};
    switch (current.kind) {
    case TYPE_DEFINITION: {
        type_definition type = take_type_definition(&fields);
        prepend_string(tables, name, type.name);
        parent = type.enclosing_type ? (record){TYPE_DEFINITION, type.enclosing_type}
                                     : (record){NAMESPACE_DEFINITION, type.namespace_offset};
        break;
    }
    case TYPE_REFERENCE:
    case NAMESPACE_DEFINITION:
    case NAMESPACE_REFERENCE:
        parent = take_handle(tables, &fields);
        prepend_string(tables, name, take_varint(&fields));
        break;
    case ARRAY_SIGNATURE:
    case VECTOR_SIGNATURE:
        prepend_part(name, "[]", strlen("[]"), false);
        parent = take_handle(tables, &fields);
        break;
    case TYPE_SPECIFICATION:
    case TYPE_INSTANTIATION:
        parent = take_handle(tables, &fields);
        break;
    case TYPE_VARIABLE:
        prepend_part(name, "T", strlen("T"), false);
        break;
    case SCOPE_DEFINITION:
    case SCOPE_REFERENCE:
        break;
    default:
        name->failed = true;
    }
    name->failed |= fields.failed;
    return parent;
}

const char *metadata_format_name(const metadata *tables, metadata_token type, uint32_t member_name)
{
    name_builder name;
    name.start = NAME_LIMIT;
    name.wants_dot = name.failed = false;
    prepend_string(tables, &name, member_name);
    record current = record_of(tables, type);
    for (unsigned depth = 0; current.offset != 0 && !name.failed; depth++) {
        current = prepend_record(tables, &name, current);
        name.failed |= depth == NESTING_LIMIT;
    }
    return name.failed ? NULL : keep_string(name.text + name.start, NAME_LIMIT - name.start);
}

uint32_t metadata_method_name(const metadata *tables, uint32_t method_offset)
{
    cursor fields = fields_at(tables, method_offset);
    skip_fields(&fields, 2); // flags, implementation flags
    return take_varint(&fields);
}

metadata_signature metadata_method_signature(const metadata *tables, uint32_t method_offset)
{
    cursor fields = fields_at(tables, method_offset);
    skip_fields(&fields, 3); // flags, implementation flags, name
    return (metadata_signature){.offset = take_varint(&fields)};
}

// --- The tree of definitions

typedef struct tree_walk {
    VECTOR(record) pending;
    uint64_t budget; // every reference takes a byte, so a cycle runs out of this
} tree_walk;

static bool spend(tree_walk *walk, cursor *fields)
{
    fields->failed |= walk->budget == 0;
    walk->budget -= !fields->failed;
    return !fields->failed;
}

static void queue_list(tree_walk *walk, cursor *fields, uint32_t kind)
{
    for (uint32_t count = take_varint(fields); count > 0 && spend(walk, fields); count--) {
        VECTOR_PUSH(&walk->pending, (record){kind, take_varint(fields)});
    }
}

static void queue_root_namespace(tree_walk *walk, cursor *fields)
{
    skip_fields(fields, 7); // flags, name, hash algorithm, version
    uint32_t key_length = take_varint(fields);
    fields->offset += key_length;
    skip_fields(fields, 1); // culture
    VECTOR_PUSH(&walk->pending, (record){NAMESPACE_DEFINITION, take_varint(fields)});
}

bool metadata_list_methods(const metadata *tables, metadata_method_visitor visit, void *context)
{
    tree_walk walk = {.budget = tables->bytes.size};
    cursor fields = fields_at(tables, sizeof(uint32_t));
    queue_list(&walk, &fields, SCOPE_DEFINITION);
    while (walk.pending.count > 0 && !fields.failed) {
        record current = walk.pending.items[--walk.pending.count];
        fields.offset = current.offset;
        if (current.offset == 0) {
            continue;
        }
        if (current.kind == SCOPE_DEFINITION) {
            queue_root_namespace(&walk, &fields);
        } else if (current.kind == NAMESPACE_DEFINITION) {
            skip_fields(&fields, 2); // parent, name
            queue_list(&walk, &fields, TYPE_DEFINITION);
            for (uint32_t left = take_varint(&fields); left > 0 && spend(&walk, &fields); left--) {
                take_varint(&fields); // a type forwarder
            }
            queue_list(&walk, &fields, NAMESPACE_DEFINITION);
        } else {
            metadata_token type = current.kind << (32 - tables->kind_bits) | current.offset;
            take_type_definition(&fields);
            queue_list(&walk, &fields, TYPE_DEFINITION);
            for (uint32_t left = take_varint(&fields); left > 0 && spend(&walk, &fields); left--) {
                visit(context, type, take_varint(&fields));
            }
        }
    }
    free(walk.pending.items);
    return !fields.failed;
}
