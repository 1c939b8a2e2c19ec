// A name that is put together from parts. What does not fit is left off its end.
#ifndef TOOL_TEXT_BUILDER_H
#define TOOL_TEXT_BUILDER_H

#include "support/memory.h"

#include <string.h>

enum {
    LONGEST_BUILT_TEXT = 4096
};

// Only the length need be set to start one.
typedef struct text_builder {
    size_t length;
    char letters[LONGEST_BUILT_TEXT];
} text_builder;

static inline void text_append_part(text_builder *text, const char *part, size_t length)
{
    length = smaller(length, LONGEST_BUILT_TEXT - text->length);
    memcpy(text->letters + text->length, part, length);
    text->length += length;
}

static inline void text_append(text_builder *text, const char *part)
{
    text_append_part(text, part, strlen(part));
}

#endif
