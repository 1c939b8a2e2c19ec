#include "paste/requests.h"

#include "paste/placement.h"

#include "support/text.h"

#include <inttypes.h>
#include <limits.h>

enum {
    CANDIDATES_SHOWN = 8
};

typedef struct resolver {
    program *app;
    const paste_options *chosen;
    fitter fits;
    pasted_list items;
    const char *module;
    uint64_t slide;
    code_span_list spans;
    size_t callers_at_calls;
    size_t callers_elsewhere;
} resolver;

// --- Names

static bool is_recorded_in(resolver *state, uint64_t start, request asked)
{
    const answer *found = find_answer(&state->fits.answers, asked);
    return !found->is_failure && found->function.method_start == start &&
           is_recorded(found->live.state);
}

// Overloads and instances of a generic method share a name. The offset may fit only one of them.
static void keep_fitting_candidates(resolver *state, uint64_t offset, gcinfo_frame_kind kind)
{
    address_list *candidates = &state->fits.candidates;
    size_t kept = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        uint64_t start = candidates->items[i];
        if (is_recorded_in(state, start, (request){start + offset, kind, NULL})) {
            candidates->items[kept++] = start;
        }
    }
    candidates->count = kept > 0 ? kept : candidates->count;
}

static const char *describe_ambiguity(const address_list *candidates, const char *name,
                                      uint64_t offset)
{
    const char *text =
        keep_format("%zu functions are named '%s'; give one of", candidates->count, name);
    for (size_t i = 0; i < smaller(candidates->count, CANDIDATES_SHOWN); i++) {
        text = keep_format("%s 0x%" PRIx64, text, candidates->items[i] + offset);
    }
    return candidates->count > CANDIDATES_SHOWN ? keep_format("%s ...", text) : text;
}

// The candidates are the functions that have the name.
static request choose_candidate(resolver *state, const char *name, uint64_t offset,
                                gcinfo_frame_kind kind)
{
    const address_list *candidates = &state->fits.candidates;
    request asked = {.frame = kind};
    if (candidates->count > 1) {
        keep_fitting_candidates(state, offset, kind);
    }
    if (candidates->count == 0) {
        asked.fault = keep_format("nothing is named '%s'", name);
    } else if (candidates->count > 1) {
        asked.fault = describe_ambiguity(candidates, name, offset);
    } else {
        asked.address = candidates->items[0] + offset;
    }
    return asked;
}

static request resolve_entry(resolver *state, const pasted *item)
{
    if (!item->name) {
        return (request){item->number - state->slide, state->chosen->frame, NULL};
    }
    names_find(&state->app->names, item->name, &state->fits.candidates);
    if (state->fits.candidates.count == 0 && strpbrk(item->name, "(<")) {
        find_full_name(&state->app->names, item->name, &state->fits.candidates);
    }
    if (state->fits.candidates.count == 0 && item->number == 0) {
        report_usage("%s'%.200s' is neither a hexadecimal address nor a name in the file",
                     pasted_origin(item->line), item->name);
    }
    return choose_candidate(state, item->name, item->number, state->chosen->frame);
}

// --- Lines of source

static void add_request(request_list *list, request asked)
{
    VECTOR_PUSH(&list->requests, (pasted_request){.asked = asked});
}

// FILE:LINE means the return address of each call on that line. If it has none, or the user asks
// about interrupted code, it means the first instruction of each stretch of its code.
static void add_source_line(resolver *state, const char *file, int line, request_list *list)
{
    code_span_list *spans = &state->spans;
    debug_info_find_line(&state->app->source, file, line, spans);
    size_t earlier_count = list->requests.count;
    gcinfo_frame_kind kind = state->chosen->frame;
    for (size_t i = 0; kind == GCINFO_FRAME_CALLER && i < spans->count; i++) {
        gcinfo_bytes code = state->app->image.code;
        uint64_t end = smaller(spans->items[i].end, code.address + code.size);
        for (uint64_t address = larger(spans->items[i].start, code.address) + 1; address <= end;
             address++) {
            if (is_return_address(&state->fits, address)) {
                add_request(list, (request){address, kind, NULL});
            }
        }
    }
    bool has_calls = list->requests.count > earlier_count;
    for (size_t i = 0; !has_calls && i < spans->count; i++) {
        add_request(list,
                    (request){spans->items[i].start,
                              kind == GCINFO_FRAME_CALLER ? GCINFO_FRAME_INTERRUPTED : kind, NULL});
    }
    if (spans->count == 0) {
        add_request(
            list,
            (request){.fault = keep_format(
                          state->app->source.file.data
                              ? "no code is at %s:%d"
                              : "%s:%d: lines need the DWARF of a Linux program, or its debug file",
                          file, line)});
    }
}

static void add_entry(resolver *state, const pasted *item, request_list *list)
{
    const char *colon = item->name && item->number == 0 ? strrchr(item->name, ':') : NULL;
    if (colon && colon[1] && !colon[1 + strspn(colon + 1, DIGITS)]) {
        int line = (int)smaller(strtoul(colon + 1, NULL, 10), INT_MAX);
        add_source_line(state, keep_string(item->name, (size_t)(colon - item->name)), line, list);
    } else {
        add_request(list, resolve_entry(state, item));
    }
}

// --- Frames

// --interrupted and --faulted say how the innermost frame stopped.
static gcinfo_frame_kind kind_of(const resolver *state, const pasted_frame *frame)
{
    if (frame->stop != STOP_AT_CALL && state->chosen->frame != GCINFO_FRAME_CALLER) {
        return state->chosen->frame;
    }
    if (frame->stop == STOP_INTERRUPTED) {
        return GCINFO_FRAME_INTERRUPTED;
    }
    return frame->stop == STOP_FAULTED ? GCINFO_FRAME_FAULTED : GCINFO_FRAME_CALLER;
}

