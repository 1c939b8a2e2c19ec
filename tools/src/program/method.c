#include "program/method.h"

#include <inttypes.h>

static void add_offset(void *context, uint32_t offset)
{
    offset_list *offsets = context;
    VECTOR_PUSH(offsets, offset);
}

static void add_range(void *context, uint32_t start, uint32_t end)
{
    method *loaded = context;
    VECTOR_PUSH(&loaded->ranges, (code_range){start, end});
}

static void add_slot(void *context, gcinfo_slot slot)
{
    slot_list *slots = context;
    VECTOR_PUSH(slots, slot);
}

static gcinfo_error load_blob(method *loaded, gcinfo_blob blob)
{
    loaded->blob = blob;
    loaded->bodies.count = loaded->safepoints.count = loaded->ranges.count = 0;
    loaded->slots.count = loaded->returns.count = 0;
    gcinfo_error error = gcinfo_check_blob(&blob, &loaded->sizes);
    if (error.status) {
        return error;
    }
    gcinfo_read_header(&blob, &loaded->header);
    gcinfo_list_safepoints(&blob, add_offset, &loaded->safepoints);
    gcinfo_list_ranges(&blob, add_range, loaded);
    gcinfo_list_slots(&blob, add_slot, &loaded->slots);
    return error;
}

fault method_load(method *loaded, const program *app, const gcinfo_function *main_body)
{
    loaded->address = main_body->start;
    gcinfo_error error = load_blob(loaded, main_body->blob);
    if (error.status) {
        return (fault){"blob", describe_error(error)};
    }
    uint64_t length = 0;
    gcinfo_function body = *main_body;
    do {
        VECTOR_PUSH(&loaded->bodies, body);
        length += body.size;
    } while (length < loaded->header.code_length &&
             !program_find_method(app, loaded->address + length, &body).status &&
             body.start == loaded->address + length && body.method_start == loaded->address);

    gcinfo_bytes code = app->image.code;
    loaded->code = bytes_slice(code, loaded->address - code.address, length);
    if (length != loaded->header.code_length || (!loaded->code.data && !app->is_blob)) {
        return (fault){"length", keep_format("GCInfo gives a length of %" PRIu32
                                             " bytes, the unwind table %" PRIu64,
                                             loaded->header.code_length, length)};
    }
    return (fault){0};
}

void method_free(method *loaded)
{
    free(loaded->bodies.items);
    free(loaded->safepoints.items);
    free(loaded->ranges.items);
    free(loaded->slots.items);
    free(loaded->returns.items);
}

static uint32_t next_boundary(code_walk *walk)
{
    const method *subject = walk->subject;
    const offset_list *safepoints = &subject->safepoints;
    while (walk->next_safepoint < safepoints->count &&
           safepoints->items[walk->next_safepoint] <= walk->offset) {
        walk->next_safepoint++;
    }
    const gcinfo_function *body = method_body_at(subject, walk->offset);
    uint32_t end = (uint32_t)(body->start + body->size - subject->address);
    return walk->next_safepoint < safepoints->count
               ? (uint32_t)smaller(end, safepoints->items[walk->next_safepoint])
               : end;
}

stackwalk_instruction next_instruction(code_walk *walk)
{
    if (walk->offset == walk->limit) {
        walk->limit = next_boundary(walk);
    }
    gcinfo_bytes rest = bytes_from(walk->subject->code, walk->offset);
    stackwalk_instruction found = walk->subject->blob.target.cpu == GCINFO_X64
                                      ? stackwalk_x64_instruction(&rest)
                                      : stackwalk_arm64_instruction(&rest);
    if (found.length > walk->limit - walk->offset) {
        found = (stackwalk_instruction){.length = (uint8_t)(walk->limit - walk->offset),
                                        .kind = STACKWALK_INSTRUCTION_INVALID};
    }
    walk->offset += found.length;
    return found;
}

