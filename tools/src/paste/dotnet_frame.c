#include "paste/dotnet_frame.h"

#include "support/text.h"

#include <ctype.h>

#define BASE_ADDRESS "!<BaseAddress>"

// Returns the end of the offset, or `text` if it does not start with one.
static const char *read_offset(const char *text, uint64_t *offset, bool *has_offset)
{
    const char *plus = text + strspn(text, SPACES);
    const char *digits = *plus == '+' ? plus + 1 + strspn(plus + 1, SPACES) : "";
    if (!has_hex_prefix(digits) || hex_digit(digits[2]) < 0) {
        return text;
    }
    char *end;
    *offset = strtoull(digits, &end, 16);
    *has_offset = true;
    return end;
}

// A name ends at its parameters. It has a space only after a comma, between type arguments.
static const char *end_of_name(const char *name)
{
    const char *end = name;
    while (*end && *end != '(' && !has_prefix(end, BASE_ADDRESS) &&
           (!strchr(SPACES, *end) || end[-1] == ',')) {
        end++;
    }
    return end;
}

// Where the [T,U] of a generic method starts, or else the name's end.
static const char *type_parameters(const char *name, const char *end)
{
    const char *bracket = end[-1] == ']' ? memrchr(name, '[', (size_t)(end - name)) : NULL;
    return bracket ? bracket : end;
}

const char *read_dotnet_frame(const char *text, pasted_frame *frame)
{
    for (const char *at = text; (at = strstr(at, "at "));) {
        bool starts_word = at == text || !isalpha((unsigned char)at[-1]);
        const char *name = at + strlen("at") + strspn(at + strlen("at"), SPACES);
        const char *end = at = starts_word ? end_of_name(name) : name;
        if (end == name) {
            continue;
        }
        frame->is_dotnet = true;
        if (has_prefix(end, BASE_ADDRESS)) {
            frame->module = keep_string(name, (size_t)(end - name));
            return read_offset(end + strlen(BASE_ADDRESS), &frame->module_offset,
                               &frame->has_module_offset);
        }
        const char *close = *end == '(' ? end + 1 + strcspn(end + 1, "()") : end;
        if (*close == ')' && memchr(name, '.', (size_t)(end - name))) {
            end = type_parameters(name, end);
            frame->name = keep_string(name, (size_t)(end - name));
            frame->signature = keep_string(end, (size_t)(close + 1 - end));
            return read_offset(close + 1, &frame->name_offset, &frame->has_name_offset);
        }
    }
    frame->is_dotnet = false;
    return NULL;
}
