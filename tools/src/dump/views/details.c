// What a method's tables hold: header, slot table, changes of liveness, clauses and unwind rules.
#include "dump/views/views.h"

#include "dump/views/frames.h"
#include "program/slots.h"
#include "support/json.h"

#include <inttypes.h>

enum {
    MOST_FIELDS = 24,
    LABEL_WIDTH = 16,
};

// A field of the header is a number, a word, or with neither a flag that is set.
typedef struct field {
    const char *key;
    const char *word;
    int64_t number;
    bool is_number;
} field;

typedef struct field_list {
    field items[MOST_FIELDS];
    size_t count;
} field_list;

static void add_number(field_list *fields, bool is_present, const char *key, int64_t number)
{
    if (is_present) {
        fields->items[fields->count++] = (field){.key = key, .number = number, .is_number = true};
    }
}

static void add_word(field_list *fields, bool is_present, const char *key, const char *word)
{
    if (is_present) {
        fields->items[fields->count++] = (field){.key = key, .word = word};
    }
}

static void add_special_slots(field_list *fields, const gcinfo_header *header)
{
    static const char *const contexts[] = {"", "method_table", "method_desc", "this"};
    uint32_t flags = header->flags;
    uint32_t context = (flags & GCINFO_HEADER_GENERICS_MASK) / GCINFO_HEADER_GENERICS_METHOD_TABLE;
    bool has_cookie = flags & GCINFO_HEADER_GS_COOKIE;
    add_number(fields, has_cookie || context, "prolog_size", header->prolog_size);
    add_number(fields, has_cookie, "epilog_size", header->epilog_size);
    add_number(fields, has_cookie, "gs_cookie_slot", header->gs_cookie_slot);
    add_number(fields, flags & GCINFO_HEADER_PSP_SYM, "psp_sym_slot", header->psp_sym_slot);
    add_word(fields, context, "generics_context", contexts[context]);
    add_number(fields, context, "generics_context_slot", header->generics_context_slot);
    add_number(fields, flags & GCINFO_HEADER_REVERSE_PINVOKE, "reverse_pinvoke_slot",
               header->reverse_pinvoke_slot);
}

static field_list list_header(const method *shown)
{
    static const char *const returned[] = {"scalar", "object", "byref", "unset"};
    const gcinfo_header *header = &shown->header;
    gcinfo_target target = shown->blob.target;
    bool is_arm64 = target.cpu == GCINFO_ARM64;
    field_list fields = {0};
    add_word(&fields, true, "form", header->is_fat ? "fat" : "slim");
    add_number(&fields, true, "code_length", header->code_length);
    add_number(&fields, true, "safepoints", header->safepoint_count);
    add_number(&fields, true, "ranges", header->range_count);
    add_word(&fields, header->frame_register != GCINFO_NO_REGISTER, "frame_register",
             gcinfo_register_name(target.cpu, header->frame_register));
    add_number(&fields, header->is_fat, "outgoing_area_size", header->outgoing_area_size);
    uint32_t second = header->return_kind >> GCINFO_RETURN_KIND_BITS;
    add_word(&fields, target.version < GCINFO_NET10, "returns",
             returned[header->return_kind % COUNT_OF(returned)]);
    add_word(&fields, second != 0, "also_returns", returned[second % COUNT_OF(returned)]);
    add_special_slots(&fields, header);
    bool can_edit = header->flags & GCINFO_HEADER_EDIT_AND_CONTINUE;
    add_number(&fields, can_edit, "edit_and_continue_size", header->edit_and_continue_size);
    add_number(&fields, can_edit && is_arm64, "edit_and_continue_frame_size",
               header->edit_and_continue_frame_size);
    add_word(&fields, header->flags & GCINFO_HEADER_VARARG, "vararg", NULL);
    add_word(&fields, header->flags & GCINFO_HEADER_TAIL_CALLS,
             is_arm64 ? "tail_calls" : "report_only_leaf", NULL);
    return fields;
}

static gcinfo_bytes blob_bytes(const method *shown)
{
    return bytes_slice(shown->blob.bytes, 0, shown->sizes.total_bytes);
}

void load_clauses(method_view *view, const method *shown)
{
    const char *damage = read_clauses(view->app, shown, &view->clauses);
    if (damage) {
        report_error("method 0x%" PRIx64 ": %s", shown->address, damage);
    }
}

static const char *clause_name(const clause *shown)
{
    static const char *const names[] = {"catch", "finally", "filter"};
    return names[shown->kind];
}

// --- Text

static void put_label(const char *label)
{
    uint64_t start = output_position();
    put("  ");
    put_colored(COLOR_NOTE, label);
    pad_from(start, LABEL_WIDTH);
}