void method_find_returns(method *loaded)
{
    const offset_list *safepoints = &loaded->safepoints;
    loaded->returns.count = 0;
    code_walk walk = {.subject = loaded};
    for (size_t next = 0; next <= safepoints->count; next++) {
        bool is_safepoint = next < safepoints->count;
        uint32_t end = is_safepoint ? safepoints->items[next] : loaded->header.code_length;
        while (walk.offset < smaller(end, loaded->code.size)) {
            if (next_instruction(&walk).kind == STACKWALK_INSTRUCTION_CALL &&
                !(is_safepoint && walk.offset == end)) {
                VECTOR_PUSH(&loaded->returns, walk.offset);
            }
        }
        if (is_safepoint) {
            VECTOR_PUSH(&loaded->returns, end);
        }
    }
}

const gcinfo_function *method_body_at(const method *loaded, uint32_t offset)
{
    const gcinfo_function *body = loaded->bodies.items;
    for (size_t count = loaded->bodies.count; count > 1; count -= count / 2) {
        body += body[count / 2].start - loaded->address <= offset ? count / 2 : 0;
    }
    return body;
}

size_t method_tracked_count(const method *loaded)
{
    size_t count = loaded->slots.count;
    while (count > 0 && (loaded->slots.items[count - 1].flags & GCINFO_SLOT_UNTRACKED)) {
        count--;
    }
    return count;
}

gcinfo_error find_live_slots(const gcinfo_blob *blob, gcinfo_query query, live_set *live)
{
    live->slots.count = 0;
    return gcinfo_live_slots(blob, query, add_slot, &live->slots, &live->state);
}

void method_live_slots(const method *loaded, uint32_t offset, gcinfo_frame_kind frame,
                       live_set *live)
{
    uint32_t instruction_offset = frame == GCINFO_FRAME_CALLER && offset ? offset - 1 : offset;
    gcinfo_query query = {offset, frame, method_body_at(loaded, instruction_offset)->body};
    find_live_slots(&loaded->blob, query, live);
}

static bool is_selected(program *app, const string_list *patterns, uint64_t address)
{
    for (size_t i = 0; i < patterns->count; i++) {
        // Full names cost more, and only they have parameters and type arguments.
        const char *pattern = patterns->items[i];
        const char *full_name = strpbrk(pattern, "(<") ? full_name_of(&app->names, address) : NULL;
        if (names_any(&app->names, address, name_matches, pattern) ||
            (full_name && name_matches(pattern, full_name))) {
            return true;
        }
    }
    return patterns->count == 0;
}

// What is wrong with a row of the method table, if anything.
static const char *row_fault(const program *app, const gcinfo_function *function,
                             gcinfo_error error, uint64_t last_method)
{
    bool is_native = !bytes_contain(app->image.code, function->start);
    if (error.status) {
        bool is_foreign = is_native && error.status == GCINFO_UNSUPPORTED_UNWIND_RECORD;
        return is_foreign ? NULL : describe_error(error);
    }
    if (!is_native && function->body != GCINFO_BODY_MAIN && function->method_start != last_method) {
        return "a funclet that does not follow its method";
    }
    return NULL;
}

void for_each_method(program *app, const string_list *patterns, method_visitor visit, void *context)
{
    method loaded = {0};
    size_t visited = 0;
    uint64_t last_method = 0;
    for (uint32_t position = 0; position < program_function_count(app); position++) {
        gcinfo_function function = {0};
        gcinfo_error error = program_function_at(app, position, &function);
        fault found = {"tables", row_fault(app, &function, error, last_method)};
        if (!found.message &&
            (error.status || !function.is_managed || function.body != GCINFO_BODY_MAIN)) {
            continue;
        }
        loaded.address = last_method = function.start;
        if (is_selected(app, patterns, function.start)) {
            visit(context, &loaded, found.message ? found : method_load(&loaded, app, &function));
            visited++;
        }
    }
    method_free(&loaded);
    if (visited == 0) {
        report_error(patterns->count ? "no method's name matches" : "no managed methods");
    }
}
