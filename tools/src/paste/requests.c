#include "paste/requests.h"

#include "paste/paste.h"
#include "program/answer.h"

#include <inttypes.h>

// Where gdb, which turns randomisation off, has Linux load a position-independent program.
#define GDB_X64_LOAD_ADDRESS 0x555555554000
#define GDB_ARM64_LOAD_ADDRESS 0xaaaaaaaa0000

enum {
    PAGE_SIZE = 4096,
    CANDIDATES_SHOWN = 8,
};

typedef struct resolver {
    program *app;
    answerer answers;
    pasted_list items;
    address_list candidates;
} resolver;

static bool is_debugger_frame(const pasted *item)
{
    return item->is_backtrace && item->kind == PASTED_ADDRESS;
}

static bool has_managed_frame(const resolver *state, uint64_t slide)
{
    for (size_t i = 0; i < state->items.count; i++) {
        const pasted *item = &state->items.items[i];
        if (is_debugger_frame(item) &&
            bytes_contain(state->app->image.code, item->number - slide)) {
            return true;
        }
    }
    return false;
}

// A file is loaded whole pages away, so a frame in a named method of less than a page tells where.
static bool slide_from_name(resolver *state, const pasted *item, uint64_t *slide)
{
    gcinfo_function function;
    if (!is_debugger_frame(item) || !item->name) {
        return false;
    }
    names_find(&state->app->names, item->name, &state->candidates);
    gcinfo_header header;
    if (state->candidates.count != 1 ||
        program_find_method(state->app, state->candidates.items[0], &function).status ||
        gcinfo_read_header(&function.blob, &header).status || header.code_length >= PAGE_SIZE) {
        return false;
    }
    uint64_t offset = (item->number - function.start) % PAGE_SIZE;
    *slide = item->number - offset - function.start;
    return offset <= header.code_length;
}

static uint64_t slide_of_backtrace(resolver *state)
{
    uint64_t slide = 0;
    for (size_t i = 0; i < state->items.count; i++) {
        if (slide_from_name(state, &state->items.items[i], &slide)) {
            return slide;
        }
    }
    slide =
        state->app->image.target.cpu == GCINFO_X64 ? GDB_X64_LOAD_ADDRESS : GDB_ARM64_LOAD_ADDRESS;
    return state->app->file.base == 0 && has_managed_frame(state, slide) ? slide : 0;
}

static uint64_t choose_slide(resolver *state, const paste_options *chosen)
{
    uint64_t base = state->app->file.base;
    if (chosen->has_load_address) {
        return chosen->load_address - base;
    }
    uint64_t slide = slide_of_backtrace(state);
    if (slide != 0) {
        report_warning("taking the backtrace's load address to be 0x%" PRIx64
                       "; --load-address sets it",
                       base + slide);
    }
    return slide;
}

// Overloads and instances of a generic method share a name. The offset may fit only one of them.
static void keep_recorded_candidates(resolver *state, const pasted *item)
{
    address_list *candidates = &state->candidates;
    size_t kept = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        uint64_t start = candidates->items[i];
        const answer *found =
            find_answer(&state->answers, (request){start + item->number, item->frame, NULL});
        if (!found->is_failure && found->function.method_start == start &&
            is_recorded(found->live.state)) {
            candidates->items[kept++] = start;
        }
    }
    candidates->count = kept > 0 ? kept : candidates->count;
}

static const char *describe_ambiguity(const resolver *state, const pasted *item)
{
    const address_list *candidates = &state->candidates;
    const char *text =
        keep_format("%zu functions are named '%s'; give one of", candidates->count, item->name);
    for (size_t i = 0; i < smaller(candidates->count, CANDIDATES_SHOWN); i++) {
        text = keep_format("%s 0x%" PRIx64, text, candidates->items[i] + item->number);
    }
    return candidates->count > CANDIDATES_SHOWN ? keep_format("%s ...", text) : text;
}

static request resolve_name(resolver *state, const pasted *item)
{
    request asked = {.frame = item->frame};
    names_find(&state->app->names, item->name, &state->candidates);
    if (state->candidates.count > 1) {
        keep_recorded_candidates(state, item);
    }
    if (state->candidates.count == 0 && item->number == 0) {
        report_usage("%s'%.200s' is neither a hexadecimal address nor a name in the file",
                     pasted_origin(item->line), item->name);
    }
    if (state->candidates.count == 0) {
        asked.fault = keep_format("nothing is named '%s'", item->name);
    } else if (state->candidates.count > 1) {
        asked.fault = describe_ambiguity(state, item);
    } else {
        asked.address = state->candidates.items[0] + item->number;
    }
    return asked;
}

static request resolve(resolver *state, const pasted *item, uint64_t slide)
{
    if (item->kind == PASTED_NAME) {
        return resolve_name(state, item);
    }
    uint64_t origin = item->kind == PASTED_BASE_OFFSET ? state->app->file.base : -slide;
    return (request){origin + item->number, item->frame, NULL};
}

void read_requests(program *app, const paste_options *chosen, request_list *requests)
{
    resolver state = {.app = app, .answers = {.app = app}};
    read_pasted(chosen, &state.items);
    *requests = (request_list){.slide = choose_slide(&state, chosen)};
    for (size_t i = 0; i < state.items.count; i++) {
        request asked = resolve(&state, &state.items.items[i], requests->slide);
        VECTOR_PUSH(&requests->asked, asked);
    }
    answerer_free(&state.answers);
    free(state.items.items);
    free(state.candidates.items);
}
