#include "support/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
    REPLACEMENT_CHARACTER = 0xfffd,
    ESCAPE_LIMIT = 16,
};

typedef struct character {
    uint32_t code;
    uint32_t length;
    bool is_valid;
} character;

static character decode_utf8(const uint8_t *text)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const character invalid = {REPLACEMENT_CHARACTER, 1, false};
    if (text[0] < 0x80) {
        return (character){text[0], 1, true};
    }
    if (text[0] < 0xc0 || text[0] >= 0xf8) {
        return invalid;
    }
    uint32_t length = 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    uint32_t code = text[0] & (0x7f >> length);
    for (uint32_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80) {
            return invalid;
        }
        code = code << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < smallest[length] || code > 0x10ffff || is_surrogate) {
        return invalid;
    }
    return (character){code, length, true};
}

static bool is_safe(character letter)
{
    uint32_t code = letter.code;
    bool is_control = code < 0x20 || (code >= 0x7f && code <= 0x9f);
    bool changes_layout = code == 0x61c || code == 0x200e || code == 0x200f ||
                          (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return letter.is_valid && !is_control && !changes_layout;
}

static size_t plain_length(const char *text)
{
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~' && text[length] != '"' &&
           text[length] != '\\') {
        length++;
    }
    return length;
}

static void write_terminal_character(const char *text, character letter, text_writer write)
{
    if (is_safe(letter)) {
        write(text, letter.length);
        return;
    }
    for (uint32_t i = 0; i < letter.length; i++) {
        char escaped[ESCAPE_LIMIT];
        write(escaped, (size_t)snprintf(escaped, sizeof escaped, "\\x%02x", (uint8_t)text[i]));
    }
}

static void write_json_character(const char *text, character letter, text_writer write)
{
    if (!is_safe(letter)) {
        char escaped[ESCAPE_LIMIT];
        write(escaped, (size_t)snprintf(escaped, sizeof escaped, "\\u%04x", letter.code));
        return;
    }
    if (letter.code == '"' || letter.code == '\\') {
        write("\\", 1);
    }
    write(text, letter.length);
}

static void escape(const char *text, text_writer write,
                   void (*write_character)(const char *, character, text_writer))
{
    for (;;) {
        size_t length = plain_length(text);
        write(text, length);
        text += length;
        if (!*text) {
            return;
        }
        character letter = decode_utf8((const uint8_t *)text);
        write_character(text, letter, write);
        text += letter.length;
    }
}

void escape_for_terminal(const char *text, text_writer write)
{
    escape(text, write, write_terminal_character);
}

void escape_for_json(const char *text, text_writer write)
{
    escape(text, write, write_json_character);
}
