// One line for each address that was asked about.
#include "dump/views/views.h"

#include "dump/views/slots.h"
#include "program/answer.h"
#include "support/json.h"

#include <inttypes.h>

enum {
    // Building the index costs about as much as this many look-ups save.
    LOOKUPS_WORTH_AN_INDEX = 1000
};

static void json_answer(program *app, const answer *found, uint64_t slide)
{
    static const char *const frames[] = {"caller", "interrupted", "faulted"};
    json_begin_record("query");
    if (found->asked.fault) {
        json_null("address");
    } else {
        json_address("address", found->asked.address);
    }
    if (slide != 0 && !found->asked.fault) {
        json_address("runtime_address", found->asked.address + slide);
    }
    json_word("frame", frames[found->asked.frame]);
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
    put_name(app, found->function.method_start);
    put_signed_hex(found->offset);
    if (found->function.body != GCINFO_BODY_MAIN) {
        put_format(" (%s)", body_name(found->function.body));
    }
}

static void put_asked(const answer *found, uint64_t slide)
{
    if (found->asked.fault) {
        return;
    }
    put_address(found->asked.address + slide);
    if (slide != 0 && found->has_method) {
        put(" = ");
        put_address(found->asked.address);
    }
    put("  ");
}

static void put_answer(program *app, const answer *found, uint64_t slide)
{
    put_asked(found, slide);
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

static const char *describe_failure(const program *app, const options *chosen, const answer *found,
                                    uint64_t slide)
{
    if (found->asked.fault) {
        return found->reason;
    }
    bool may_need_load_address = !app->is_blob && !chosen->paste.has_load_address && slide == 0 &&
                                 !binary_bytes_from(&app->file, found->asked.address).data;
    return keep_format("0x%" PRIx64 ": %s%s", found->asked.address + slide, found->reason,
                       may_need_load_address ? " (a run-time address needs --load-address)" : "");
}

void show_queries(program *app, const options *chosen, const request_list *requests)
{
    if (requests->asked.count >= LOOKUPS_WORTH_AN_INDEX) {
        program_build_index(app);
    }
    answerer source = {.app = app};
    method_view view = {.app = app, .chosen = chosen};
    size_t failures = 0;
    const char *first_failure = NULL;
    for (size_t i = 0; i < requests->asked.count; i++) {
        const answer *found = find_answer(&source, requests->asked.items[i]);
        (chosen->json ? json_answer : put_answer)(app, found, requests->slide);
        if (found->is_failure && failures++ == 0) {
            first_failure = describe_failure(app, chosen, found, requests->slide);
        }
        if (!found->is_failure && (chosen->disassemble || chosen->details)) {
            view.marked = &found->asked;
            show_method(&view, load_answered_method(&source));
            put(chosen->json || i + 1 == requests->asked.count ? "" : "\n");
        }
    }
    method_view_free(&view);
    answerer_free(&source);
    if (failures > 0) {
        report_error("%s%s", first_failure,
                     failures > 1 ? keep_format("; %zu addresses have no answer", failures) : "");
    }
}
