// Methods, with the live slots at each return address.
#include "dump/views/views.h"

#include "program/slots.h"
#include "support/json.h"
#include "support/text.h"

#include <inttypes.h>

enum {
    OFFSET_WIDTH = 9,
    STATE_WIDTH = 12,
};

void put_name(program *app, uint64_t address)
{
    const char *name = full_name_of(&app->names, address);
    if (name) {
        put_colored(COLOR_NAME, name);
    } else {
        put_hex(address);
    }
}

void put_source_line(program *app, uint64_t code_address)
{
    source_line line = program_source_line(app, code_address);
    if (line.file) {
        put_color(COLOR_NOTE);
        put("  at ");
        put_escaped(last_component(line.file));
        put_char(':');
        put_decimal(line.number);
        put_color(COLOR_NONE);
    }
}

void json_source_line(program *app, uint64_t code_address)
{
    source_line line = program_source_line(app, code_address);
    if (line.file) {
        json_string("file", line.file);
        json_number("line", line.number);
    }
}

static void put_place(const method *shown, uint32_t offset, const char *label)
{
    put("  ");
    put_address(shown->address + offset);
    put_char(' ');
    uint64_t start = output_position();
    put_signed_hex(offset);
    put_char(' ');
    pad_from(start, OFFSET_WIDTH);
    put(label);
    pad_from(start, OFFSET_WIDTH + STATE_WIDTH);
}

static void put_heading(method_view *view, const method *shown)
{
    const char *name = full_name_of(&view->app->names, shown->address);
    put_char('\n');
    put_address(shown->address);
    put_char(' ');
    put_colored(COLOR_NAME, name ? name : "(unnamed)");
    put(", ");
    put_decimal(shown->header.code_length);
    put(" bytes");
    put_source_line(view->app, shown->address);
    put_char('\n');
    if (shown->ranges.count == 0) {
        return;
    }
    put("  interruptible:");
    for (size_t i = 0; i < shown->ranges.count; i++) {
        put_char(' ');
        put_signed_hex(shown->ranges.items[i].start);
        put("..");
        put_signed_hex(shown->ranges.items[i].end);
    }
    put_char('\n');
}

void put_funclet(const method *shown, const gcinfo_function *body)
{
    put_place(shown, (uint32_t)(body->start - shown->address), body_name(body->body));
    put_color(COLOR_NOTE);
    put("funclet, ");
    put_decimal((int64_t)body->size);
    put(" bytes");
    put_color(COLOR_NONE);
    put_char('\n');
}

// Prints the funclets from `next` on that start before `offset`. Returns the first that is left.
static size_t put_funclets_before(const method *shown, size_t next, uint32_t offset)
{
    while (next < shown->bodies.count &&
           shown->bodies.items[next].start - shown->address < offset) {
        put_funclet(shown, &shown->bodies.items[next++]);
    }
    return next;
}

static void put_returns(method_view *view, const method *shown)
{
    size_t next_funclet = 1;
    for (size_t i = 0; i < shown->returns.count; i++) {
        uint32_t offset = shown->returns.items[i];
        next_funclet = put_funclets_before(shown, next_funclet, offset);
        method_live_slots(shown, offset, GCINFO_FRAME_CALLER, &view->live);
        put_place(shown, offset, state_name(view->live.state));
        put_slots(shown->blob.target.cpu, &view->live.slots);
        put_source_line(view->app, shown->address + offset - 1);
        put_char('\n');
    }
    put_funclets_before(shown, next_funclet, UINT32_MAX);
}

static void put_method(method_view *view, const method *shown)
{
    put_heading(view, shown);
    if (view->chosen->details) {
        put_details(view, shown);
    }
    if (view->chosen->disassemble) {
        put_listing(view, shown);
    } else {
        put_returns(view, shown);
    }
}

static void json_layout(const method *shown)
{
    json_open("funclets", '[');
    for (size_t i = 1; i < shown->bodies.count; i++) {
        const gcinfo_function *body = &shown->bodies.items[i];
        json_open(NULL, '{');
        json_word("kind", body_name(body->body));
        json_address("address", body->start);
        json_number("offset", (int64_t)(body->start - shown->address));
        json_number("size", (int64_t)body->size);
        json_close('}');
    }
    json_close(']');
    json_open("ranges", '[');
    for (size_t i = 0; i < shown->ranges.count; i++) {
        json_open(NULL, '{');
        json_number("start", shown->ranges.items[i].start);
        json_number("end", shown->ranges.items[i].end);
        json_close('}');
    }
    json_close(']');
}

static void json_returns(method_view *view, const method *shown)
{
    json_open("returns", '[');
    for (size_t i = 0; i < shown->returns.count; i++) {
        uint32_t offset = shown->returns.items[i];
        method_live_slots(shown, offset, GCINFO_FRAME_CALLER, &view->live);
        json_open(NULL, '{');
        json_address("address", shown->address + offset);
        json_number("offset", offset);
        json_word("state", state_name(view->live.state));
        json_slots("live", shown->blob.target.cpu, &view->live.slots);
        json_source_line(view->app, shown->address + offset - 1);
        json_close('}');
    }
    json_close(']');
}

static void json_method(method_view *view, const method *shown)
{
    json_begin_record("method");
    json_address("address", shown->address);
    json_number("size", shown->header.code_length);
    json_string("name", names_lookup(&view->app->names, shown->address));
    json_string("symbol", names_lookup_symbol(&view->app->names, shown->address));
    json_string("full_name", full_name_of(&view->app->names, shown->address));
    json_source_line(view->app, shown->address);
    json_layout(shown);
    json_returns(view, shown);
    if (view->chosen->details || view->chosen->disassemble) {
        json_slots("slots", shown->blob.target.cpu, &shown->slots);
    }
    if (view->chosen->details) {
        json_details(view, shown);
    }
    if (view->chosen->disassemble) {
        json_listing(view, shown);
    }
    json_end_record();
}

void show_damage(program *app, const options *chosen, uint64_t address, const char *damage)
{
    const char *name = names_lookup(&app->names, address);
    report_error("method 0x%" PRIx64 "%s%s: %s", address, name ? " " : "", name ? name : "",
                 damage);
    if (chosen->json) {
        json_begin_record("damaged");
        json_address("address", address);
        json_string("name", name);
        json_string("reason", damage);
        json_end_record();
    }
}

void show_method(method_view *view, method *shown)
{
    method_find_returns(shown);
    if (view->chosen->details) {
        load_clauses(view, shown);
    }
    if (view->chosen->json) {
        json_method(view, shown);
    } else {
        put_method(view, shown);
    }
}

void method_view_free(method_view *view)
{
    free(view->live.slots.items);
    free(view->clauses.clauses.items);
    listing_free(view->listing);
}

static void show_method_or_damage(void *context, method *shown, fault found)
{
    method_view *view = context;
    if (found.message) {
        show_damage(view->app, view->chosen, shown->address, found.message);
    } else {
        show_method(view, shown);
    }
}

void show_methods(program *app, const options *chosen)
{
    method_view view = {.app = app, .chosen = chosen};
    for_each_method(app, &chosen->patterns, show_method_or_damage, &view);
    method_view_free(&view);
}
