#include "paste/fit.h"

#include "support/text.h"

#include <ctype.h>

enum {
    ARM64_CALL_SIZE = 4
};

// A call with no slot live across it is in no table, so a method's instructions are read, once.
static void list_returns(fitter *state, uint64_t code_address)
{
    program *app = state->answers.app;
    method *loaded = &state->answers.scratch;
    gcinfo_function body;
    if (program_find_method(app, code_address, &body).status ||
        address_map_set(&state->listed_methods, body.method_start, true) ||
        program_find_method(app, body.method_start, &body).status ||
        method_load(loaded, app, &body).message) {
        return;
    }
    method_find_returns(loaded);
    for (size_t i = 0; i < loaded->returns.count; i++) {
        address_map_set(&state->return_addresses, loaded->address + loaded->returns.items[i], true);
    }
}

bool is_return_address(fitter *state, uint64_t address)
{
    list_returns(state, address - 1);
    return address_map_get(&state->return_addresses, address);
}

uint64_t return_address_near(fitter *state, const pasted_frame *frame, uint64_t address)
{
    // On arm64 one call may follow another, so Android's reading must be tried first.
    bool is_arm64 = state->answers.app->image.target.cpu == GCINFO_ARM64;
    if (is_arm64 && frame->may_point_at_call &&
        is_return_address(state, address + ARM64_CALL_SIZE)) {
        return address + ARM64_CALL_SIZE;
    }
    if (is_return_address(state, address)) {
        return address;
    }
    return !frame->is_dotnet && is_return_address(state, address + 1) ? address + 1 : 0;
}

// A symbol has the words of its method's name, among an assembly's and those of type arguments.
// It has short forms of some of System's types, so those are not compared.
static bool has_words_of(const char *symbol_name, const char *name)
{
    const char *type = has_prefix(name, "System.") ? name + strlen("System.") : NULL;
    if (type && strchr(type, '.') && strchr(type, '.') == strrchr(type, '.')) {
        name = strchr(type, '.');
    }
    while (*name && symbol_name) {
        size_t length = 0;
        while (isalpha((unsigned char)name[length])) {
            length++;
        }
        symbol_name = memmem(symbol_name, strlen(symbol_name), name, length);
        name += larger(length, 1);
    }
    return symbol_name != NULL;
}

static bool is_candidate(const fitter *state, uint64_t address)
{
    for (size_t i = 0; i < state->candidates.count; i++) {
        if (state->candidates.items[i] == address) {
            return true;
        }
    }
    return false;
}

bool agrees_with_name(fitter *state, const char *name, uint64_t code_address)
{
    program *app = state->answers.app;
    gcinfo_function body;
    names_find(&app->names, name, &state->candidates);
    if (program_find_method(app, code_address, &body).status) {
        return state->candidates.count == 0 ||
               !bytes_contain(app->image.code, state->candidates.items[0]);
    }
    if (is_candidate(state, body.start) || is_candidate(state, body.method_start)) {
        return true;
    }
    // The name is of other code, or unknown. A stripped file knows only those of its metadata.
    return state->candidates.count == 0 &&
           (!names_lookup(&app->names, body.method_start) ||
            names_any(&app->names, body.method_start, has_words_of, name) ||
            (!is_method_symbol(name) && !names_lookup_symbol(&app->names, body.method_start)));
}

// A trace may put outer classes before a type's name, and the parameter's name after it.
static bool is_same_parameter(const char *ours, const char *theirs)
{
    size_t length = strcspn(theirs, " )");
    length -= length > 0 && theirs[length - 1] == ',';
    const char *dot = memrchr(theirs, '.', length);
    length -= dot ? (size_t)(dot + 1 - theirs) : 0;
    bool is_unnamed = has_prefix(ours, UNNAMED_VARIABLE) &&
                      !isalnum((unsigned char)ours[strlen(UNNAMED_VARIABLE)]);
    return is_unnamed ||
           (strncmp(ours, dot ? dot + 1 : theirs, length) == 0 && strchr(",)", ours[length]));
}

// Each starts at its opening parenthesis.
static bool has_same_parameters(const char *ours, const char *theirs)
{
    for (size_t skip = strlen("("); ours && theirs; skip = strlen(", ")) {
        if (!is_same_parameter(ours += skip, theirs += skip)) {
            return false;
        }
        ours = strstr(ours, ", ");
        theirs = strstr(theirs, ", ");
        if (!ours && !theirs) {
            return true;
        }
    }
    return false;
}

void keep_same_parameters(fitter *state, const char *signature)
{
    address_list *candidates = &state->candidates;
    size_t kept = 0;
    for (size_t i = 0; candidates->count > 1 && i < candidates->count; i++) {
        const char *name = full_name_of(&state->answers.app->names, candidates->items[i]);
        if (name && has_same_parameters(strrchr(name, '('), strrchr(signature, '('))) {
            candidates->items[kept++] = candidates->items[i];
        }
    }
    candidates->count = kept > 0 ? kept : candidates->count;
}

void fitter_free(fitter *state)
{
    answerer_free(&state->answers);
    address_map_free(&state->listed_methods);
    address_map_free(&state->return_addresses);
    free(state->candidates.items);
}
