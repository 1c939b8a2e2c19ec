#include "method.h"

#include "code/instruction.h"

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

const char *method_load_blob(method *loaded, gcinfo_blob blob)
{
    loaded->blob = blob;
    loaded->bodies.count = loaded->safepoints.count = loaded->ranges.count = 0;
    loaded->slots.count = loaded->returns.count = 0;
    loaded->code = (gcinfo_bytes){0};
    gcinfo_error error = gcinfo_check_blob(&blob, &loaded->sizes);
    if (error.status) {
        return describe_error(error);
    }
    gcinfo_read_header(&blob, &loaded->header);
    gcinfo_list_safepoints(&blob, add_offset, &loaded->safepoints);
    gcinfo_list_ranges(&blob, add_range, loaded);
    gcinfo_list_slots(&blob, add_slot, &loaded->slots);
    return NULL;
}

const char *method_load(method *loaded, const program *app, const gcinfo_function *main_body)
{
    loaded->address = main_body->start;
    const char *fault = method_load_blob(loaded, main_body->blob);
    if (fault) {
        return fault;
    }
    uint64_t length = 0;
    gcinfo_function body = *main_body;
    do {
        VECTOR_PUSH(&loaded->bodies, body);
        length += body.size;
    } while (length < loaded->header.code_length &&
             !gcinfo_find_method(&app->image, loaded->address + length, &body).status &&
             body.start == loaded->address + length && body.method_start == loaded->address);

    gcinfo_bytes code = app->image.code;
    loaded->code = bytes_slice(code, loaded->address - code.address, length);
    if (length != loaded->header.code_length || !loaded->code.data) {
        return keep_format("GCInfo gives a length of %" PRIu32 " bytes, the unwind table %" PRIu64,
                           loaded->header.code_length, length);
    }
    return NULL;
}

void method_free(method *loaded)
{
    free(loaded->bodies.items);
    free(loaded->safepoints.items);
    free(loaded->ranges.items);
    free(loaded->slots.items);
    free(loaded->returns.items);
}

// A safepoint is a known boundary, so no instruction is read across one.
void method_find_returns(method *loaded)
{
    const offset_list *safepoints = &loaded->safepoints;
    loaded->returns.count = 0;
    uint32_t offset = 0;
    for (size_t next = 0; next <= safepoints->count; next++) {
        bool is_safepoint = next < safepoints->count;
        uint32_t end = is_safepoint ? safepoints->items[next] : loaded->header.code_length;
        while (loaded->code.data && offset < end) {
            gcinfo_bytes rest = {loaded->code.data + offset, loaded->code.size - offset, 0};
            instruction found = measure_instruction(loaded->blob.target.cpu, &rest);
            offset = (uint32_t)smaller(offset + found.length, end);
            if (found.kind == INSTRUCTION_CALL && !(is_safepoint && offset == end)) {
                VECTOR_PUSH(&loaded->returns, offset);
            }
        }
        if (is_safepoint) {
            VECTOR_PUSH(&loaded->returns, end);
        }
    }
}

gcinfo_body_kind method_body_at(const method *loaded, uint32_t offset)
{
    const gcinfo_function *body = loaded->bodies.items;
    if (loaded->bodies.count == 0) {
        return GCINFO_BODY_MAIN;
    }
    for (size_t count = loaded->bodies.count; count > 1; count -= count / 2) {
        body += body[count / 2].start - loaded->address <= offset ? count / 2 : 0;
    }
    return body->body;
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
    gcinfo_query query = {offset, frame, method_body_at(loaded, instruction_offset)};
    find_live_slots(&loaded->blob, query, live);
}

static bool is_selected(program *app, const options *chosen, uint64_t address)
{
    for (size_t i = 0; i < chosen->patterns.count; i++) {
        if (names_match(&app->names, address, chosen->patterns.items[i])) {
            return true;
        }
    }
    return chosen->patterns.count == 0;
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

size_t for_each_method(program *app, const options *chosen, method_visitor visit, void *context)
{
    program_build_index(app);
    method loaded = {0};
    size_t visited = 0;
    uint64_t last_method = 0;
    for (uint32_t position = 0; position < gcinfo_function_count(&app->image); position++) {
        gcinfo_function function = {0};
        gcinfo_error error = gcinfo_function_at(&app->image, position, &function);
        const char *fault = row_fault(app, &function, error, last_method);
        if (!fault && (error.status || !function.is_managed || function.body != GCINFO_BODY_MAIN)) {
            continue;
        }
        loaded.address = last_method = function.start;
        if (is_selected(app, chosen, function.start)) {
            visit(context, &loaded, fault ? fault : method_load(&loaded, app, &function));
            visited++;
        }
    }
    method_free(&loaded);
    if (visited == 0) {
        report_error(chosen->patterns.count ? "no method's name matches" : "no managed methods");
    }
    return visited;
}
