#include "paste/paste.h"

#include "paste/input.h"
#include "support/text.h"

#include <errno.h>
#include <strings.h>

#define DIGITS "0123456789"

typedef struct paste_reader {
    pasted_list *list;
    gcinfo_frame_kind frame;
    uint32_t line;
    bool is_backtrace;
    bool follows_signal;
} paste_reader;

const char *pasted_origin(uint32_t line)
{
    return line ? keep_format("standard input, line %u: ", line) : "";
}

bool parse_address(const char *text, uint64_t *address)
{
    text += has_hex_prefix(text) ? 2 : 0;
    bool has_digits = hex_digit(*text) >= 0;
    for (*address = 0; hex_digit(*text) >= 0 || *text == '`'; text++) {
        if (*text == '`') {
            continue;
        }
        if (__builtin_mul_overflow(*address, 16, address)) {
            return false;
        }
        *address += (uint64_t)hex_digit(*text);
    }
    return has_digits && (!*text || strcasecmp(text, "h") == 0 || strcmp(text, ":") == 0);
}

// Debuggers print offsets in decimal, or with 0x. Linux adds a slash and the function's size.
static bool parse_offset(char *text, uint64_t *offset)
{
    text[strcspn(text, "/>")] = '\0';
    text = trim(text);
    if (*text && text[strspn(text, DIGITS)] == '\0') {
        errno = 0;
        *offset = strtoull(text, NULL, 10);
        return errno == 0;
    }
    return parse_address(text, offset);
}

static void add(paste_reader *reader, pasted item)
{
    item.line = reader->line;
    item.is_backtrace = reader->is_backtrace;
    VECTOR_PUSH(reader->list, item);
}

// ADDRESS, NAME, NAME+OFFSET, <NAME+OFFSET> or ADDRESS+OFFSET.
static void read_expression(paste_reader *reader, char *text)
{
    pasted item = {.frame = reader->frame};
    char *plus = strrchr(text, '+');
    const char *original = plus ? keep_string(text, strlen(text)) : text;
    uint64_t offset = 0;
    bool is_valid = true;
    if (plus) {
        text += *text == '<' && strchr(plus, '>');
        *plus = '\0';
        is_valid = parse_offset(plus + 1, &offset);
        text = trim(text);
    }
    if (is_valid && parse_address(text, &item.number)) {
        item.number += offset;
    } else if (is_valid && *text && !strchr(DIGITS, *text)) {
        item.kind = PASTED_NAME;
        item.name = keep_string(text, strlen(text));
        item.number = offset;
    } else {
        report_usage("%s'%.200s' is neither a hexadecimal address nor NAME+OFFSET",
                     pasted_origin(reader->line), original);
    }
    add(reader, item);
}

// Cuts off the next word, or returns null. Type arguments in a name keep their commas.
static char *take_word(char **rest)
{
    char *word = *rest + strspn(*rest, SEPARATORS);
    char *end = word;
    for (int depth = 0; *end && (!strchr(SEPARATORS, *end) || (*end == ',' && depth > 0)); end++) {
        depth += (*end == '<') - (*end == '>');
    }
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return *word ? word : NULL;
}

static void read_list(paste_reader *reader, char *line)
{
    for (char *word; (word = take_word(&line)) && *word != '#';) {
        read_expression(reader, word);
        // gdb follows an address with its name, and then an instruction.
        bool is_address = reader->list->items[reader->list->count - 1].kind == PASTED_ADDRESS;
        if (is_address && line[strspn(line, SPACES)] == '<') {
            return;
        }
    }
}

// What follows the '#' of a debugger's frame, or null.
static const char *frame_number(const char *line)
{
    line += strspn(line, SPACES "*");
    line += has_prefix(line, "frame ") ? strlen("frame ") : 0;
    size_t digits = line[0] == '#' ? strspn(line + 1, DIGITS) : 0;
    return digits > 0 && line[1 + digits] && strchr(" \t:", line[1 + digits]) ? line + 1 : NULL;
}

