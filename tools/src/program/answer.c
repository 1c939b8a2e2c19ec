#include "program/answer.h"

typedef struct neighbours {
    const answer *found;
    uint32_t unit;       // the smallest step between instructions
    uint32_t range_bias; // before .NET 10 a caller is looked up just before its return address
    int64_t before;
    int64_t after;
} neighbours;

static void consider_offset(void *context, uint32_t offset)
{
    neighbours *near = context;
    if (offset < near->found->offset && offset > near->before) {
        near->before = offset;
    }
    if (offset > near->found->offset && offset < near->after) {
        near->after = offset;
    }
}

static void consider_range(void *context, uint32_t start, uint32_t end)
{
    neighbours *near = context;
    uint32_t aligned = near->found->offset - near->found->offset % near->unit;
    const uint32_t candidates[] = {start + near->range_bias, end - near->unit + near->range_bias,
                                   aligned, aligned + near->unit};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (candidates[i] - near->range_bias - start < end - start) {
            consider_offset(near, candidates[i]);
        }
    }
}

static void find_nearest(answer *found)
{
    const gcinfo_blob *blob = &found->function.blob;
    gcinfo_frame_kind frame = found->asked.frame;
    neighbours near = {.found = found, .before = -1, .after = INT64_MAX};
    near.unit = blob->target.cpu == GCINFO_ARM64 ? sizeof(uint32_t) : 1;
    if (frame == GCINFO_FRAME_CALLER && blob->target.version < GCINFO_NET10) {
        near.range_bias = near.unit;
    }
    if (frame == GCINFO_FRAME_CALLER ||
        (frame == GCINFO_FRAME_INTERRUPTED && blob->target.version > GCINFO_NET8)) {
        gcinfo_list_safepoints(blob, consider_offset, &near);
    }
    gcinfo_list_ranges(blob, consider_range, &near);
    if (near.before >= 0) {
        found->nearest[found->nearest_count++] =
            found->function.method_start + (uint64_t)near.before;
    }
    if (near.after != INT64_MAX) {
        found->nearest[found->nearest_count++] =
            found->function.method_start + (uint64_t)near.after;
    }
}

// Returns null, or what is wrong with the method.
static const char *load_method_at(answerer *source, uint64_t address)
{
    gcinfo_function main_body;
    gcinfo_error error = program_find_method(source->app, address, &main_body);
    return error.status ? describe_error(error)
                        : method_load(&source->scratch, source->app, &main_body).message;
}

// A query reads little of a blob, so damage elsewhere in it could give a wrong answer unnoticed.
static const char *check_method(answerer *source, uint64_t address)
{
    if (address_map_get(&source->sound_methods, address)) {
        return NULL;
    }
    const char *damage = load_method_at(source, address);
    if (!damage) {
        address_map_set(&source->sound_methods, address, true);
    }
    return damage;
}

static const char *lookup_failure(gcinfo_error error)
{
    if (error.status == GCINFO_OUTSIDE_METHOD) {
        return gcinfo_status_message(error.status);
    }
    if (error.status == GCINFO_NOT_MANAGED) {
        return "outside managed code";
    }
    return error.status == GCINFO_NO_FUNCTION ? "outside managed code: between methods"
                                              : describe_error(error);
}

// Answers from the body that holds `inside`. Returns null, or why that failed.
static const char *answer_from(answerer *source, uint64_t inside, answer *found)
{
    gcinfo_function *function = &found->function;
    gcinfo_error error = program_find_method(source->app, inside, function);
    found->has_method = !error.status;
    found->live.state = GCINFO_UNRECORDED;
    if (error.status) {
        return lookup_failure(error);
    }
    found->offset = (uint32_t)(found->asked.address - function->method_start);
    const char *damage = check_method(source, function->method_start);
    if (damage) {
        return damage;
    }
    gcinfo_query query = {found->offset, found->asked.frame, function->body};
    error = find_live_slots(&function->blob, query, &found->live);
    return error.status ? describe_error(error) : NULL;
}

// A call may be a body's last instruction, so a return address belongs to the byte before it. But
// a method's own address, unless it is such a return address, means that method.
static const char *answer_for_caller(answerer *source, answer *found)
{
    uint64_t address = found->asked.address;
    const char *failure = answer_from(source, address - 1, found);
    bool is_inside = found->has_method && address - found->function.start < found->function.size;
    gcinfo_function next;
    if (is_inside || is_recorded(found->live.state) ||
        program_find_method(source->app, address, &next).status || next.method_start != address) {
        return failure;
    }
    return answer_from(source, address, found);
}

const answer *find_answer(answerer *source, request asked)
{
    answer *found = &source->latest;
    found->asked = asked;
    found->nearest_count = 0;
    if (asked.fault) {
        found->has_method = false;
        found->is_failure = true;
        found->reason = asked.fault;
        found->live.state = GCINFO_UNRECORDED;
        return found;
    }
    found->reason = asked.frame == GCINFO_FRAME_CALLER ? answer_for_caller(source, found)
                                                       : answer_from(source, asked.address, found);
    found->is_failure = found->reason != NULL;
    if (!found->is_failure && !is_recorded(found->live.state)) {
        find_nearest(found);
        if (asked.frame == GCINFO_FRAME_INTERRUPTED) {
            found->reason = "a thread may not be scanned here";
        }
    }
    return found;
}

method *load_answered_method(answerer *source)
{
    load_method_at(source, source->latest.function.method_start);
    return &source->scratch;
}

void answerer_free(answerer *source)
{
    address_map_free(&source->sound_methods);
    method_free(&source->scratch);
    free(source->latest.live.slots.items);
}
