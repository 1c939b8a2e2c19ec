// There is no parser for each tool. They all print a few of the same five clues, in much the same
// order, and each clue is known by its own shape or by its neighbour:
//
//                  number  address         name, offset         module, offset
//     gdb          #1      0x7f..2e16      in Tree ()           from /opt/app.so
//     lldb         #1:     0x7f..2e16      app`Tree + 38
//     coredumpctl  #1      0x7f..2e16      n/a                  (app.so + 0x2e16)
//     Android      #01     pc 00..2e15     (Tree+37)            /data/app.so
//     Apple        1       0x104002e16     Tree + 38            app, or 0x104000000 + 11798
//     WinDbg       01      two others      app!Tree+0x26        or app+0x2e16
//     perf                 2e16            Tree+0x26            (/opt/app.so)
//     glibc                [0x7f..2e16]    ./app(Tree+0x26)     or ./app(+0x2e16)
//     dmesg                ip 7f..2e16                          app[7f..2000+3000]
//
// Words that are no clue, such as those of a log's prefix, are passed over.
#include "paste/native_frame.h"

#include "support/text.h"
#include "support/words.h"

#include <ctype.h>

enum {
    LONGEST_FRAME_NUMBER = 6,
    SHORTEST_BARE_ADDRESS = 8, // without 0x, a shorter number may be a date or a process's id
};

typedef struct clue_reader {
    const token *words;
    size_t count;
    const char *path;
    pasted_frame *frame;
    size_t address_position; // valid if the frame has an address
    unsigned addresses;
    bool has_repeated_clue;
    bool has_hex_offset;
} clue_reader;

const char *find_frame_number(const char *line, const char *from)
{
    const size_t thread_length = strlen("thread ");
    for (const char *mark = from; (mark = strchr(mark, '#')); mark++) {
        size_t digits = strspn(mark + 1, DIGITS);
        bool is_thread = (size_t)(mark - line) >= thread_length &&
                         strncasecmp(mark - thread_length, "thread ", thread_length) == 0;
        bool starts_word = mark == line || strchr(SPACES "\"", mark[-1]);
        if (digits > 0 && digits <= LONGEST_FRAME_NUMBER && starts_word && !is_thread &&
            mark[1 + digits] && strchr(" \t:", mark[1 + digits])) {
            return mark;
        }
    }
    return NULL;
}

// Empty past either end.
static const token *word_at(const clue_reader *reader, size_t position)
{
    static const token none = {.text = ""};
    return position < reader->count ? &reader->words[position] : &none;
}

static bool is_word(const token *word, const char *text)
{
    return strcmp(word->text, text) == 0;
}

static const char *keep(const char *text)
{
    return keep_string(text, strlen(text));
}

static bool is_path(const char *text)
{
    return *text == '/' || has_prefix(text, "./");
}

static bool is_address(const token *word, uint64_t *address)
{
    return !word->has_offset && parse_address(word->text, address) &&
           (has_hex_prefix(word->text) || strlen(word->text) >= SHORTEST_BARE_ADDRESS);
}

// --- The number

static bool is_small_number(const token *word, const char *digits)
{
    size_t length = strspn(word->text, digits);
    return length > 0 && length <= LONGEST_FRAME_NUMBER && !word->text[length] && !word->has_offset;
}

// "#3", or a bare number shortly before the first address. WinDbg's is next to it, in hexadecimal.
// Apple's has a module between, and a name and an offset after it.
static void read_number(clue_reader *reader)
{
    const char *first = word_at(reader, 0)->text;
    if (*first == '#' && isdigit((unsigned char)first[1])) {
        reader->frame->number = strtol(first + 1, NULL, 10);
        return;
    }
    size_t position = 0;
    for (uint64_t address;
         position < reader->count && !is_address(word_at(reader, position), &address);) {
        position++;
    }
    const token *windbg_number = word_at(reader, position - 1);
    const token *apple_number = word_at(reader, position - 2);
    if (strchr(word_at(reader, position)->text, '`') &&
        is_small_number(windbg_number, HEX_DIGITS)) {
        reader->frame->number = strtol(windbg_number->text, NULL, 16);
    } else if (has_hex_prefix(word_at(reader, position)->text) &&
               !word_at(reader, position)->bracket && is_small_number(apple_number, DIGITS) &&
               (position == 2 || word_at(reader, reader->count - 1)->has_offset)) {
        reader->frame->number = strtol(apple_number->text, NULL, 10);
        reader->frame->module = keep(word_at(reader, position - 1)->text);
    }
}