static void require_same_build_id(const resolver *state, const pasted *item)
{
    const char *theirs = item->frame->build_id;
    gcinfo_bytes id = state->app->file.build_id;
    if (theirs && id.size > 0 && strcasecmp(theirs, build_id_text(id)) != 0) {
        report_fatal("%sthe backtrace is from another build: its build id is %.200s, and the "
                     "file's %s",
                     pasted_origin(item->line), theirs, build_id_text(id));
    }
}

// Where symbols are stripped, a debugger counts from the nearest export, however far that is.
static bool counts_from_name(resolver *state, const pasted_frame *frame, uint64_t address)
{
    names_find(&state->app->names, frame->name, &state->fits.candidates);
    return frame->has_name_offset && state->fits.candidates.count == 1 &&
           state->fits.candidates.items[0] + frame->name_offset == address;
}

static void require_same_name(resolver *state, const pasted *item, request asked)
{
    const pasted_frame *frame = item->frame;
    uint64_t inside = asked.address - (asked.frame == GCINFO_FRAME_CALLER);
    if (!frame->name || agrees_with_name(&state->fits, frame->name, inside) ||
        counts_from_name(state, frame, asked.address)) {
        return;
    }
    gcinfo_function body;
    const char *found = program_find_method(state->app, inside, &body).status
                            ? NULL
                            : names_lookup(&state->app->names, body.method_start);
    report_fatal(
        "%sthe backtrace is from another build%s: it has %.200s where this file has %.200s",
        pasted_origin(item->line), state->chosen->has_load_address ? " or load address" : "",
        frame->name, found ? found : "no method of that name");
}

// Returns false for a frame that is not in the program's managed code.
static bool locate_frame(resolver *state, const pasted *item, request *asked)
{
    const pasted_frame *frame = item->frame;
    program *app = state->app;
    if (frame->has_module_offset) {
        asked->address = address_of_module_offset(app, frame);
    } else if (frame->has_address) {
        asked->address = frame->address - state->slide;
    }
    bool has_address = frame->has_module_offset || frame->has_address;
    bool is_managed =
        has_address &&
        bytes_contain(app->image.code, asked->address - (asked->frame == GCINFO_FRAME_CALLER));
    // With no load address, a name and an offset still say where the frame is.
    bool is_placed = frame->has_module_offset || state->slide != 0 || is_managed;
    if (!frame->has_name_offset || (has_address && is_placed)) {
        require_same_name(state, item, *asked);
        return is_managed;
    }
    names_find(&app->names, frame->name, &state->fits.candidates);
    if (state->fits.candidates.count == 0 && !frame->is_dotnet && !is_method_symbol(frame->name)) {
        return false;
    }
    if (frame->signature) {
        keep_same_parameters(&state->fits, frame->signature);
    }
    *asked = choose_candidate(state, frame->name, frame->name_offset, asked->frame);
    return asked->fault || bytes_contain(app->image.code, asked->address - 1);
}

// A frame that waits in a call is at a return address, unless the code is not what the process ran.
static void settle_return_address(resolver *state, const pasted_frame *frame, request *asked)
{
    uint64_t address = return_address_near(&state->fits, frame, asked->address);
    if (address) {
        asked->address = address;
        state->callers_at_calls++;
    } else if (frame->stop == STOP_AT_CALL_OR_FAULTED) {
        asked->frame = GCINFO_FRAME_FAULTED;
    } else {
        asked->fault = keep_format("0x%" PRIx64 " does not follow a call: the backtrace is from "
                                   "another build, or was unwound wrongly",
                                   asked->address);
        state->callers_elsewhere++;
    }
}

// In another build, some frames would follow a call by chance and get answers that mean nothing.
static void require_most_callers_at_calls(const resolver *state)
{
    if (state->callers_elsewhere > 1 && state->callers_elsewhere > state->callers_at_calls) {
        report_fatal(
            "the backtrace is from another build: %zu of its %zu callers do not follow a call here",
            state->callers_elsewhere, state->callers_elsewhere + state->callers_at_calls);
    }
}

static pasted_request resolve_frame(resolver *state, const pasted *item)
{
    const pasted_frame *frame = item->frame;
    pasted_request found = {
        .asked.frame = kind_of(state, frame), .frame = frame, .is_foreign = true};
    if (!frame_has_place(frame) || !is_in_module(frame, state->module)) {
        return found;
    }
    require_same_build_id(state, item);
    found.is_foreign = !locate_frame(state, item, &found.asked);
    if (!found.is_foreign && !found.asked.fault && found.asked.frame == GCINFO_FRAME_CALLER) {
        settle_return_address(state, frame, &found.asked);
    }
    return found;
}

void read_requests(program *app, const paste_options *chosen, request_list *list)
{
    static resolver state; // static, as in main.c
    state = (resolver){.app = app, .chosen = chosen, .fits.answers.app = app};
    const char *path = app->is_blob ? "blob" : app->file.path;
    read_pasted(chosen, path, &state.items);
    state.module = app->is_blob ? path : choose_module(&state.fits, &state.items);
    state.slide = chosen->has_load_address ? chosen->load_address - app->file.base
                                           : choose_slide(&state.fits, &state.items, state.module);
    *list = (request_list){.slide = state.slide};
    for (size_t i = 0; i < state.items.count; i++) {
        const pasted *item = &state.items.items[i];
        if (item->frame) {
            pasted_request found = resolve_frame(&state, item);
            VECTOR_PUSH(&list->requests, found);
        } else {
            add_entry(&state, item, list);
        }
    }
    require_most_callers_at_calls(&state);
    fitter_free(&state.fits);
    free(state.items.items);
    free(state.spans.items);
}
