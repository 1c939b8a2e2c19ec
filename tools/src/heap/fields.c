#include "heap/fields.h"

#include <inttypes.h>

#define DEPENDENT_EDGE "(dependent handle)"

static int compare_fields(const void *left, const void *right)
{
    return compare_numbers(((const class_field *)left)->offset,
                           ((const class_field *)right)->offset);
}

static const class_field *field_at(const class_fields *fields, size_t count, uint32_t offset)
{
    return count ? bsearch(&(class_field){.offset = offset}, fields->items, count,
                           sizeof(class_field), compare_fields)
                 : NULL;
}

static bool add_primitive_element(uint8_t element, uint32_t size, class_fields *fields)
{
    if (element < ELEMENT_BOOLEAN || element > ELEMENT_DOUBLE || size > WORD_SIZE) {
        return false;
    }
    field_kind kind =
        (element - ELEMENT_SBYTE) % 2 ? FIELD_UNSIGNED : FIELD_SIGNED; // they alternate
    if (element < ELEMENT_SBYTE) {
        kind = element == ELEMENT_BOOLEAN ? FIELD_BOOLEAN : FIELD_CHARACTER;
    } else if (element >= ELEMENT_SINGLE) {
        kind = FIELD_FLOAT;
    }
    VECTOR_PUSH(fields, (class_field){NULL, 0, (uint8_t)size, kind});
    return true;
}

static void add_unnamed(class_fields *fields, uint32_t offset, uint32_t size, bool is_whole,
                        field_kind kind)
{
    VECTOR_PUSH(fields, (class_field){is_whole ? NULL : keep_format("+0x%" PRIx32, offset), offset,
                                      (uint8_t)size, kind});
}

// The method table has the last word on references. With no DWARF, the other words are shown too.
static void complete_fields(const heap_type *type, class_fields *fields)
{
    enum {
        MOST_BYTES_SHOWN = 4096
    };
    uint32_t origin = is_array(type) ? first_element_offset(type) : 0;
    uint32_t end = is_array(type) ? type->component_size : type->base_size - WORD_SIZE;
    bool is_whole = is_array(type) && end <= WORD_SIZE;
    VECTOR_SORT(fields, compare_fields);
    size_t named = fields->count;
    for (uint32_t i = 0; i < type->reference_count; i++) {
        if (!field_at(fields, named, type->references[i] - origin)) {
            add_unnamed(fields, type->references[i] - origin, WORD_SIZE, is_whole, FIELD_REFERENCE);
        }
    }
    VECTOR_SORT(fields, compare_fields);
    size_t known = fields->count;
    for (uint32_t offset = is_array(type) ? 0 : WORD_SIZE;
         named == 0 && offset < smaller(end, MOST_BYTES_SHOWN); offset += WORD_SIZE) {
        if (!field_at(fields, known, offset)) {
            add_unnamed(fields, offset, (uint32_t)smaller(end - offset, WORD_SIZE), is_whole,
                        FIELD_POINTER);
        }
    }
    VECTOR_SORT(fields, compare_fields);
}

static uint32_t add_list(field_table *table, class_fields fields)
{
    VECTOR_PUSH(&table->lists, fields);
    return (uint32_t)table->lists.count;
}

// Classes whose statics have the same shape share a type, so these go by object.
static void add_statics(field_table *table)
{
    snapshot *shot = table->shot;
    table->has_statics = true;
    for (size_t i = 0; i < shot->roots.count && shot->roots.items[i].kind == ROOT_STATIC; i++) {
        const heap_root *root = &shot->roots.items[i];
        if (root->object != NO_OBJECT) {
            class_fields fields = {0};
            debug_info_static_fields(&shot->target.app->source, root->cell, &fields);
            complete_fields(heap_object_at(&shot->objects, root->object).type, &fields);
            address_map_set(&table->by_statics, root->object, add_list(table, fields));
        }
    }
}

static uint32_t add_type(field_table *table, const heap_type *type)
{
    snapshot *shot = table->shot;
    class_fields fields = {0};
    const char *name = type_symbol_name(&shot->objects.types, type);
    bool is_primitive =
        is_array(type) && add_primitive_element(element_type_at(&shot->target, type->related),
                                                type->component_size, &fields);
    // The DWARF does not say where the elements of an array with several dimensions lie.
    if (name && !is_primitive && !is_string(type) && type->element != ELEMENT_ARRAY) {
        debug_info_fields(&shot->target.app->source, name, &fields);
    }
    if (!is_string(type)) {
        complete_fields(type, &fields);
    }
    address_map_set(&table->by_type, type->address, add_list(table, fields));
    return (uint32_t)table->lists.count;
}

const class_fields *fields_of(field_table *table, uint32_t object)
{
    if (!table->has_statics) {
        add_statics(table);
    }
    const heap_type *type = heap_object_at(&table->shot->objects, object).type;
    uint32_t position = address_map_get(&table->by_statics, object);
    position = position ? position : address_map_get(&table->by_type, type->address);
    position = position ? position : add_type(table, type);
    return &table->lists.items[position - 1];
}

const char *edge_field(field_table *table, uint32_t object, const edge_list *edges,
                       uint64_t position, uint64_t *index)
{
    if (position >= edges->references) {
        return DEPENDENT_EDGE;
    }
    const heap_type *type = edges->object.type;
    uint32_t offset = type->references[position % type->reference_count];
    if (is_array(type)) {
        *index = position / type->reference_count;
        offset -= first_element_offset(type);
    }
    const class_fields *fields = fields_of(table, object);
    const class_field *found = field_at(fields, fields->count, offset);
    return found ? found->name : NULL;
}

const char *edge_name(field_table *table, uint32_t from, uint32_t to)
{
    edge_list edges = edges_of(table->shot, from);
    uint64_t index = NO_INDEX;
    const char *name = edge_field(table, from, &edges, find_edge(table->shot, &edges, to), &index);
    if (index == NO_INDEX) {
        return name ? name : "?";
    }
    return element_name(index, name);
}

const char *element_name(uint64_t index, const char *name)
{
    return keep_format("[%" PRIu64 "]%s%s", index, name && *name != '+' ? "." : "",
                       name ? name : "");
}

void field_table_free(field_table *table)
{
    for (size_t i = 0; i < table->lists.count; i++) {
        free(table->lists.items[i].items);
    }
    free(table->lists.items);
    address_map_free(&table->by_type);
    address_map_free(&table->by_statics);
}
