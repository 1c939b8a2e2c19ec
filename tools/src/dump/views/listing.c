// Disassembly, with a column for each tracked slot that shows where it is live.
#include "dump/views/views.h"

#include "dump/views/disassembler.h"
#include "program/slots.h"
#include "support/json.h"

enum {
    OFFSET_WIDTH = 8,
    STACKWALK_INSTRUCTION_WIDTH = 40,
    MOST_SPACED_COLUMNS = 24,
    LIVE = '|',
    LIVE_ON_BOTH_SIDES = ':',
    DEAD = '.',
};

typedef struct row {
    uint32_t offset;
    uint8_t state; // of the tracked slots that are live before the instruction
    bool is_return;
    stackwalk_instruction measured;
    uint32_t first_live; // in the listing's `live`, up to the next row's
} row;

typedef struct listing {
    disassembler *decoder;
    VECTOR(row) rows; // and one after the last instruction
    offset_list live; // positions in the slot table
    size_t tracked;
    size_t column_width;
    char *columns; // at the last recorded place
    char *shown;
} listing;

void listing_free(listing *rows)
{
    if (rows) {
        disassembler_close(rows->decoder);
        free(rows->rows.items);
        free(rows->live.items);
        free(rows);
    }
}

static bool is_same_slot(gcinfo_slot left, gcinfo_slot right)
{
    return memcmp(&left, &right, sizeof left) == 0;
}

// What a thread that stands at the offset holds, or failing that, a frame that returns there.
static void find_row_slots(method_view *view, const method *shown, row *current, bool is_in_range)
{
    view->live.state = GCINFO_UNRECORDED;
    view->live.slots.count = 0;
    if (is_in_range || current->is_return) {
        method_live_slots(shown, current->offset, GCINFO_FRAME_INTERRUPTED, &view->live);
    }
    if (current->is_return && !is_recorded(view->live.state)) {
        method_live_slots(shown, current->offset, GCINFO_FRAME_CALLER, &view->live);
    }
    current->state = (uint8_t)view->live.state;
}

// Live slots come in the order of the slot table.
static void add_live_positions(listing *rows, const method *shown, const slot_list *live)
{
    size_t next = 0;
    for (uint32_t position = 0; position < rows->tracked && next < live->count; position++) {
        if (is_same_slot(shown->slots.items[position], live->items[next])) {
            VECTOR_PUSH(&rows->live, position);
            next++;
        }
    }
}

// Each of these is asked about rising offsets, and keeps its place in `next`.
static bool is_return_at(const method *shown, size_t *next, uint32_t offset)
{
    while (*next < shown->returns.count && shown->returns.items[*next] < offset) {
        ++*next;
    }
    return *next < shown->returns.count && shown->returns.items[*next] == offset;
}

static bool is_in_range_at(const method *shown, size_t *next, uint32_t offset)
{
    while (*next < shown->ranges.count && shown->ranges.items[*next].end <= offset) {
        ++*next;
    }
    return *next < shown->ranges.count && shown->ranges.items[*next].start <= offset;
}

static listing *make_listing(method_view *view, const method *shown)
{
    if (!view->listing) {
        view->listing = allocate_zeroed(1, sizeof(listing));
        view->listing->decoder = disassembler_open(shown->blob.target.cpu);
    }
    listing *rows = view->listing;
    rows->rows.count = rows->live.count = 0;
    rows->tracked = method_tracked_count(shown);
    code_walk walk = {.subject = shown};
    size_t next_return = 0;
    size_t next_range = 0;
    for (bool is_past_end = false; !is_past_end;) {
        row current = {.offset = walk.offset,
                       .state = GCINFO_UNRECORDED,
                       .is_return = is_return_at(shown, &next_return, walk.offset),
                       .first_live = (uint32_t)rows->live.count};
        is_past_end = walk.offset == shown->header.code_length;
        if (!is_past_end) {
            current.measured = next_instruction(&walk);
            find_row_slots(view, shown, &current,
                           is_in_range_at(shown, &next_range, current.offset));
            add_live_positions(rows, shown, &view->live.slots);
        }
        VECTOR_PUSH(&rows->rows, current);
    }
    return rows;
}

static gcinfo_bytes code_of(const method *shown, const row *current)
{
    return bytes_slice(shown->code, current->offset, current->measured.length);
}

