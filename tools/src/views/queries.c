// One line for each address that was asked about.
#include "views/views.h"

#include "answer.h"
#include "support/json.h"
#include "views/slots.h"

#include <inttypes.h>

enum {
    // Building the index costs about as much as this many look-ups save.
    LOOKUPS_WORTH_AN_INDEX = 1000
};

static void json_answer(program *app, const answer *found)
{
    json_begin_record("query");
    json_address("address", found->asked.address);
    if (found->has_method) {
        json_address("method", found->function.method_start);
        json_number("offset", found->offset);
        json_string("name", names_lookup(&app->names, found->function.method_start));
        json_word("body", body_name(found->function.body));
    } else {
        json_null("method");
        json_null("offset");
        json_null("name");
    }
    json_word("state", state_name(found->live.state));
    if (found->reason) {
        json_null("live");
        json_string("reason", found->reason);
    } else {
        json_slots("live", app->image.target.cpu, &found->live.slots);
    }
    if (!is_recorded(found->live.state)) {
        json_open("nearest", '[');
        for (size_t i = 0; i < found->nearest_count; i++) {
            json_address(NULL, found->nearest[i]);
        }
        json_close(']');
    }
    json_end_record();
}

static void put_method_and_offset(program *app, const answer *found)
{
    const char *name = names_lookup(&app->names, found->function.method_start);
    if (name) {
        put_colored(COLOR_NAME, name);
    } else {
        put_hex(found->function.method_start);
    }
    put_signed_hex(found->offset);
    if (found->function.body != GCINFO_BODY_MAIN) {
        put_format(" (%s)", body_name(found->function.body));
    }
}

static void put_answer(program *app, const answer *found)
{
    put_color(COLOR_ADDRESS);
    put_hex(found->asked.address);
    put_color(COLOR_NONE);
    put("  ");
    if (found->has_method) {
        put_method_and_offset(app, found);
        put("  ");
    }
    if (!found->is_failure) {
        put(state_name(found->live.state));
        put("  ");
    }
    if (found->reason) {
        put_colored(COLOR_ALERT, found->reason);
    } else {
        put_slots(app->image.target.cpu, &found->live.slots);
    }
    for (size_t i = 0; i < found->nearest_count; i++) {
        put(i == 0 ? "  (nearest recorded: " : ", ");
        put_hex(found->nearest[i]);
    }
    put(found->nearest_count > 0 ? ")\n" : "\n");
}

void show_queries(program *app, const options *chosen, const request_list *requests)
{
    if (requests->count >= LOOKUPS_WORTH_AN_INDEX) {
        program_build_index(app);
    }
    answerer source = {.app = app};
    size_t failures = 0;
    const char *first_failure = NULL;
    for (size_t i = 0; i < requests->count; i++) {
        const answer *found = find_answer(&source, requests->items[i]);
        if (chosen->json) {
            json_answer(app, found);
        } else {
            put_answer(app, found);
        }
        if (found->is_failure && failures++ == 0) {
            first_failure = keep_format("0x%" PRIx64 ": %s", found->asked.address, found->reason);
        }
    }
    answerer_free(&source);
    if (failures > 0) {
        report_error("%s%s", first_failure,
                     failures > 1 ? keep_format("; %zu addresses have no answer", failures) : "");
    }
}
