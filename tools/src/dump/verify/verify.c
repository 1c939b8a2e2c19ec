// Checks a whole image, and prints what is wrong with it.
#include "dump/verify/verify.h"

#include "support/json.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    MESSAGE_LIMIT = 512
};

static void json_finding(verifier *state, const char *check, const method *owner, uint64_t address,
                         const char *message)
{
    json_begin_record(check ? "finding" : "note");
    json_string("check", check);
    json_address("address", address);
    if (owner) {
        json_address("method", owner->address);
    } else {
        json_null("method");
    }
    json_string("name", names_lookup(&state->app->names, owner ? owner->address : address));
    json_string("message", message);
    json_end_record();
}

static void put_finding(verifier *state, const char *check, const method *owner, uint64_t address,
                        const char *message)
{
    put_address(address);
    put("  ");
    uint64_t named = owner ? owner->address : address;
    if (owner || names_lookup(&state->app->names, named)) {
        put_name(state->app, named);
        put_signed_hex((int64_t)(address - named));
        put("  ");
    }
    put_colored(check ? COLOR_ALERT : COLOR_NOTE, check ? check : "note");
    put(": ");
    put_escaped(message);
    put_char('\n');
}

void report_finding(verifier *state, const char *check, const method *owner, uint64_t address,
                    const char *format, ...)
{
    char message[MESSAGE_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): started on the line above
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    state->findings++;
    (state->chosen->json ? json_finding : put_finding)(state, check, owner, address, message);
}

void report_oddity(verifier *state, const method *owner, const char *message)
{
    (state->chosen->json ? json_finding : put_finding)(state, NULL, owner, owner->address, message);
}

static void verify_method(void *context, method *checked, fault found)
{
    verifier *state = context;
    state->methods++;
    if (found.message) {
        report_finding(state, found.check, checked, checked->address, "%s", found.message);
        return;
    }
    state->safepoints += checked->safepoints.count;
    state->ranges += checked->ranges.count;
    const char *damage = read_clauses(state->app, checked, &state->clauses);
    if (damage) {
        report_finding(state, "clauses", checked, checked->address, "%s", damage);
    }
    if (!state->app->is_blob) {
        verify_code(state, checked);
        verify_frame(state, checked);
    }
}

static void show_summary(const verifier *state)
{
    if (state->chosen->json) {
        json_begin_record("verified");
        json_number("methods", (int64_t)state->methods);
        json_number("safepoints", (int64_t)state->safepoints);
        json_number("ranges", (int64_t)state->ranges);
        json_number("findings", (int64_t)state->findings);
        json_end_record();
    } else {
        put_format("%" PRIu64 " methods, %" PRIu64 " safepoints and %" PRIu64 " ranges checked%s\n",
                   state->methods, state->safepoints, state->ranges,
                   state->findings ? "" : ": no findings");
    }
    if (state->findings > 0) {
        report_error("%" PRIu64 " finding%s", state->findings, state->findings > 1 ? "s" : "");
    }
}

void verify_program(program *app, const options *chosen)
{
    verifier state = {.app = app, .chosen = chosen};
    for (size_t i = 0; i < app->table_faults.count; i++) {
        report_finding(&state, "tables", NULL, app->image.code.address, "%s",
                       app->table_faults.items[i]);
    }
    if (!app->is_unusable) {
        if (!app->is_blob) {
            verify_tables(&state);
        }
        for_each_method(app, &chosen->patterns, verify_method, &state);
    }
    show_summary(&state);
    address_map_free(&state.unlisted);
    free(state.clauses.clauses.items);
}