// --- The address

static void set_address(clue_reader *reader, size_t position, uint64_t address)
{
    reader->frame->address = address;
    reader->frame->has_address = true;
    reader->address_position = position;
}

// An address that says what it is: in glibc's brackets, or after Linux's "ip".
static bool read_labelled_address(clue_reader *reader, size_t position)
{
    const token *word = word_at(reader, position);
    const char *digits = has_prefix(word->text, "ip:") ? word->text + strlen("ip:") : word->text;
    bool is_fault = digits != word->text || is_word(word_at(reader, position - 1), "ip");
    bool is_bracketed = word->bracket == '[' && has_hex_prefix(word->text);
    uint64_t address;
    if (word->has_offset || !(is_fault || is_bracketed) || !parse_address(digits, &address)) {
        return false;
    }
    set_address(reader, position, address);
    reader->frame->stop = is_fault ? STOP_FAULTED : STOP_AT_CALL;
    return true;
}

// perf's address is short and bare, but a name and a module in parentheses follow it.
static bool is_sampled_address(const clue_reader *reader, size_t position, uint64_t *address)
{
    const token *module = word_at(reader, position + 2);
    return position + 3 == reader->count && module->bracket == '(' && !module->has_offset &&
           parse_address(word_at(reader, position)->text, address);
}

// Of several with no label, only the one after a '#' and its number is the frame's own: WinDbg's
// two are the stack pointer and the caller's address.
static void read_address(clue_reader *reader)
{
    pasted_frame *frame = reader->frame;
    bool has_mark = *word_at(reader, 0)->text == '#';
    for (size_t i = 0; i < reader->count; i++) {
        uint64_t address;
        if (read_labelled_address(reader, i)) {
            return;
        }
        bool is_own =
            is_address(&reader->words[i], &address) || is_sampled_address(reader, i, &address);
        if (is_own && reader->addresses++ == 0) {
            set_address(reader, i, address);
        }
    }
    frame->has_address &= has_mark ? reader->address_position <= 2 : reader->addresses == 1;
    if (frame->has_address && frame->number == NO_NUMBER) {
        frame->stop = STOP_INTERRUPTED; // if it starts a stack, which the caller knows
    }
    if (frame->has_address && is_word(word_at(reader, reader->address_position - 1), "pc")) {
        frame->module_offset = frame->address;
        frame->has_module_offset = frame->may_point_at_call = true;
    }
}

// --- The name and the module

static void set_module_offset(clue_reader *reader, uint64_t offset)
{
    reader->has_repeated_clue |= reader->frame->has_module_offset;
    reader->frame->module_offset = offset;
    reader->frame->has_module_offset = true;
}

// NAME, MODULE!NAME or MODULE`NAME, with or without an offset.
static void read_name(clue_reader *reader, const token *word)
{
    static const char *const unknown[] = {"??", "???", "n/a", "[unknown]", "___lldb_unnamed"};
    pasted_frame *frame = reader->frame;
    const char *name = word->text;
    size_t module_length = strcspn(name, "!`");
    if (name[module_length]) {
        frame->module = keep_string(name, module_length);
        name += module_length + 1;
    }
    for (size_t i = 0; i < COUNT_OF(unknown); i++) {
        if (has_prefix(name, unknown[i])) {
            return;
        }
    }
    reader->has_repeated_clue |= frame->has_name_offset;
    frame->name = keep(name);
    frame->name_offset = word->offset;
    frame->has_name_offset = word->has_offset;
}