// gdb:  #1  0x000055555555a2c5 in NAME (ARGUMENTS) at FILE:LINE
// lldb: frame #1: 0x000000010000a2c5 MODULE`NAME + 37
static void read_debugger_frame(paste_reader *reader, char *text)
{
    unsigned long number = strtoul(text, &text, 10);
    bool is_top = number == 0 || reader->follows_signal;
    reader->follows_signal = strstr(text, "<signal handler called>") != NULL;
    pasted item = {.frame = GCINFO_FRAME_CALLER};
    if (is_top) {
        item.frame =
            reader->frame == GCINFO_FRAME_CALLER ? GCINFO_FRAME_INTERRUPTED : reader->frame;
    }
    char *rest = NULL;
    const char *address = strtok_r(text, SPACES ":", &rest);
    if (!address || !has_hex_prefix(address) || !parse_address(address, &item.number)) {
        if (!reader->follows_signal) {
            report_warning("%sframe %lu has no address; in gdb, 'set print frame-info "
                           "location-and-address' shows it",
                           pasted_origin(reader->line), number);
        }
        return;
    }
    char *name = strtok_r(NULL, SPACES, &rest);
    name = name && strcmp(name, "in") == 0 ? strtok_r(NULL, SPACES, &rest) : name;
    if (name) {
        name = strchr(name, '`') ? strchr(name, '`') + 1 : name;
        item.name = keep_string(name, strlen(name));
    }
    add(reader, item);
}

// The '+' before the offset in a frame of a .NET stack trace, or null.
static const char *runtime_frame_offset(const char *line)
{
    const char *plus = strrchr(line, '+');
    bool has_offset = plus && has_hex_prefix(plus + 1 + strspn(plus + 1, " "));
    return has_offset && has_prefix(line + strspn(line, SPACES), "at ") ? plus : NULL;
}

// at Namespace.Type.Method[T](Arguments) + 0x25
// at MODULE!<BaseAddress>+0x1234
static void read_runtime_frame(paste_reader *reader, char *line, char *plus)
{
    pasted item = {.kind = PASTED_BASE_OFFSET, .frame = reader->frame};
    if (!parse_offset(plus + 1, &item.number)) {
        report_usage("%sthe frame's offset is not a number", pasted_origin(reader->line));
    }
    *plus = '\0';
    if (!strstr(line, "<BaseAddress>")) {
        char *name = trim(line + strlen("at"));
        name[strcspn(name, "(")] = '\0';
        char *arguments = strrchr(name, '[');
        size_t length = strlen(name);
        item.kind = PASTED_NAME;
        item.name = keep_string(
            name, arguments && name[length - 1] == ']' ? (size_t)(arguments - name) : length);
    }
    add(reader, item);
}

static void read_line(paste_reader *reader, char *line)
{
    line = trim(line);
    const char *number = frame_number(line);
    const char *plus = runtime_frame_offset(line);
    if (number) {
        read_debugger_frame(reader, line + (number - line));
    } else if (plus) {
        read_runtime_frame(reader, line, line + (plus - line));
    } else if (reader->is_backtrace || has_prefix(line, "```")) {
        return;
    } else if (*line != '#' && strstr(line, " + ")) {
        read_expression(reader, line);
    } else {
        skip_prefix(&line, "=>");
        read_list(reader, line);
    }
}

// Cuts the text into lines. Around the frames of a backtrace, other lines are passed over.
static void read_text(pasted_list *list, gcinfo_frame_kind frame, char *text, bool is_input)
{
    paste_reader reader = {.list = list, .frame = frame};
    char *end = text + strlen(text);
    for (char *line = text; line < end; line += strlen(line) + 1) {
        char *line_end = line + strcspn(line, "\r\n");
        if (has_prefix(line_end, "\r\n")) {
            *line_end++ = ' ';
        }
        *line_end = '\0';
        reader.is_backtrace |= frame_number(line) || runtime_frame_offset(line);
    }
    for (char *line = text, *next; line < end; line = next) {
        next = line + strlen(line) + 1;
        reader.line += is_input;
        read_line(&reader, line);
    }
}

void read_pasted(const paste_options *chosen, pasted_list *list)
{
    for (size_t i = 0; i < chosen->address_count; i++) {
        const char *word = chosen->addresses[i];
        bool is_input = strcmp(word, "-") == 0;
        read_text(list, chosen->frame,
                  is_input ? read_standard_input() : keep_string(word, strlen(word)), is_input);
    }
}
