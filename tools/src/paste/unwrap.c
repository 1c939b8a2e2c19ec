#include "paste/unwrap.h"

#include "support/text.h"

#include <stdlib.h>

#define COLOR_START "\033["
#define NO_BREAK_SPACE "\xc2\xa0"
#define SYSLOG_LINE_END "#012 " // with the first space of the next line

enum {
    UNICODE_ESCAPE_DIGITS = 4,
    LAST_ASCII = 0x7f,
};

// The character that an escape stands for. `*text` is past its backslash, and moves to its end.
static char take_escape(char **text)
{
    char letter = *(*text)++;
    if (letter == 'u' && strspn(*text, HEX_DIGITS) >= UNICODE_ESCAPE_DIGITS) {
        char digits[UNICODE_ESCAPE_DIGITS + 1] = {0};
        unsigned long code = strtoul(memcpy(digits, *text, UNICODE_ESCAPE_DIGITS), NULL, 16);
        *text += UNICODE_ESCAPE_DIGITS;
        return (char)(code > 0 && code <= LAST_ASCII ? code : '?');
    }
    if (letter == 'r' || letter == 't') {
        return ' ';
    }
    return (char)(letter == 'n' ? '\n' : letter);
}

// Outside JSON a backslash belongs to a Windows path. A debugger's frame may quote a string too,
// but then has no key, and does not start with one.
static bool may_hold_json(const char *line)
{
    return strstr(line, "\":") || strstr(line, "=\"") || line[strspn(line, SPACES)] == '"';
}

void unwrap_line(char *line)
{
    bool has_strings = may_hold_json(line);
    bool is_in_string = false;
    char *end = line;
    for (char *next = line; *next;) {
        if (skip_prefix(&next, COLOR_START)) {
            next += strspn(next, DIGITS ";");
            next += *next != '\0';
        } else if (skip_prefix(&next, NO_BREAK_SPACE)) {
            *end++ = ' ';
        } else if (next > line && next[-1] != ' ' && skip_prefix(&next, SYSLOG_LINE_END)) {
            *end++ = '\n';
        } else if (is_in_string && next[0] == '\\' && next[1]) {
            next++;
            *end++ = take_escape(&next);
        } else {
            is_in_string ^= has_strings && *next == '"';
            *end++ = *next++;
        }
    }
    *end = '\0';
}
