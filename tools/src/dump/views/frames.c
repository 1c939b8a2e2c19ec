#include "dump/views/frames.h"

#include "program/frame.h"
#include "support/json.h"

#include <inttypes.h>

typedef struct unwind_row {
    const gcinfo_function *body;
    bool is_marked;
    uint32_t offset;
    gcinfo_error error;
    stackwalk_rule rule;
} unwind_row;

size_t unwind_row_count(const method_view *view, const method *shown)
{
    return view->app->is_blob ? 0 : shown->bodies.count + (view->marked != NULL);
}

static unwind_row find_row(const method_view *view, const method *shown, size_t number)
{
    unwind_row row = {.is_marked = number == shown->bodies.count};
    if (row.is_marked) {
        bool is_caller = view->marked->frame == GCINFO_FRAME_CALLER;
        row.offset = (uint32_t)(view->marked->address - shown->address);
        row.body = method_body_at(shown, row.offset - (is_caller && row.offset > 0));
        row.error =
            find_frame_rule(view->app, row.body, view->marked->address, !is_caller, &row.rule);
    } else {
        row.body = &shown->bodies.items[number];
        row.offset = (uint32_t)(row.body->start - shown->address);
        row.error = find_body_rule(view->app, row.body, &row.rule);
    }
    return row;
}

static const char *format_name(const gcinfo_function *body)
{
    static const char *const names[] = {
        [GCINFO_UNWIND_FDE] = "dwarf",
        [GCINFO_UNWIND_WINDOWS] = "windows",
        [GCINFO_UNWIND_PACKED] = "packed",
        [GCINFO_UNWIND_COMPACT] = "compact",
    };
    return names[body->unwind_kind];
}

static const char *base_name(gcinfo_cpu cpu, const stackwalk_rule *rule, uint32_t number)
{
    return rule->from_base >> number & 1 ? rule_register_name(cpu, rule->base_register) : "cfa";
}

static void put_rule(gcinfo_cpu cpu, const stackwalk_rule *rule)
{
    bool is_loaded = rule->flags & STACKWALK_RULE_CFA_IN_MEMORY;
    put(is_loaded ? "cfa=[" : "cfa=");
    put(rule_register_name(cpu, rule->cfa_register));
    put_signed_hex(rule->cfa_offset);
    put(is_loaded ? "]" : "");
    for (uint32_t number = 0; number < STACKWALK_REGISTERS; number++) {
        if (rule->saved >> number & 1) {
            put_format(" %s=[%s", rule_register_name(cpu, number), base_name(cpu, rule, number));
            put_signed_hex(rule->offsets[number]);
            put_char(']');
        }
    }
    put(rule->flags & STACKWALK_RULE_SIGNED_RETURN ? " signed" : "");
}

void put_unwind_row(const method_view *view, const method *shown, size_t number)
{
    unwind_row row = find_row(view, shown, number);
    put(row.is_marked ? "at " : "");
    put_signed_hex(row.offset);
    put_char(' ');
    if (row.error.status) {
        put_colored(COLOR_ALERT, describe_error(row.error));
    } else {
        put_rule(shown->blob.target.cpu, &row.rule);
    }
    if (!row.is_marked) {
        bool is_compact = row.body->unwind_kind == GCINFO_UNWIND_COMPACT;
        put_format(" (%s 0x%" PRIx64 ")", format_name(row.body),
                   is_compact ? row.body->unwind_word : row.body->unwind_record);
    }
}

static void json_rule(gcinfo_cpu cpu, const stackwalk_rule *rule)
{
    json_open("cfa", '{');
    json_word("base", rule_register_name(cpu, rule->cfa_register));
    json_number("offset", rule->cfa_offset);
    json_bool("loaded", rule->flags & STACKWALK_RULE_CFA_IN_MEMORY);
    json_close('}');
    json_open("saved", '[');
    for (uint32_t number = 0; number < STACKWALK_REGISTERS; number++) {
        if (rule->saved >> number & 1) {
            json_open(NULL, '{');
            json_word("register", rule_register_name(cpu, number));
            json_word("base", base_name(cpu, rule, number));
            json_number("offset", rule->offsets[number]);
            json_close('}');
        }
    }
    json_close(']');
    json_bool("signed_return", rule->flags & STACKWALK_RULE_SIGNED_RETURN);
}

void json_unwind_row(const method_view *view, const method *shown, size_t number)
{
    unwind_row row = find_row(view, shown, number);
    json_open(NULL, '{');
    json_word("for", row.is_marked ? "address" : "body");
    json_number("offset", row.offset);
    json_word("format", format_name(row.body));
    json_address("record", row.body->unwind_record);
    if (row.body->unwind_kind == GCINFO_UNWIND_COMPACT) {
        json_address("encoding", row.body->unwind_word);
    }
    if (row.error.status) {
        json_string("reason", describe_error(row.error));
    } else {
        json_rule(shown->blob.target.cpu, &row.rule);
    }
    json_close('}');
}
