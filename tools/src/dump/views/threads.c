// Each thread of a core file: its frames, and the object in each live slot.
#include "dump/views/views.h"

#include "heap/damage.h"
#include "program/slots.h"
#include "support/json.h"

#include <inttypes.h>

enum {
    SLOT_WIDTH = 28,
    PREVIEW_CHARACTERS = 60,
};

typedef struct thread_view {
    snapshot *shot;
    const process *target;
    heap *objects;
    uint64_t bad_slots;
} thread_view;

// What a root holds.
typedef struct root_value {
    uint32_t object;   // or NO_OBJECT
    const char *type;  // or null
    const char *fault; // why it should be an object and is not, or null
} root_value;

// Where the heap cannot be read, a value is taken for an object if it starts with a method table.
static root_value value_of(thread_view *view, const stack_root *root)
{
    heap *objects = view->objects;
    root_value value = {.object = object_of_stack_root(objects, root)};
    if (value.object != NO_OBJECT) {
        value.type = heap_type_name(objects, value.object);
    } else if (is_bad_stack_root(objects, root)) {
        value.fault = why_no_object(objects, root->value);
    } else if (root->value != 0 && !(root->flags & STACKWALK_ROOT_INTERIOR)) {
        heap_type *type = type_from_word(&objects->types, process_word(view->target, root->value));
        value.type = type && !type->is_free ? type_name(&objects->types, type) : NULL;
        bool may_be_missing = objects->layout.collector || view->target->core.is_truncated;
        value.fault = value.type || may_be_missing ? NULL : "points to no object";
    }
    view->bad_slots += value.fault != NULL;
    return value;
}

// Most of the words that are scanned conservatively are no reference, and are not worth a line.
static bool is_shown(const stack_root *root, root_value value)
{
    return root->has_slot || value.type || value.fault;
}

static const char *text_of(thread_view *view, root_value value)
{
    if (value.object == NO_OBJECT || !is_string(heap_object_at(view->objects, value.object).type)) {
        return NULL;
    }
    return string_text(heap_object_at(view->objects, value.object), PREVIEW_CHARACTERS);
}

static const char *state_of(const thread *shown)
{
    if (!shown->record) {
        return "native";
    }
    if (!shown->record->transition_frame) {
        return "running";
    }
    bool is_interrupted =
        shown->frames.count > 0 && shown->frames.items[0].walked.stop == STACKWALK_INTERRUPTED;
    return is_interrupted ? "suspended" : "in native code";
}

static uint32_t exception_of(thread_view *view, const thread *shown)
{
    return shown->record ? heap_find(view->objects, shown->record->newest_exception) : NO_OBJECT;
}

// The roots after those of the last frame.
static thread_frame outside_frames(const thread *shown)
{
    const thread_frame *last =
        shown->frames.count ? &shown->frames.items[shown->frames.count - 1] : NULL;
    size_t first = last ? last->first_root + last->root_count : 0;
    return (thread_frame){.first_root = first, .root_count = shown->roots.count - first};
}

// --- JSON

static void json_roots(thread_view *view, const char *key, const thread *shown,
                       const thread_frame *frame)
{
    json_open(key, '[');
    for (size_t i = 0; i < frame->root_count; i++) {
        const stack_root *root = &shown->roots.items[frame->first_root + i];
        root_value value = value_of(view, root);
        if (!is_shown(root, value)) {
            continue;
        }
        json_open(NULL, '{');
        if (root->has_slot) {
            json_slot_fields(view->target->core.cpu, root->slot);
        }
        json_address("value", root->value);
        json_string("type", value.type);
        json_string("variable", root_variable(view->target, frame, root));
        json_bool("valid", !value.fault);
        json_bool("conservative", root->flags & STACKWALK_ROOT_CONSERVATIVE);
        if (value.object != NO_OBJECT) {
            json_address("object", view->objects->addresses.items[value.object]);
        }
        if (value.fault || text_of(view, value)) {
            json_string(value.fault ? "reason" : "text",
                        value.fault ? value.fault : text_of(view, value));
        }
        json_close('}');
    }
    json_close(']');
}

static void json_frame(thread_view *view, const thread *shown, size_t number)
{
    const process *target = view->target;
    const thread_frame *frame = &shown->frames.items[number];
    const stackwalk_frame *walked = &frame->walked;
    json_begin_record("frame");
    json_number("thread", (int64_t)shown->id);
    json_number("number", (int64_t)number);
    json_address("address", walked->pc - (is_in_program(target, walked->pc) ? target->slide : 0));
    json_address("runtime_address", walked->pc);
    json_address("stack_pointer", walked->sp);
    json_string("name", frame_name(target, frame));
    json_string("full_name", frame_full_name(target, frame));
    json_bool("native", !walked->method_start);
    if (walked->method_start) {
        json_address("method", walked->method_start - target->slide);
        json_number("offset", (int64_t)(walked->pc - walked->method_start));
        json_word("body", body_name(walked->body));
        json_word("frame", frame_kind_name(frame_kind_of(frame)));
        json_source_line(target->app, frame_code_address(target, frame));
    }
    json_roots(view, "live", shown, frame);
    json_end_record();
}

