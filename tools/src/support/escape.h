// Keeps text from a file text: no terminal control, no reordering, no broken UTF-8.
#ifndef TOOL_ESCAPE_H
#define TOOL_ESCAPE_H

#include <stddef.h>

typedef void (*text_writer)(const char *text, size_t length);

// Writes unsafe bytes as \xNN.
void escape_for_terminal(const char *text, text_writer write);

// Writes the inside of a JSON string. Bytes that are not UTF-8 become U+FFFD.
void escape_for_json(const char *text, text_writer write);

#endif
