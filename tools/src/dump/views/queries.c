// One line for each address that was asked about.
#include "dump/views/views.h"

#include "program/answer.h"
#include "program/slots.h"
#include "support/json.h"
#include "support/text.h"

#include <inttypes.h>

enum {
    // Building the index costs about as much as this many look-ups save.
    LOOKUPS_WORTH_AN_INDEX = 1000
};

#define FOREIGN_REASON "not this file's managed code"

// A return address may be on the line after its call's.
static uint64_t code_address_of(const answer *found)
{
    return found->asked.address - (found->asked.frame == GCINFO_FRAME_CALLER && found->offset > 0);
}

static void json_pasted_number(const char *key, int64_t number)
{
    if (number == NO_NUMBER) {
        json_null(key);
    } else {
        json_number(key, number);
    }
}

static void json_begin_query(const pasted_request *wanted)
{
    json_begin_record("query");
    if (wanted->frame) {
        json_number("stack", wanted->frame->stack);
        json_pasted_number("thread", wanted->frame->thread);
        json_pasted_number("number", wanted->frame->number);
        json_string("module", wanted->frame->module);
        json_bool("native", wanted->is_foreign);
    }
}

static void json_foreign_frame(const pasted_request *wanted)
{
    json_begin_query(wanted);
    json_null("address");
    if (wanted->frame->has_address) {
        json_address("runtime_address", wanted->frame->address);
    }
    json_word("frame", frame_kind_name(wanted->asked.frame));
    json_null("method");
    json_null("offset");
    json_string("name", wanted->frame->name);
    json_word("state", state_name(GCINFO_UNRECORDED));
    json_null("live");
    json_word("reason", FOREIGN_REASON);
    json_end_record();
}

static void json_answer(program *app, const answer *found, uint64_t slide)
{
    if (found->asked.fault) {
        json_null("address");
    } else {
        json_address("address", found->asked.address);
    }
    if (slide != 0 && !found->asked.fault) {
        json_address("runtime_address", found->asked.address + slide);
    }
    json_word("frame", frame_kind_name(found->asked.frame));
    if (found->has_method) {
        json_address("method", found->function.method_start);
        json_number("offset", found->offset);
        json_string("name", names_lookup(&app->names, found->function.method_start));
        json_string("full_name", full_name_of(&app->names, found->function.method_start));
        json_source_line(app, code_address_of(found));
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
    put(found->nearest_count > 0 ? ")" : "");
    if (found->has_method) {
        put_source_line(app, code_address_of(found));
    }
    put_char('\n');
}

// A heading for each stack, unless there is only one and it has no thread; and the frame's number.
static void put_frame_position(const pasted_frame *frame, const pasted_frame *previous)
{
    bool starts_stack = !previous || previous->stack != frame->stack;
    put(starts_stack && previous ? "\n" : "");
    if (starts_stack && frame->thread != NO_NUMBER) {
        put_format("Thread %" PRId64 "\n", frame->thread);
    }
    if (frame->number != NO_NUMBER) {
        put_format("#%-3" PRId64, frame->number);
        put_char(' ');
    }
}

static void put_foreign_frame(const pasted_frame *frame)
{
    if (frame->has_address) {
        put_address(frame->address);
        put("  ");
    }
    if (frame->name) {
        put_escaped(frame->name);
        put("  ");
    }
    put_colored(COLOR_NOTE, frame->module ? keep_format("(in %s)", last_component(frame->module))
                                          : "(native code)");
    put_char('\n');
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

typedef struct query_view {
    method_view methods;
    answerer source;
    uint64_t slide;
    const pasted_frame *previous_frame;
    size_t answers;
    size_t failures;
    const char *first_failure;
} query_view;

static void show_answer(query_view *view, const pasted_request *wanted, bool is_last)
{
    program *app = view->methods.app;
    const options *chosen = view->methods.chosen;
    const answer *found = find_answer(&view->source, wanted->asked);
    if (chosen->json) {
        json_begin_query(wanted);
        json_answer(app, found, view->slide);
    } else {
        put_answer(app, found, view->slide);
    }
    view->answers++;
    if (found->is_failure && view->failures++ == 0) {
        view->first_failure = describe_failure(app, chosen, found, view->slide);
    }
    if (!found->is_failure && (chosen->disassemble || chosen->details)) {
        view->methods.marked = &found->asked;
        show_method(&view->methods, load_answered_method(&view->source));
        put(chosen->json || is_last ? "" : "\n");
    }
}

static void show_request(query_view *view, const pasted_request *wanted, bool is_last)
{
    bool is_json = view->methods.chosen->json;
    if (wanted->frame && !is_json) {
        put_frame_position(wanted->frame, view->previous_frame);
        view->previous_frame = wanted->frame;
    }
    if (!wanted->frame || !wanted->is_foreign) {
        show_answer(view, wanted, is_last);
    } else if (is_json) {
        json_foreign_frame(wanted);
    } else {
        put_foreign_frame(wanted->frame);
    }
}

void show_queries(program *app, const options *chosen, const request_list *list)
{
    size_t count = list->requests.count;
    if (count >= LOOKUPS_WORTH_AN_INDEX) {
        program_build_index(app);
    }
    query_view view = {
        .methods = {.app = app, .chosen = chosen}, .source.app = app, .slide = list->slide};
    for (size_t i = 0; i < count; i++) {
        show_request(&view, &list->requests.items[i], i + 1 == count);
    }
    method_view_free(&view.methods);
    answerer_free(&view.source);
    if (view.failures > 1) {
        report_error("%s; %zu addresses have no answer", view.first_failure, view.failures);
    } else if (view.failures == 1) {
        report_error("%s", view.first_failure);
    } else if (count > 0 && view.answers == 0) {
        report_error("no frame is in this file's managed code: the backtrace is of another program "
                     "or build, or needs --load-address");
    }
}
