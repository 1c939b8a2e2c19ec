#include "inspect/inspector.h"

#include "program/slots.h"

#include <inttypes.h>

enum {
    PREVIEW_CHARACTERS = 60,
    EDGE_WIDTH = 24,
    // Of a longer path, text has this many steps at each end.
    STEPS_AT_EACH_END = 8,
};

void put_count(uint64_t count, int width)
{
    char text[sizeof "18,446,744,073,709,551,615"];
    char *start = text + sizeof text - 1;
    *start = '\0';
    for (int digits = 0; digits == 0 || count > 0; digits++, count /= 10) {
        if (digits > 0 && digits % 3 == 0) {
            *--start = ',';
        }
        *--start = (char)('0' + count % 10);
    }
    put_format("%*s", width, start);
}

void put_counted(uint64_t count, const char *thing)
{
    put_count(count, 0);
    put_format(" %s%s", thing, count == 1 ? "" : "s");
}

void put_heading(const char *text)
{
    put_char('\n');
    put_colored(COLOR_NAME, text);
    put_char('\n');
}

void put_left_out(const inspector *view, uint64_t rows)
{
    if (rows > view->chosen->limit && !view->chosen->json) {
        put("  ... and ");
        put_count(rows - view->chosen->limit, 0);
        put(" more; --limit 0 shows all\n");
    }
}

void put_object(inspector *view, uint32_t object)
{
    heap_object shown = heap_object_at(view->objects, object);
    put_address(shown.address);
    put("  ");
    put_escaped(type_name(&view->objects->types, shown.type));
    if (is_string(shown.type)) {
        put(" \"");
        put_escaped(string_text(shown, PREVIEW_CHARACTERS));
        put_char('"');
    }
}

void json_object_fields(inspector *view, uint32_t object)
{
    json_address("address", view->objects->addresses.items[object]);
    json_string("type", heap_type_name(view->objects, object));
}

void put_thread(const thread *shown)
{
    put_format("thread %" PRIu64, shown->id);
}

const char *handle_kind_name(handle_kind kind)
{
    static const char *const names[HANDLE_KINDS] = {"weak",   "weak-long", "strong",
                                                    "pinned", "counted",   "dependent"};
    return names[kind];
}

// --- Roots

static const char *variable_of(const inspector *view, const heap_root *root)
{
    return root->frame ? root_variable(&view->shot->target, root->frame, root->on_stack) : NULL;
}

static const char *describe_stack_root(const inspector *view, const heap_root *root)
{
    const process *target = &view->shot->target;
    const char *place = root->on_stack->flags & STACKWALK_ROOT_CONSERVATIVE
                            ? "a word that may be a reference"
                            : "held by the runtime";
    if (root->on_stack->has_slot) {
        place = variable_of(view, root) ? variable_of(view, root)
                                        : slot_place_text(target->core.cpu, root->on_stack->slot);
    }
    const char *name = root->frame ? frame_full_name(target, root->frame) : NULL;
    return keep_format("thread %" PRIu64 ": %s%s%s", root->owner->id, place, name ? " in " : "",
                       name ? name : "");
}

static const char *describe_static_root(inspector *view, const heap_root *root,
                                        const char *field_name)
{
    bool is_guess;
    const char *owner = static_owner(&view->owners, root->cell, &is_guess);
    if (owner && !is_guess && field_name && *field_name != '+') {
        return keep_format("static %s.%s", owner, field_name);
    }
    return keep_format("%s of %s%s", field_name ? "a static field" : "the static fields",
                       owner ? owner : "a class", is_guess ? " (a guess)" : "");
}

const char *describe_root(inspector *view, const heap_root *root, const char *field_name)
{
    switch (root->kind) {
    case ROOT_STATIC:
        return describe_static_root(view, root, field_name);
    case ROOT_THREAD_STATIC:
        return keep_format("thread %" PRIu64 ": a thread-static field", root->owner->id);
    case ROOT_STACK:
        return describe_stack_root(view, root);
    case ROOT_HANDLE:
        return keep_format("%s handle 0x%" PRIx64, handle_kind_name(root->handle->kind),
                           root->handle->address);
    default:
        return "the finalizer queue";
    }
}

void json_root(inspector *view, const char *key, const heap_root *root, const char *field_name)
{
    static const char *const kinds[] = {"static", "thread-static", "stack", "handle",
                                        "finalizer-queue"};
    json_open(key, '{');
    json_word("kind", kinds[root->kind]);
    json_string("description", describe_root(view, root, field_name));
    if (root->owner) {
        json_number("thread", (int64_t)root->owner->id);
    }
    if (root->kind == ROOT_STATIC) {
        bool is_guess;
        json_string("class", static_owner(&view->owners, root->cell, &is_guess));
        json_bool("guess", is_guess);
        json_string("field", field_name);
    } else if (root->kind == ROOT_STACK) {
        json_string("method", root->frame ? frame_name(&view->shot->target, root->frame) : NULL);
        json_string("variable", variable_of(view, root));
        json_bool("conservative", root->on_stack->flags & STACKWALK_ROOT_CONSERVATIVE);
    } else if (root->kind == ROOT_HANDLE) {
        json_word("handle", handle_kind_name(root->handle->kind));
        json_address("address", root->handle->address);
    }
    json_close('}');
}

// --- Paths

// The object that holds statics is the runtime's affair, so a path starts at the field's value.
static size_t first_step(const root_path *shown)
{
    bool has_statics = shown->root->kind == ROOT_STATIC || shown->root->kind == ROOT_THREAD_STATIC;
    return has_statics && shown->objects.count > 1;
}

static const char *edge_to(inspector *view, const root_path *shown, size_t step)
{
    return step > 0 ? edge_name(&view->fields, shown->objects.items[step - 1],
                                shown->objects.items[step])
                    : NULL;
}

void put_path(inspector *view, const root_path *shown)
{
    size_t first = first_step(shown);
    size_t count = shown->objects.count;
    put("  ");
    put_colored(COLOR_SLOT, describe_root(view, shown->root, edge_to(view, shown, first)));
    put_char('\n');
    for (size_t step = first; step < count; step++) {
        if (step == first + STEPS_AT_EACH_END && count - step > STEPS_AT_EACH_END + 1) {
            put("    ... ");
            put_counted(count - step - STEPS_AT_EACH_END, "more step");
            put_char('\n');
            step = count - STEPS_AT_EACH_END;
        }
        uint64_t start = output_position();
        put("    ");
        put_escaped(step > first ? edge_to(view, shown, step) : "");
        put_char(' ');
        pad_from(start, EDGE_WIDTH);
        put("-> ");
        put_object(view, shown->objects.items[step]);
        put_char('\n');
    }
}

void json_path(inspector *view, const root_path *shown)
{
    size_t first = first_step(shown);
    json_root(view, "root", shown->root, edge_to(view, shown, first));
    json_open("steps", '[');
    for (size_t step = first; step < shown->objects.count; step++) {
        json_open(NULL, '{');
        json_object_fields(view, shown->objects.items[step]);
        json_string("field", step > first ? edge_to(view, shown, step) : NULL);
        json_close('}');
    }
    json_close(']');
}
