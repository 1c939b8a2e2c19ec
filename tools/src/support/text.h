// Small things that parsers of text share.
#ifndef TOOL_TEXT_H
#define TOOL_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n\v\f"
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define SEPARATORS SPACES ",;\"'"

static inline bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool has_hex_prefix(const char *text)
{
    return strncasecmp(text, "0x", 2) == 0;
}

// Moves past the prefix, if the text has it.
static inline bool skip_prefix(char **text, const char *prefix)
{
    bool found = has_prefix(*text, prefix);
    *text += found ? strlen(prefix) : 0;
    return found;
}

static inline char *trim(char *text)
{
    text += strspn(text, SPACES);
    for (size_t length = strlen(text); length > 0 && strchr(SPACES, text[length - 1]);) {
        text[--length] = '\0';
    }
    return text;
}

// The path may have been written on another system.
static inline const char *last_component(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\') {
        name--;
    }
    return name;
}

// FNV-1a.
#define EMPTY_TEXT_HASH 0xcbf29ce484222325

static inline uint64_t hash_letter(uint64_t hash, char letter)
{
    return (hash ^ (uint8_t)letter) * 0x100000001b3;
}

static inline uint64_t hash_text(const char *text)
{
    uint64_t hash = EMPTY_TEXT_HASH;
    for (; *text; text++) {
        hash = hash_letter(hash, *text);
    }
    return hash;
}

// -1 for what is no hexadecimal digit.
static inline int hex_digit(char letter)
{
    if (letter >= '0' && letter <= '9') {
        return letter - '0';
    }
    int lower = letter | ('a' - 'A');
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

#endif
