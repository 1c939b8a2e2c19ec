// A file is loaded a whole number of pages from where it was linked, so a run-time address keeps
// its offset in the page. That, and the fact that every caller's frame is at a return address, are
// enough to place a backtrace that has no names.
#include "paste/placement.h"

#include <inttypes.h>

// Where gdb, which turns randomisation off, has Linux load a position-independent program.
#define GDB_X64_LOAD_ADDRESS 0x555555554000
#define GDB_ARM64_LOAD_ADDRESS 0xaaaaaaaa0000
// A slide is believed if one that fits as many frames would be this rare by chance.
#define ACCEPTED_CHANCE 0.01

enum {
    PAGE_SIZE = 4096,
    MOST_VOTERS = 64, // more frames add time, and no certainty
    MOST_MODULES_TRIED = 64,
    MISFIT_PENALTY = 2,
};

// --- The module

uint64_t address_of_module_offset(const program *app, const pasted_frame *frame)
{
    if (!frame->counts_from_code) {
        return app->file.base + frame->module_offset;
    }
    uint64_t segment = binary_region(&app->file, app->image.code.address).address;
    return segment - segment % PAGE_SIZE + frame->module_offset;
}

static bool names_managed_code(fitter *state, const char *name)
{
    program *app = state->answers.app;
    names_find(&app->names, name, &state->candidates);
    return state->candidates.count > 0 &&
           bytes_contain(app->image.code, state->candidates.items[0]);
}

// Whether some of a module's frames fit the program, and none that could is at odds with it.
static bool module_fits(fitter *state, const pasted_list *items, const char *module)
{
    const program *app = state->answers.app;
    bool has_fit = false;
    for (size_t i = 0; i < items->count; i++) {
        const pasted_frame *frame = items->items[i].frame;
        if (!frame || !frame->module || !is_in_module(frame, module)) {
            continue;
        }
        uint64_t address = address_of_module_offset(app, frame);
        if (frame->is_dotnet || (frame->name && names_managed_code(state, frame->name))) {
            has_fit = true;
        } else if (frame->has_module_offset && frame->stop == STOP_AT_CALL &&
                   bytes_contain(app->image.code, address)) {
            if (frame->name || !return_address_near(state, frame, address)) {
                return false;
            }
            has_fit = true;
        }
    }
    return has_fit;
}

const char *choose_module(fitter *state, const pasted_list *items)
{
    const char *path = state->answers.app->file.path;
    const pasted_frame *tried[MOST_MODULES_TRIED];
    size_t tried_count = 0;
    for (size_t i = 0; i < items->count; i++) {
        const pasted_frame *frame = items->items[i].frame;
        if (!frame || !frame->module) {
            continue;
        }
        if (is_in_module(frame, path)) {
            return path;
        }
        bool is_new = tried_count < MOST_MODULES_TRIED;
        for (size_t k = 0; k < tried_count; k++) {
            is_new &= !is_in_module(frame, tried[k]->module);
        }
        if (is_new) {
            tried[tried_count++] = frame;
        }
    }
    for (size_t i = 0; i < tried_count; i++) {
        if (module_fits(state, items, tried[i]->module)) {
            if (!tried[i]->is_dotnet) {
                report_warning("taking the backtrace's %.200s to be this file", tried[i]->module);
            }
            return tried[i]->module;
        }
    }
    return path;
}

// --- The slide

// The frames that have only a run-time address to go by, each address once.
typedef struct voters {
    const pasted_frame *frames[MOST_VOTERS];
    size_t count;
} voters;

typedef struct election {
    fitter *state;
    const voters *callers;
    uint64_t slide;
    size_t fits;
    bool is_tied;
    uint64_t return_addresses; // of the whole program
    address_list slides;
} election;

// How many frames a slide puts at return addresses, less a penalty for each caller that it puts
// elsewhere in managed code. A debugger that has no symbols does make up a few of those.
static size_t count_fits(fitter *state, const voters *callers, uint64_t slide)
{
    size_t fits = 0;
    size_t penalty = 0;
    for (size_t i = 0; i < callers->count; i++) {
        const pasted_frame *frame = callers->frames[i];
        uint64_t address = frame->address - slide;
        if (frame->stop == STOP_INTERRUPTED ||
            !bytes_contain(state->answers.app->image.code, address - 1)) {
            continue;
        }
        bool does_fit = is_return_address(state, address);
        penalty += !does_fit && frame->stop == STOP_AT_CALL ? MISFIT_PENALTY : 0;
        fits += does_fit;
    }
    return fits - smaller(fits, penalty);
}