static const char *text_of(listing *rows, const method *shown, const row *current)
{
    return disassemble(rows->decoder, code_of(shown, current), current->measured.is_relative);
}

static bool is_local(const method *shown, const stackwalk_instruction *measured)
{
    return measured->target != shown->address && bytes_contain(shown->code, measured->target);
}

// --- Text

static void put_legend(const listing *rows, const method *shown, size_t indent)
{
    for (size_t column = 0; column < rows->tracked; column++) {
        pad_from(output_position(), indent);
        for (size_t before = 0; before < column; before++) {
            put_bytes("| ", rows->column_width);
        }
        put_color(COLOR_SLOT);
        put_slot(shown->blob.target.cpu, shown->slots.items[column]);
        put_color(COLOR_NONE);
        put_char('\n');
    }
}

static void put_untracked(const listing *rows, const method *shown)
{
    if (rows->tracked < shown->slots.count) {
        slot_list untracked = {shown->slots.items + rows->tracked,
                               shown->slots.count - rows->tracked, 0};
        put("  ");
        put_slots(shown->blob.target.cpu, &untracked);
        put_char('\n');
    }
}

static void clear_columns(const listing *rows, char *columns, char mark)
{
    memset(columns, ' ', rows->tracked * rows->column_width);
    for (size_t column = 0; mark != ' ' && column < rows->tracked; column++) {
        columns[column * rows->column_width] = mark;
    }
}

// GCInfo says nothing between safepoints. A slot that is live at one, and during the call of the
// next, is joined up.
static void draw_gap(method_view *view, const method *shown, const row *next, uint32_t body_end)
{
    listing *rows = view->listing;
    while (next->offset < body_end && !is_recorded(next->state)) {
        next++;
    }
    clear_columns(rows, rows->shown, ' ');
    if (next->offset >= body_end || next->state != GCINFO_AT_SAFEPOINT) {
        return;
    }
    size_t first = rows->live.count;
    method_live_slots(shown, next->offset, GCINFO_FRAME_CALLER, &view->live);
    add_live_positions(rows, shown, &view->live.slots);
    while (rows->live.count > first) {
        size_t place = rows->live.items[--rows->live.count] * rows->column_width;
        rows->shown[place] = rows->columns[place] == LIVE ? LIVE_ON_BOTH_SIDES : ' ';
    }
}

static void draw_place(listing *rows, const row *current)
{
    clear_columns(rows, rows->shown, DEAD);
    for (uint32_t i = current->first_live; i < current[1].first_live; i++) {
        rows->shown[rows->live.items[i] * rows->column_width] = LIVE;
    }
}

static void begin_comment(uint64_t start)
{
    pad_from(start, STACKWALK_INSTRUCTION_WIDTH);
    put_colored(COLOR_NOTE, " ;");
}

static void put_changes(const listing *rows, const method *shown, uint64_t start)
{
    bool has_begun = false;
    for (size_t column = 0; column < rows->tracked; column++) {
        bool is_live = rows->shown[column * rows->column_width] == LIVE;
        if (is_live != (rows->columns[column * rows->column_width] == LIVE)) {
            if (!has_begun) {
                begin_comment(start);
            }
            has_begun = true;
            put(is_live ? " +" : " -");
            put_slot(shown->blob.target.cpu, shown->slots.items[column]);
        }
    }
}

static void put_call(method_view *view, const method *shown, uint32_t return_offset, uint64_t start)
{
    method_live_slots(shown, return_offset, GCINFO_FRAME_CALLER, &view->live);
    slot_list *live = &view->live.slots;
    while (live->count > 0 && (live->items[live->count - 1].flags & GCINFO_SLOT_UNTRACKED)) {
        live->count--;
    }
    begin_comment(start);
    if (is_recorded(view->live.state)) {
        put(" across the call: ");
        put_slots(shown->blob.target.cpu, live);
    } else {
        put(" unrecorded");
    }
}

static void put_target(method_view *view, const method *shown,
                       const stackwalk_instruction *measured)
{
    if (is_local(shown, measured)) {
        put(" <");
        put_signed_hex((int64_t)(measured->target - shown->address));
        put_char('>');
        return;
    }
    const char *name = full_name_of(&view->app->names, measured->target);
    if (name) {
        put(" <");
        put_colored(COLOR_NAME, name);
        put_char('>');
    }
}