static void put_header(const method *shown)
{
    field_list fields = list_header(shown);
    put_label("header");
    for (size_t i = 0; i < fields.count; i++) {
        const field *current = &fields.items[i];
        put(i > 0 ? ", " : "");
        for (const char *letter = current->key; *letter; letter++) {
            put_char((char)(*letter == '_' ? ' ' : *letter));
        }
        if (current->is_number) {
            put_char(' ');
            put_decimal(current->number);
        } else if (current->word) {
            put_char(' ');
            put(current->word);
        }
    }
    put_char('\n');
    put_label("blob");
    put_hex(shown->blob.bytes.address);
    put(", ");
    put_decimal((int64_t)shown->sizes.total_bytes);
    put(" bytes: ");
    put_hex_bytes(blob_bytes(shown), "");
    put_char('\n');
}

static void put_slot_table(const method *shown)
{
    for (size_t i = 0; i < shown->slots.count; i++) {
        put_label(i == 0 ? "slots" : "");
        put_decimal((int64_t)i);
        put_char(' ');
        put_slot(shown->blob.target.cpu, shown->slots.items[i]);
        put(shown->slots.items[i].flags & GCINFO_SLOT_UNTRACKED ? " untracked\n" : "\n");
    }
}

typedef struct change_printer {
    const method *shown;
    uint32_t offset;
    bool has_begun;
} change_printer;

static void put_change(void *context, uint32_t offset, uint32_t slot_index, bool live)
{
    change_printer *printer = context;
    if (!printer->has_begun || offset != printer->offset) {
        put(printer->has_begun ? "\n" : "");
        put_label(printer->has_begun ? "" : "changes");
        put_signed_hex(offset);
    }
    printer->has_begun = true;
    printer->offset = offset;
    put(live ? " +" : " -");
    put_slot(printer->shown->blob.target.cpu, printer->shown->slots.items[slot_index]);
}

static void put_clause(method_view *view, const clause *shown)
{
    put("try ");
    put_signed_hex(shown->try_start);
    put("..");
    put_signed_hex(shown->try_end);
    put_char(' ');
    put(clause_name(shown));
    put_char(' ');
    if (shown->kind == CLAUSE_CATCH) {
        put_name(view->app, shown->type);
        put_char(' ');
    } else if (shown->kind == CLAUSE_FILTER) {
        put_signed_hex(shown->filter);
        put(", handler ");
    }
    put_signed_hex(shown->handler);
    put_char('\n');
}

void put_details(method_view *view, const method *shown)
{
    put_header(shown);
    put_slot_table(shown);
    change_printer printer = {.shown = shown};
    gcinfo_list_changes(&shown->blob, put_change, &printer);
    put(printer.has_begun ? "\n" : "");
    for (size_t i = 0; i < view->clauses.clauses.count; i++) {
        put_label(i == 0 ? "clauses" : "");
        put_clause(view, &view->clauses.clauses.items[i]);
    }
    for (size_t i = 0; i < unwind_row_count(view, shown); i++) {
        put_label(i == 0 ? "unwind" : "");
        put_unwind_row(view, shown, i);
        put_char('\n');
    }
}

// --- JSON

static void json_header(const method *shown)
{
    field_list fields = list_header(shown);
    json_open("header", '{');
    for (const field *current = fields.items; current < fields.items + fields.count; current++) {
        if (current->is_number) {
            json_number(current->key, current->number);
        } else if (current->word) {
            json_word(current->key, current->word);
        } else {
            json_bool(current->key, true);
        }
    }
    json_close('}');
    json_open("blob", '{');
    json_address("address", shown->blob.bytes.address);
    json_number("size", (int64_t)shown->sizes.total_bytes);
    json_hex_bytes("bytes", blob_bytes(shown));
    json_close('}');
}

static void json_change(void *context, uint32_t offset, uint32_t slot_index, bool live)
{
    (void)context;
    json_open(NULL, '{');
    json_number("offset", offset);
    json_number("slot", slot_index);
    json_bool("live", live);
    json_close('}');
}

static void json_clause(method_view *view, const clause *shown)
{
    json_open(NULL, '{');
    json_word("kind", clause_name(shown));
    json_number("try_start", shown->try_start);
    json_number("try_end", shown->try_end);
    json_number("handler", shown->handler);
    if (shown->kind == CLAUSE_CATCH) {
        json_address("type", shown->type);
        json_string("type_name", names_lookup(&view->app->names, shown->type));
    } else if (shown->kind == CLAUSE_FILTER) {
        json_number("filter", shown->filter);
    }
    json_close('}');
}

void json_details(method_view *view, const method *shown)
{
    json_header(shown);
    json_open("changes", '[');
    gcinfo_list_changes(&shown->blob, json_change, NULL);
    json_close(']');
    json_open("clauses", '[');
    for (size_t i = 0; i < view->clauses.clauses.count; i++) {
        json_clause(view, &view->clauses.clauses.items[i]);
    }
    json_close(']');
    json_open("unwind", '[');
    for (size_t i = 0; i < unwind_row_count(view, shown); i++) {
        json_unwind_row(view, shown, i);
    }
    json_close(']');
}
