#include "support/words.h"

#include "support/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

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

bool parse_offset(const char *text, uint64_t *offset)
{
    if (*text && text[strspn(text, DIGITS)] == '\0') {
        errno = 0;
        *offset = strtoull(text, NULL, 10);
        return errno == 0;
    }
    return parse_address(text, offset);
}

static int fold(char letter)
{
    return isalnum((unsigned char)letter) ? tolower((unsigned char)letter) : '_';
}

bool is_same_module(const char *module, const char *path)
{
    module = last_component(module);
    const char *name = last_component(path);
    for (; *module && *name && fold(*module) == fold(*name); name++) {
        module++;
    }
    return !*module && (!*name || name == strrchr(name, '.'));
}
