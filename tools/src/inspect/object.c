// One object: its fields or elements, and what refers to it.
#include "inspect/commands.h"

#include "heap/damage.h"
#include "support/utf16.h"

#include <inttypes.h>

enum {
    NAME_WIDTH = 26
};

static const char *number_text(const class_field *described, uint64_t bits)
{
    float single;
    double whole;
    uint16_t character = (uint16_t)bits;
    switch (described->kind) {
    case FIELD_SIGNED:
        return keep_format("%" PRId64, sign_extend(bits, 8U * described->size));
    case FIELD_UNSIGNED:
        return keep_format("%" PRIu64, bits);
    case FIELD_FLOAT:
        memcpy(&single, &bits, sizeof single);
        memcpy(&whole, &bits, sizeof whole);
        return described->size == sizeof single ? keep_format("%.9g", single)
                                                : keep_format("%.17g", whole);
    case FIELD_BOOLEAN:
        return bits ? "true" : "false";
    case FIELD_CHARACTER:
        return keep_utf16((gcinfo_bytes){(const uint8_t *)&character, sizeof character, 0});
    default:
        return keep_format("0x%" PRIx64, bits);
    }
}

static void put_name(const char *name)
{
    uint64_t start = output_position();
    put("  ");
    put_escaped(name);
    put("  ");
    pad_from(start, NAME_WIDTH);
}

static void put_value(inspector *view, const class_field *described, uint64_t bits)
{
    uint32_t target = heap_find(view->objects, bits);
    if (described->kind != FIELD_REFERENCE) {
        put_escaped(number_text(described, bits));
    } else if (bits == 0) {
        put("null");
    } else if (target != NO_OBJECT) {
        put_object(view, target);
    } else {
        put_address(bits);
        put("  ");
        put_colored(COLOR_ALERT, why_no_object(view->objects, bits));
    }
    put_char('\n');
}

// A value is a string, as JSON's numbers cannot hold all of 64 bits.
static void json_value(inspector *view, const class_field *described, uint64_t bits)
{
    bool is_reference = described->kind == FIELD_REFERENCE;
    json_string("value", is_reference && bits == 0 ? NULL : number_text(described, bits));
    uint32_t target = is_reference ? heap_find(view->objects, bits) : NO_OBJECT;
    if (is_reference) {
        json_string("type", target == NO_OBJECT ? NULL : heap_type_name(view->objects, target));
    }
    if (target != NO_OBJECT && is_string(heap_object_at(view->objects, target).type)) {
        json_string("text", string_text(heap_object_at(view->objects, target), UINT32_MAX));
    }
}

static void show_field(inspector *view, heap_object object, const class_field *described,
                       const char *name, uint64_t offset)
{
    uint64_t bits = object_field(object, offset, described->size);
    if (!view->chosen->json) {
        put_name(name);
        put_value(view, described, bits);
        return;
    }
    json_open(NULL, '{');
    json_string("name", name);
    json_number("offset", (int64_t)offset);
    json_value(view, described, bits);
    json_close('}');
}

static void show_fields(inspector *view, uint32_t number)
{
    heap_object object = heap_object_at(view->objects, number);
    const class_fields *fields = fields_of(&view->fields, number);
    for (size_t i = 0; !is_array(object.type) && i < fields->count; i++) {
        show_field(view, object, &fields->items[i],
                   fields->items[i].name ? fields->items[i].name : "?", fields->items[i].offset);
    }
    uint64_t length = is_array(object.type) ? object.length : 0;
    for (uint64_t index = 0; index < rows_shown(view, length); index++) {
        uint64_t start = first_element_offset(object.type) + index * object.type->component_size;
        for (size_t i = 0; i < fields->count; i++) {
            const class_field *described = &fields->items[i];
            show_field(view, object, described, element_name(index, described->name),
                       start + described->offset);
        }
    }
    put_left_out(view, length);
}

static void show_referrer(inspector *view, uint32_t referrer, uint32_t number)
{
    const char *name = edge_name(&view->fields, referrer, number);
    if (view->chosen->json) {
        json_open(NULL, '{');
        json_object_fields(view, referrer);
        json_string("field", name);
        json_close('}');
    } else {
        put_name(name);
        put("of ");
        put_object(view, referrer);
        put_char('\n');
    }
}

static void show_referrers(inspector *view, uint32_t number)
{
    uint64_t count = 0;
    for (uint32_t referrer = 0; referrer < heap_object_count(view->objects); referrer++) {
        edge_list edges = edges_of(view->shot, referrer);
        if (find_edge(view->shot, &edges, number) < edges.count && count++ < view->chosen->limit) {
            show_referrer(view, referrer, number);
        }
    }
    put_left_out(view, count);
}

static void show_roots(inspector *view, uint32_t number)
{
    for (size_t i = 0; i < view->shot->roots.count; i++) {
        const heap_root *root = &view->shot->roots.items[i];
        if (root->object == number && view->chosen->json) {
            json_root(view, NULL, root, NULL);
        } else if (root->object == number) {
            put("  ");
            put_colored(COLOR_SLOT, describe_root(view, root, NULL));
            put_char('\n');
        }
    }
}

static void json_whole_object(inspector *view, uint32_t number, const uint64_t *retained)
{
    heap_object object = heap_object_at(view->objects, number);
    json_begin_record("object");
    json_object_fields(view, number);
    json_number("bytes", (int64_t)heap_object_size(object));
    json_bool("frozen", heap_is_frozen(view->objects, number));
    json_bool("reachable", retained != NULL);
    json_number("retained_bytes", retained ? (int64_t)*retained : 0);
    if (object.type->component_size) {
        json_number("length", object.length);
    }
    if (is_string(object.type)) {
        json_string("text", string_text(object, UINT32_MAX));
    }
    json_open("fields", '[');
    show_fields(view, number);
    json_close(']');
    json_open("roots", '[');
    show_roots(view, number);
    json_close(']');
    json_open("referrers", '[');
    show_referrers(view, number);
    json_close(']');
    json_end_record();
}

static void put_whole_object(inspector *view, uint32_t number, const uint64_t *retained)
{
    heap_object object = heap_object_at(view->objects, number);
    put_address(object.address);
    put("  ");
    put_colored(COLOR_NAME, heap_type_name(view->objects, number));
    put(", ");
    if (object.type->component_size) {
        put_counted(object.length, is_string(object.type) ? "character" : "element");
        put(", ");
    }
    put_counted(heap_object_size(object), "byte");
    if (heap_is_frozen(view->objects, number)) {
        put(", frozen");
    } else if (retained) {
        put(", retains ");
        put_count(*retained, 0);
    } else {
        put(", not reachable");
    }
    put_char('\n');
    if (is_string(object.type)) {
        put("  \"");
        put_escaped(string_text(object, UINT32_MAX));
        put("\"\n");
    }
    show_fields(view, number);
    put_heading("Referred to by");
    show_roots(view, number);
    show_referrers(view, number);
}

void show_object(inspector *view)
{
    uint32_t number = object_argument(view);
    dominator_tree tree;
    find_dominators(view->shot, &tree);
    uint32_t vertex = tree.vertex_of[number];
    (view->chosen->json ? json_whole_object
                        : put_whole_object)(view, number, vertex ? &tree.retained[vertex] : NULL);
    dominator_tree_free(&tree);
}
