// Whether the unwind tables list all managed code, in order, and in agreement with each other.
#include "dump/verify/verify.h"

#include <inttypes.h>

void verify_is_listed(verifier *state, uint64_t address, const char *evidence)
{
    gcinfo_function function;
    if (gcinfo_find_method(&state->app->image, address, &function).status == GCINFO_NO_FUNCTION &&
        !address_map_set(&state->unlisted, address, true)) {
        report_finding(state, "tables", NULL, address, "no unwind record covers %s", evidence);
    }
}

// `searched` is the image as the runtime sees it: with its own search table and no index of ours.
static void verify_row(verifier *state, const gcinfo_image *searched,
                       const gcinfo_function *function, uint64_t previous_end)
{
    gcinfo_function found;
    if (function->start < previous_end) {
        report_finding(state, "tables", NULL, function->start,
                       "unwind records overlap or are out of order");
    } else if (searched && (gcinfo_find_method(searched, function->start, &found).status ||
                            found.unwind_record != function->unwind_record)) {
        report_finding(state, "tables", NULL, function->start,
                       "the search table does not lead to this method's unwind record");
    }
}

static void verify_rows(verifier *state, const gcinfo_image *searched)
{
    const gcinfo_image *image = &state->app->image;
    uint64_t previous_end = 0;
    for (uint32_t position = 0; position < gcinfo_function_count(image); position++) {
        gcinfo_function function;
        if (!gcinfo_function_at(image, position, &function).status && function.is_managed) {
            verify_row(state, searched, &function, previous_end);
            previous_end = function.start + function.size;
        }
    }
}

// ILC's FDEs are known by their CIE, so this finds one whose pointers are wrong or that a search
// table has left out.
static void verify_fdes(verifier *state)
{
    const gcinfo_image *image = &state->app->image;
    gcinfo_fde fde;
    for (uint64_t offset = 0; next_managed_fde(&image->unwind, &offset, &fde);) {
        if (bytes_contain(image->code, fde.code_start)) {
            verify_is_listed(state, fde.code_start, "this method, though .eh_frame has one");
        } else {
            report_finding(state, "tables", NULL, fde.address,
                           "ILC's unwind record is for 0x%" PRIx64 ", outside managed code",
                           fde.code_start);
        }
    }
}

static void verify_named_code(verifier *state)
{
    const name_table *names = &state->app->names;
    for (size_t i = 0; i < names->entries.count; i++) {
        const name_entry *entry = &names->entries.items[i];
        if (entry->member || (!entry->type && is_method_symbol(entry->text))) {
            verify_is_listed(state, entry->address, "this method");
        }
    }
}

void verify_tables(verifier *state)
{
    program *app = state->app;
    gcinfo_image searched;
    bool can_search = !binary_open_image(&app->file, app->image.target, false, &searched).status &&
                      binary_can_search(&app->file, &searched);
    verify_rows(state, can_search ? &searched : NULL);
    if (app->file.abi != GCINFO_WINDOWS) {
        verify_fdes(state);
    }
    verify_named_code(state);
}