static void json_thread(thread_view *view, const thread *shown)
{
    json_begin_record("thread");
    json_number("id", (int64_t)shown->id);
    json_word("state", state_of(shown));
    json_string("signal", crash_signal_name(shown));
    uint32_t exception = exception_of(view, shown);
    if (exception == NO_OBJECT) {
        json_null("exception");
    } else {
        json_open("exception", '{');
        json_address("address", shown->record->newest_exception);
        json_string("type", heap_type_name(view->objects, exception));
        json_string("message", exception_message(view->objects, exception));
        json_close('}');
    }
    json_string("failure", shown->failure.status ? describe_error(shown->failure) : NULL);
    thread_frame outside = outside_frames(shown);
    json_roots(view, "roots", shown, &outside);
    json_end_record();
    for (size_t i = 0; i < shown->frames.count; i++) {
        json_frame(view, shown, i);
    }
}

// --- Text

static void put_root(thread_view *view, const thread_frame *frame, const stack_root *root,
                     root_value value)
{
    uint64_t start = output_position();
    put("        ");
    if (root->has_slot) {
        put_slot(view->target->core.cpu, root->slot);
    } else {
        put(root->flags & STACKWALK_ROOT_CONSERVATIVE ? "(conservative)" : "(runtime)");
    }
    put_char(' ');
    pad_from(start, SLOT_WIDTH);
    const char *variable = root_variable(view->target, frame, root);
    put_escaped(variable ? keep_format("%s = ", variable) : "");
    if (root->value == 0) {
        put("null\n");
        return;
    }
    put_address(root->value);
    put("  ");
    if (value.fault) {
        put_colored(COLOR_ALERT, keep_format("BAD: %s", value.fault));
    } else if (!value.type) {
        put_colored(COLOR_NOTE,
                    view->objects->layout.collector && (root->flags & STACKWALK_ROOT_INTERIOR)
                        ? "in no object"
                        : "type unknown");
    } else {
        put(value.object != NO_OBJECT && view->objects->addresses.items[value.object] != root->value
                ? "inside "
                : "");
        put_escaped(value.type);
        put_escaped(text_of(view, value) ? keep_format(" \"%s\"", text_of(view, value)) : "");
    }
    put_char('\n');
}

static void put_roots(thread_view *view, const thread *shown, const thread_frame *frame)
{
    for (size_t i = 0; i < frame->root_count; i++) {
        const stack_root *root = &shown->roots.items[frame->first_root + i];
        root_value value = value_of(view, root);
        if (is_shown(root, value)) {
            put_root(view, frame, root, value);
        }
    }
}

static void put_frame(thread_view *view, const thread *shown, size_t number)
{
    const process *target = view->target;
    const thread_frame *frame = &shown->frames.items[number];
    const char *name = frame_full_name(target, frame);
    put_format("  #%-3zu ", number);
    put_address(frame->walked.pc);
    put("  ");
    if (!frame->walked.method_start) {
        put_colored(COLOR_NOTE, name ? name : "(native code)");
    } else {
        put_name(target->app, frame->walked.method_start - target->slide);
        put_signed_hex((int64_t)(frame->walked.pc - frame->walked.method_start));
        put(frame->walked.body == GCINFO_BODY_MAIN
                ? ""
                : keep_format(" (%s)", body_name(frame->walked.body)));
        put(frame_kind_of(frame) == GCINFO_FRAME_CALLER
                ? ""
                : keep_format(" (%s)", frame_kind_name(frame_kind_of(frame))));
        put_source_line(target->app, frame_code_address(target, frame));
    }
    put_char('\n');
    put_roots(view, shown, frame);
}

static void put_thread(thread_view *view, const thread *shown)
{
    put_char('\n');
    put_colored(COLOR_NAME, keep_format("Thread %" PRIu64, shown->id));
    put_format(", %s", shown->record ? state_of(shown) : "which has run no managed code");
    put_colored(COLOR_ALERT, crash_signal_name(shown)
                                 ? keep_format(", crashed with %s", crash_signal_name(shown))
                                 : "");
    put_char('\n');
    uint32_t exception = exception_of(view, shown);
    if (exception != NO_OBJECT) {
        const char *message = exception_message(view->objects, exception);
        put_escaped(keep_format("  exception %s: %s", heap_type_name(view->objects, exception),
                                message ? message : ""));
        put_char('\n');
    }
    for (size_t i = 0; i < shown->frames.count; i++) {
        put_frame(view, shown, i);
    }
    thread_frame outside = outside_frames(shown);
    put_roots(view, shown, &outside);
}

void show_threads(program *app, const options *chosen)
{
    static snapshot shot; // static, as in main.c
    snapshot_open(&shot, app, chosen->core, false);
    if (snapshot_heap_fault(&shot)) {
        report_warning("%s; so slots are checked only for a type", snapshot_heap_fault(&shot));
    }
    show_image(app, chosen);
    thread_view view = {&shot, &shot.target, &shot.objects, 0};
    for (size_t i = 0; i < shot.threads.threads.count; i++) {
        (chosen->json ? json_thread : put_thread)(&view, &shot.threads.threads.items[i]);
    }
    if (view.bad_slots > 0) {
        report_error("%" PRIu64 " live slot%s no valid object", view.bad_slots,
                     view.bad_slots > 1 ? "s hold" : " holds");
    }
    snapshot_close(&shot);
}