// Any return address with a frame's offset in the page proposes a slide.
static void propose_slides(void *context, method *loaded, fault found)
{
    election *vote = context;
    if (found.message) {
        return;
    }
    method_find_returns(loaded);
    vote->return_addresses += loaded->returns.count;
    for (size_t i = 0; i < loaded->returns.count; i++) {
        uint64_t address = loaded->address + loaded->returns.items[i];
        for (size_t k = 0; k < vote->callers->count; k++) {
            uint64_t slide = vote->callers->frames[k]->address - address;
            if (slide % PAGE_SIZE == 0) {
                VECTOR_PUSH(&vote->slides, slide);
            }
        }
    }
}

// Each page of code gives a slide, and each frame fits that as often as addresses follow calls.
static bool is_beyond_chance(const election *vote)
{
    const gcinfo_image *image = &vote->state->answers.app->image;
    double places = (double)image->code.size / (image->target.cpu == GCINFO_ARM64 ? 4 : 1);
    double chance = 1 + (double)image->code.size / PAGE_SIZE;
    for (size_t i = 0; i < vote->fits; i++) {
        chance *= (double)vote->return_addresses / places;
    }
    return chance < ACCEPTED_CHANCE;
}

static bool slide_from_calls(fitter *state, const voters *callers, uint64_t *slide)
{
    election vote = {.state = state, .callers = callers};
    program_build_index(state->answers.app);
    for_each_method(state->answers.app, &(string_list){0}, propose_slides, &vote);
    address_map tried = {0};
    for (size_t i = 0; i < vote.slides.count; i++) {
        uint64_t proposed = vote.slides.items[i];
        size_t fits =
            address_map_set(&tried, proposed, true) ? 0 : count_fits(state, callers, proposed);
        vote.is_tied |= fits == vote.fits;
        if (fits > vote.fits) {
            vote.slide = proposed;
            vote.fits = fits;
            vote.is_tied = false;
        }
    }
    address_map_free(&tried);
    free(vote.slides.items);
    *slide = vote.slide;
    return vote.fits > 1 && !vote.is_tied && is_beyond_chance(&vote);
}

// A frame in a named method of less than a page can be at only one place in it.
static bool slide_from_name(fitter *state, const pasted_frame *frame, uint64_t *slide)
{
    gcinfo_function function;
    gcinfo_header header;
    if (!frame->name || !names_managed_code(state, frame->name) || state->candidates.count != 1 ||
        program_find_method(state->answers.app, state->candidates.items[0], &function).status ||
        gcinfo_read_header(&function.blob, &header).status || header.code_length >= PAGE_SIZE) {
        return false;
    }
    uint64_t offset = (frame->address - function.start) % PAGE_SIZE;
    *slide = frame->address - offset - function.start;
    return offset <= header.code_length;
}

static bool has_managed_frame(const program *app, const voters *callers, uint64_t slide)
{
    for (size_t i = 0; i < callers->count; i++) {
        if (bytes_contain(app->image.code, callers->frames[i]->address - slide)) {
            return true;
        }
    }
    return false;
}

static uint64_t infer_slide(fitter *state, const voters *callers)
{
    const program *app = state->answers.app;
    uint64_t slide = 0;
    for (size_t i = 0; i < callers->count; i++) {
        if (slide_from_name(state, callers->frames[i], &slide)) {
            return slide;
        }
    }
    if (callers->count == 0 || has_managed_frame(app, callers, 0)) {
        return 0;
    }
    slide = app->image.target.cpu == GCINFO_X64 ? GDB_X64_LOAD_ADDRESS : GDB_ARM64_LOAD_ADDRESS;
    if (app->file.base == 0 && has_managed_frame(app, callers, slide)) {
        return slide;
    }
    return slide_from_calls(state, callers, &slide) ? slide : 0;
}

uint64_t choose_slide(fitter *state, const pasted_list *items, const char *module)
{
    const program *app = state->answers.app;
    voters callers = {0};
    for (size_t i = 0; i < items->count; i++) {
        const pasted_frame *frame = items->items[i].frame;
        if (!frame || !frame->has_address || !is_in_module(frame, module)) {
            continue;
        }
        if (frame->has_module_offset) {
            return frame->address - address_of_module_offset(app, frame);
        }
        bool is_new = callers.count < MOST_VOTERS;
        for (size_t k = 0; k < callers.count; k++) {
            is_new &= callers.frames[k]->address != frame->address;
        }
        if (is_new) {
            callers.frames[callers.count++] = frame;
        }
    }
    uint64_t slide = infer_slide(state, &callers);
    if (slide != 0) {
        report_warning("taking the backtrace's load address to be 0x%" PRIx64
                       "; --load-address sets it",
                       app->file.base + slide);
    }
    return slide;
}
