// Metadata names plain types and generic definitions, even in a stripped program. An array's table
// points to its element's, and a generic instance's to its definition's and its arguments'.
#include "heap/types.h"

#include "heap/method_table.h"
#include "names/demangle.h"

#include <inttypes.h>

enum {
    // Keeps the time for a name constant, whatever the tables say.
    MOST_TABLES_IN_A_NAME = 200,
    // The type manager, writable data, dispatch map, finalizer, rare flags and sealed methods.
    MOST_FIELDS_BEFORE_DEFINITION = 6,
    VECTOR_BASE_SIZE = 24, // each dimension of another array adds a length and a lower bound
    HIGHEST_RANK = 32,
};

typedef struct type_namer {
    const process *target;
    unsigned tables_left;
} type_namer;

static const char *name_of_table(type_namer *namer, uint64_t address);

static const char *symbol_name_at(const process *target, uint64_t address)
{
    const char *name = names_lookup_symbol(&target->app->names, address - target->slide);
    return name ? class_of_type_symbol(name) : NULL;
}

// Each of a row of pointers, which are relative in a table that the compiler made.
static uint64_t pointer_at(const process *target, uint64_t row, uint64_t position, bool is_whole)
{
    return is_whole ? process_word(target, row + position * WORD_SIZE)
                    : bytes_relative_pointer(
                          process_bytes_from(target, row + position * sizeof(int32_t)), 0);
}

// Which optional fields come first depends on flags that differ between releases. None of those
// points to a generic definition that has a name, so the first that does is the definition.
// NOLINTNEXTLINE(misc-no-recursion): bounded by tables_left
static const char *name_of_instance(type_namer *namer, uint64_t address, method_table table)
{
    const process *target = namer->target;
    bool is_whole = table.flags & TABLE_IS_DYNAMIC;
    uint64_t fields = address + sizeof table +
                      (uint64_t)(table.virtual_count + table.interface_count) * WORD_SIZE;
    for (uint64_t position = 0; position <= MOST_FIELDS_BEFORE_DEFINITION; position++) {
        uint64_t definition = pointer_at(target, fields, position, is_whole);
        bool is_definition = (method_table_at(target, definition).flags & TABLE_KIND) ==
                             TABLE_KIND_GENERIC_DEFINITION;
        const char *name = is_definition
                               ? names_lookup_type(&target->app->names, definition - target->slide)
                               : NULL;
        if (!name) {
            continue;
        }
        // A single argument is pointed to directly, and more through a list.
        uint64_t list = pointer_at(target, fields, position + 1, is_whole);
        const char *arguments[MOST_TYPE_ARGUMENTS];
        size_t count = count_type_parameters(name);
        for (size_t i = 0; i < count; i++) {
            arguments[i] =
                name_of_table(namer, count == 1 ? list : pointer_at(target, list, i, is_whole));
        }
        return with_type_arguments(name, arguments, count);
    }
    return NULL;
}

// C# writes the outermost array's brackets first: a vector of grids is T[][,].
// NOLINTNEXTLINE(misc-no-recursion): bounded by tables_left
static const char *name_of_parameterized(type_namer *namer, method_table table)
{
    static const char commas[HIGHEST_RANK] = ",,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,";
    const char *inner = name_of_table(namer, table.related);
    if (element_type_of(table) != ELEMENT_ARRAY && element_type_of(table) != ELEMENT_VECTOR) {
        return keep_format("%s%c", inner, element_type_of(table) == ELEMENT_POINTER ? '*' : '&');
    }
    uint32_t rank = (table.base_size - VECTOR_BASE_SIZE) / (2 * sizeof(int32_t));
    size_t length = strlen(inner);
    while (length > 0 && strchr("[,]", inner[length - 1])) {
        length--;
    }
    return keep_format("%.*s[%.*s]%s", (int)length, inner,
                       (int)smaller(larger(rank, 1), HIGHEST_RANK) - 1, commas, inner + length);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by tables_left
static const char *name_of_table(type_namer *namer, uint64_t address)
{
    const process *target = namer->target;
    if (namer->tables_left == 0) {
        return "...";
    }
    namer->tables_left--;
    method_table table = method_table_at(target, address);
    if ((table.flags & TABLE_KIND) == TABLE_KIND_PARAMETERIZED) {
        return name_of_parameterized(namer, table);
    }
    const char *name = table.flags & TABLE_IS_GENERIC
                           ? name_of_instance(namer, address, table)
                           : names_lookup_type(&target->app->names, address - target->slide);
    if (!name && symbol_name_at(target, address)) {
        name = demangle_type(&target->app->names, symbol_name_at(target, address));
    }
    return name ? name : keep_format("(type 0x%" PRIx64 ")", address);
}

const char *type_name(type_table *types, heap_type *type)
{
    if (!type->name) {
        type->name =
            name_of_table(&(type_namer){types->target, MOST_TABLES_IN_A_NAME}, type->address);
    }
    return type->name;
}

const char *type_symbol_name(const type_table *types, const heap_type *type)
{
    return symbol_name_at(types->target, type->address);
}
