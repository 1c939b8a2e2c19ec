// Splits a line of a native backtrace into words, each with the offset and brackets round it.
#ifndef TOOL_TOKENS_H
#define TOOL_TOKENS_H

#include "support/memory.h"

typedef struct token {
    const char *text; // may be empty, as in "(+0x26)"
    uint64_t offset;  // what follows a '+'
    bool has_offset;
    bool has_hex_offset;
    char bracket;     // '(' or '[' if it stands in one, or zero
    bool is_attached; // no space parts it from the token before
} token;

typedef struct token_list {
    VECTOR(token) words;
    VECTOR(char) text; // what the tokens point into
} token_list;

// Replaces the list's tokens. What only describes data is left out: arguments in parentheses, and
// gdb's <NAME+OFFSET> after a value.
void split_tokens(const char *text, size_t length, token_list *list);
void tokens_free(token_list *list);

#endif
