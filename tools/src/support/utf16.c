#include "support/utf16.h"

#include "support/memory.h"

#include <iconv.h>

enum {
    UNIT_SIZE = 2,
    MOST_BYTES_PER_UNIT = 3,
    NO_CHARACTER = 0xff,
};

const char *keep_utf16(gcinfo_bytes text)
{
    static iconv_t converter;
    converter = converter ? converter : iconv_open("UTF-8", "UTF-16LE");
    size_t left = text.size;
    size_t room = left / UNIT_SIZE * MOST_BYTES_PER_UNIT;
    char *kept = keep_zeroed(room + 1);
    char *end = kept;
    for (char *next = (char *)text.data;
         left >= UNIT_SIZE && iconv(converter, &next, &left, &end, &room) == (size_t)-1;) {
        *end++ = '\0';
        room--;
        next += UNIT_SIZE;
        left -= UNIT_SIZE;
    }
    for (char *letter = kept; letter < end; letter++) {
        *letter = (char)(*letter ? *letter : NO_CHARACTER);
    }
    return kept;
}