// A word with an offset. What the offset counts from depends on where the word stands.
static void read_place(clue_reader *reader, size_t position)
{
    pasted_frame *frame = reader->frame;
    const token *word = word_at(reader, position);
    uint64_t start;
    if (word->bracket && word->is_attached) {
        size_t outside = position - 1 - (word_at(reader, position - 1)->bracket == '[');
        frame->module = keep(word_at(reader, outside)->text);
    }
    bool is_in_parentheses = word->bracket == '(' && !frame->module;
    if (word->bracket == '[') {
        frame->counts_from_code = parse_address(word->text, &start) && frame->has_address;
        if (frame->counts_from_code) {
            set_module_offset(reader, frame->address - start);
        }
    } else if (!*word->text || has_hex_prefix(word->text)) {
        set_module_offset(reader, word->offset);
    } else if (is_in_parentheses || is_same_module(word->text, reader->path) ||
               (frame->module && is_same_module(word->text, frame->module))) {
        frame->module = keep(word->text);
        set_module_offset(reader, word->offset);
    } else if (!strchr(DIGITS, *word->text)) { // which would be a time and its zone
        read_name(reader, word);
    }
    reader->has_hex_offset |= word->has_hex_offset;
}

// The words on either side of the address.
static void read_neighbours(clue_reader *reader)
{
    pasted_frame *frame = reader->frame;
    size_t position = reader->address_position;
    const token *before = word_at(reader, position - 1);
    const token *address = word_at(reader, position);
    if (!before->has_offset && *before->text &&
        (address->bracket || is_same_module(before->text, reader->path))) {
        frame->module = keep(before->text);
    }
    position += is_word(word_at(reader, position + 1), "in");
    const token *after = word_at(reader, position + 1);
    if (is_path(after->text) && !after->has_offset) {
        // A library that Android loads from an archive is ARCHIVE!LIBRARY.
        frame->module = keep(strchr(after->text, '!') ? strchr(after->text, '!') + 1 : after->text);
    } else if (*after->text && !after->has_offset && !after->bracket && !address->bracket &&
               frame->stop != STOP_FAULTED) {
        read_name(reader, after);
    }
}

static void read_other_word(clue_reader *reader, size_t position)
{
    pasted_frame *frame = reader->frame;
    const token *word = word_at(reader, position);
    const token *before = word_at(reader, position - 1);
    bool is_library = is_word(before, "from") && frame->number != NO_NUMBER;
    if (word->has_offset) {
        read_place(reader, position);
    } else if (is_word(before, "BuildId:")) {
        frame->build_id = keep(word->text);
    } else if (!frame->module && frame->has_address &&
               (is_library || (word->bracket == '(' && strchr("/[", *word->text)))) {
        frame->module = keep(word->text);
    }
}

static frame_reading judge(const clue_reader *reader)
{
    const pasted_frame *frame = reader->frame;
    bool is_numbered = frame->number != NO_NUMBER;
    bool is_certain = frame_has_place(frame) && (is_numbered || frame->module);
    bool is_possible = frame->has_name_offset && (reader->has_hex_offset || reader->count == 1);
    if (reader->has_repeated_clue) {
        return is_certain || is_possible ? UNCLEAR_FRAME : NO_FRAME;
    }
    if (is_certain) {
        return CERTAIN_FRAME;
    }
    if (is_possible) {
        return POSSIBLE_FRAME;
    }
    return reader->has_hex_offset ? UNCLEAR_FRAME : NO_FRAME;
}

frame_reading read_native_frame(const token_list *tokens, const char *path, pasted_frame *frame)
{
    clue_reader reader = {
        .words = tokens->words.items, .count = tokens->words.count, .path = path, .frame = frame};
    read_number(&reader);
    read_address(&reader);
    if (frame->has_address) {
        read_neighbours(&reader);
    } else if (*word_at(&reader, 0)->text == '#' && *word_at(&reader, 1)->text &&
               !word_at(&reader, 1)->has_offset) {
        read_name(&reader, word_at(&reader, 1));
    }
    for (size_t i = 0; i < reader.count; i++) {
        read_other_word(&reader, i);
    }
    frame->has_address &= !frame->may_point_at_call; // Android's "pc" was the module offset
    return judge(&reader);
}
