// A method's parameters, written as in a .NET stack trace: each type by its last name alone.
#include "names/metadata.h"

#include "names/records.h"

enum {
    // These keep the time for a signature constant, whatever the records say.
    MOST_PARAMETERS = 256,
    MOST_MEMBERS = 4096,
    DEEPEST_TYPE = 16,
    MOST_NAMED_VARIABLES = 32,
};

typedef struct variable_names {
    const char *names[MOST_NAMED_VARIABLES];
    size_t count;
} variable_names;

static const char *keep_record_string(const metadata *tables, uint32_t offset)
{
    gcinfo_bytes text = record_string(tables, offset);
    return text.data ? keep_string((const char *)text.data, smaller(text.size, LONGEST_BUILT_TEXT))
                     : UNNAMED_VARIABLE;
}

// A list of handles, which for a stack trace's sake are strings and not types.
static size_t take_variable_names(const metadata *tables, cursor *fields, const char **names,
                                  size_t capacity)
{
    size_t count = smaller(take_varint(fields), capacity);
    for (size_t i = 0; i < count; i++) {
        record name = take_handle(tables, fields);
        names[i] =
            name.kind == STRING_VALUE ? keep_record_string(tables, name.offset) : UNNAMED_VARIABLE;
    }
    return fields->failed ? 0 : count;
}

static size_t take_declared_names(const metadata *tables, cursor *fields, const char **names,
                                  size_t capacity)
{
    enum {
        LISTS_BEFORE_PARAMETERS = 5 // nested types, methods, fields, properties and events
    };
    take_type_definition(fields);
    for (int i = 0; i < LISTS_BEFORE_PARAMETERS; i++) {
        uint32_t count = take_varint(fields);
        fields->failed |= count > MOST_MEMBERS;
        skip_fields(fields, count);
    }
    size_t count = smaller(take_varint(fields), capacity);
    for (size_t i = 0; i < count; i++) {
        cursor parameter = fields_at(tables, take_varint(fields));
        skip_fields(&parameter, 3); // number, flags, kind
        names[i] = keep_record_string(tables, take_varint(&parameter));
    }
    return fields->failed ? 0 : count;
}

size_t metadata_type_parameters(const metadata *tables, metadata_token type, const char **names,
                                size_t capacity)
{
    record owner = record_of(tables, type);
    cursor fields = fields_at(tables, owner.offset);
    if (owner.kind == TYPE_DEFINITION) {
        return take_declared_names(tables, &fields, names, capacity);
    }
    if (owner.kind != TYPE_SPECIFICATION ||
        (owner = take_handle(tables, &fields)).kind != TYPE_INSTANTIATION) {
        return 0;
    }
    fields = fields_at(tables, owner.offset);
    skip_fields(&fields, 1); // the definition
    return take_variable_names(tables, &fields, names, capacity);
}

size_t metadata_method_parameters(const metadata *tables, metadata_signature signature,
                                  const char **names, size_t capacity)
{
    cursor fields = fields_at(tables, signature.type_parameters);
    return signature.type_parameters ? take_variable_names(tables, &fields, names, capacity) : 0;
}

static void append_string(const metadata *tables, uint32_t offset, text_builder *text)
{
    gcinfo_bytes name = record_string(tables, offset);
    text_append_part(text, name.data ? (const char *)name.data : "?", name.data ? name.size : 1);
}

// `variables` are those of the type, and then those of the method.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST_TYPE
static void append_type(const metadata *tables, record type, const variable_names variables[2],
                        int depth, text_builder *text)
{
    cursor fields = fields_at(tables, type.offset);
    const char *suffix = "";
    switch (depth < DEEPEST_TYPE ? type.kind : 0) {
    case TYPE_DEFINITION:
        append_string(tables, take_type_definition(&fields).name, text);
        return;
    case TYPE_REFERENCE:
        skip_fields(&fields, 1); // the parent
        append_string(tables, take_varint(&fields), text);
        return;
    case TYPE_VARIABLE:
    case METHOD_TYPE_VARIABLE: {
        const variable_names *known = &variables[type.kind == METHOD_TYPE_VARIABLE];
        uint32_t number = take_varint(&fields);
        text_append(text, number < known->count ? known->names[number] : UNNAMED_VARIABLE);
        return;
    }
    case MODIFIED_TYPE:
        take_u8(&fields);        // whether it is optional
        skip_fields(&fields, 1); // the modifier
        break;
    case TYPE_SPECIFICATION:
    case TYPE_INSTANTIATION:
        break;
    case VECTOR_SIGNATURE:
        suffix = "[]";
        break;
    case ARRAY_SIGNATURE:
        suffix = "[,]";
        break;
    case REFERENCE_SIGNATURE:
        suffix = "&";
        break;
    case POINTER_SIGNATURE:
        suffix = "*";
        break;
    default:
        text_append(text, type.kind == FUNCTION_POINTER_SIGNATURE ? "IntPtr" : "?");
        return;
    }
    append_type(tables, take_handle(tables, &fields), variables, depth + 1, text);
    text_append(text, suffix);
}

void metadata_append_parameters(const metadata *tables, metadata_token type,
                                metadata_signature signature, text_builder *text)
{
    if (!signature.offset) {
        return;
    }
    variable_names variables[2];
    variables[0].count =
        metadata_type_parameters(tables, type, variables[0].names, MOST_NAMED_VARIABLES);
    variables[1].count =
        metadata_method_parameters(tables, signature, variables[1].names, MOST_NAMED_VARIABLES);
    cursor fields = fields_at(tables, signature.offset);
    skip_fields(&fields, 3); // calling convention, count of type parameters, result
    text_append(text, "(");
    uint32_t count = (uint32_t)smaller(take_varint(&fields), MOST_PARAMETERS);
    for (uint32_t i = 0; i < count && !fields.failed; i++) {
        text_append(text, i > 0 ? ", " : "");
        append_type(tables, take_handle(tables, &fields), variables, 0, text);
    }
    text_append(text, ")");
}