static size_t place_width(const method *shown)
{
    uint64_t last = (shown->address + shown->header.code_length) | 1;
    return strlen("=>0x ") + 16 - (size_t)__builtin_clzll(last) / 4;
}

static void put_row(method_view *view, const method *shown, const row *current)
{
    static const char marks[] = {[GCINFO_AT_SAFEPOINT] = 'S',
                                 [GCINFO_IN_RANGE] = 'R',
                                 [GCINFO_UNLISTED_CALL] = ' ',
                                 [GCINFO_UNRECORDED] = ' '};
    listing *rows = view->listing;
    uint64_t address = shown->address + current->offset;
    uint64_t start = output_position();
    put(view->marked && view->marked->address - address < current->measured.length ? "=>" : "  ");
    put_address(address);
    pad_from(start, place_width(shown));
    put_signed_hex(current->offset);
    put_char(' ');
    pad_from(start, place_width(shown) + OFFSET_WIDTH);
    put_char(marks[current->state]);
    put_char(' ');
    put_color(COLOR_SLOT);
    put_bytes(rows->shown, rows->tracked * rows->column_width);
    put_color(COLOR_NONE);
    put_char(' ');

    start = output_position();
    put(text_of(rows, shown, current));
    if (current->measured.has_target) {
        put_target(view, shown, &current->measured);
    }
    if (current->state == GCINFO_IN_RANGE) {
        put_changes(rows, shown, start);
    }
    if (current[1].is_return) {
        put_call(view, shown, current[1].offset, start);
    }
    put_char('\n');
}

static const row *put_body(method_view *view, const method *shown, const row *current, uint32_t end)
{
    listing *rows = view->listing;
    clear_columns(rows, rows->columns, ' ');
    for (bool is_in_gap = false; current->offset < end; current++) {
        if (is_recorded(current->state)) {
            draw_place(rows, current);
        } else if (!is_in_gap) {
            draw_gap(view, shown, current, end);
        }
        is_in_gap = !is_recorded(current->state);
        put_row(view, shown, current);
        if (!is_in_gap) {
            memcpy(rows->columns, rows->shown, rows->tracked * rows->column_width);
        }
    }
    return current;
}

void put_listing(method_view *view, const method *shown)
{
    listing *rows = make_listing(view, shown);
    rows->column_width = rows->tracked <= MOST_SPACED_COLUMNS ? 2 : 1;
    rows->columns = allocate_zeroed(rows->tracked, rows->column_width);
    rows->shown = allocate_zeroed(rows->tracked, rows->column_width);
    put_untracked(rows, shown);
    put_legend(rows, shown, place_width(shown) + OFFSET_WIDTH + strlen("S "));
    const row *current = rows->rows.items;
    for (size_t i = 0; i < shown->bodies.count; i++) {
        const gcinfo_function *body = &shown->bodies.items[i];
        if (i > 0) {
            put_funclet(shown, body);
        }
        current =
            put_body(view, shown, current, (uint32_t)(body->start + body->size - shown->address));
    }
    free(rows->columns);
    free(rows->shown);
}

// --- JSON

static void json_row(method_view *view, const method *shown, const row *current)
{
    listing *rows = view->listing;
    json_open(NULL, '{');
    json_address("address", shown->address + current->offset);
    json_number("offset", current->offset);
    json_hex_bytes("bytes", code_of(shown, current));
    json_string("text", text_of(rows, shown, current));
    if (current->measured.has_target) {
        json_address("target", current->measured.target);
        json_string("target_name", is_local(shown, &current->measured)
                                       ? NULL
                                       : names_lookup(&view->app->names, current->measured.target));
    }
    json_word("state", state_name(current->state));
    if (is_recorded(current->state)) {
        json_open("live_slots", '[');
        for (uint32_t i = current->first_live; i < current[1].first_live; i++) {
            json_number(NULL, rows->live.items[i]);
        }
        json_close(']');
    }
    json_close('}');
}

void json_listing(method_view *view, const method *shown)
{
    listing *rows = make_listing(view, shown);
    json_open("instructions", '[');
    for (size_t i = 0; i + 1 < rows->rows.count; i++) {
        json_row(view, shown, &rows->rows.items[i]);
    }
    json_close(']');
}
