#include "paste/input.h"

#include "support/input_limits.h"
#include "support/memory.h"
#include "support/text.h"

#include <errno.h>
#include <stdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

char *read_standard_input(void)
{
    VECTOR(char) text = {0};
    do {
        text.items = grow_array(text.items, &text.capacity, 1);
        size_t room = smaller(text.capacity, LONGEST_STANDARD_INPUT + 1) - text.count;
        text.count += fread(text.items + text.count, 1, room, stdin);
    } while (text.count == text.capacity && text.count <= LONGEST_STANDARD_INPUT);
    const char *read_error = ferror(stdin) ? strerror(errno) : NULL;
    char *kept = text.count > LONGEST_STANDARD_INPUT ? NULL : keep_string(text.items, text.count);
    free(text.items);
    if (read_error) {
        report_usage("standard input: %s", read_error);
    }
    if (!kept) {
        report_usage("standard input is longer than the limit of %d bytes", LONGEST_STANDARD_INPUT);
    }
    if (strlen(kept) < text.count) {
        report_usage("standard input is not UTF-8 text");
    }
    skip_prefix(&kept, BYTE_ORDER_MARK);
    return kept;
}

gcinfo_bytes read_hex_bytes(char *text)
{
    text = strcmp(text, "-") == 0 ? read_standard_input() : text;
    uint8_t *bytes = keep_zeroed(strlen(text) + 1);
    size_t count = 0;
    char *rest = NULL;
    for (char *word = strtok_r(text, SEPARATORS "-:\\{}[]", &rest); word;
         word = strtok_r(NULL, SEPARATORS "-:\\{}[]", &rest)) {
        const char *digits = word + (has_hex_prefix(word) ? 2 : *word == 'x');
        if (digits > word && hex_digit(digits[0]) >= 0 && !digits[1]) {
            bytes[count++] = (uint8_t)hex_digit(digits[0]);
            continue;
        }
        for (; *digits; digits += 2) {
            if (hex_digit(digits[0]) < 0 || hex_digit(digits[1]) < 0) {
                report_usage("--blob: '%.200s' is not whole bytes in hexadecimal", word);
            }
            bytes[count++] = (uint8_t)(hex_digit(digits[0]) * 16 + hex_digit(digits[1]));
        }
    }
    if (count == 0) {
        report_fatal("no bytes were given");
    }
    return (gcinfo_bytes){bytes, count, 0};
}
