// A text is a backtrace if any line of it is certainly a frame. Otherwise it is a list, in which
// every word must be understood.
#include "paste/paste.h"

#include "paste/backtrace.h"
#include "paste/input.h"
#include "paste/list.h"
#include "paste/unwrap.h"
#include "support/text.h"

typedef struct paste_text {
    const char *text;
    bool has_line_numbers;
} paste_text;

typedef void (*line_reader)(void *context, char *text, uint32_t line);

// Gives each line as a copy that the reader may cut up.
static void for_each_line(paste_text source, line_reader read, void *context)
{
    static VECTOR(char) copy; // static, as in main.c
    memset(&copy, 0, sizeof copy);
    uint32_t line = 0;
    for (const char *next = source.text; *next;) {
        size_t length = strcspn(next, "\r\n");
        while (copy.capacity <= length) {
            copy.items = grow_array(copy.items, &copy.capacity, 1);
        }
        *(char *)mempcpy(copy.items, next, length) = '\0';
        next += length + has_prefix(next + length, "\r\n");
        next += *next != '\0';
        line += source.has_line_numbers;
        unwrap_line(copy.items);
        for (char *rest = copy.items; rest;) {
            read(context, trim(strsep(&rest, "\n")), line);
        }
    }
    free(copy.items);
}

static void read_as_backtrace(void *reader, char *text, uint32_t line)
{
    read_backtrace_line(reader, text, line);
}

static void read_as_list(void *list, char *text, uint32_t line)
{
    if (!has_prefix(text, "```")) {
        read_list_line(text, line, list);
    }
}

// Long lists have nothing else in them, and are not worth reading twice.
static bool is_plain_list(const char *text)
{
    return !text[strspn(text, HEX_DIGITS SEPARATORS "xX")];
}

static void read_text(paste_text source, const char *path, pasted_list *list)
{
    static backtrace_reader reader; // static, as in main.c
    reader = (backtrace_reader){.list = list, .path = path};
    size_t earlier_count = list->count;
    if (!is_plain_list(source.text)) {
        for_each_line(source, read_as_backtrace, &reader);
    }
    for (size_t i = 0; reader.has_certain_frame && i < reader.complaints.count; i++) {
        const pasted *complaint = &reader.complaints.items[i];
        report_error("%s%s", pasted_origin(complaint->line), complaint->name);
    }
    backtrace_reader_free(&reader);
    if (!reader.has_certain_frame) {
        list->count = earlier_count;
        for_each_line(source, read_as_list, list);
    }
}

void read_pasted(const paste_options *chosen, const char *path, pasted_list *list)
{
    for (size_t i = 0; i < chosen->address_count; i++) {
        bool is_input = strcmp(chosen->addresses[i], "-") == 0;
        const char *text = is_input ? read_standard_input() : chosen->addresses[i];
        read_text((paste_text){text, is_input}, path, list);
    }
}
