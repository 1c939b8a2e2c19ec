// Buffered standard output. A whole dump is tens of megabytes in small pieces, which stdio takes
// several times as long to format and copy.
#ifndef TOOL_OUTPUT_H
#define TOOL_OUTPUT_H

#include "support/report.h"

#include <string.h>

enum {
    OUTPUT_BUFFER_SIZE = 64 * 1024
};

typedef struct output_buffer {
    size_t used;
    uint64_t flushed;
    char bytes[OUTPUT_BUFFER_SIZE];
} output_buffer;

extern output_buffer output;

typedef enum color {
    COLOR_NONE,
    COLOR_NAME,
    COLOR_ADDRESS,
    COLOR_SLOT,
    COLOR_NOTE,
    COLOR_ALERT,
} color;

// Ends the program if standard output cannot be written.
void output_flush(void);
// Sends what follows to a new file instead. "-" leaves it on standard output.
void output_redirect(const char *path);
void output_enable_color(bool enable);

void put_across_flush(const char *bytes, size_t length);

static inline void put_bytes(const char *bytes, size_t length)
{
    size_t used = output.used;
    if (length > OUTPUT_BUFFER_SIZE - used) {
        put_across_flush(bytes, length);
        return;
    }
    memcpy(output.bytes + used, bytes, length);
    output.used = used + length;
}

static inline void put_char(char letter)
{
    put_bytes(&letter, 1);
}

// For our own text only. What comes from a file or from the user goes through put_escaped.
static inline void put(const char *text)
{
    put_bytes(text, strlen(text));
}

void put_escaped(const char *text);
void put_decimal(int64_t value);
void put_hex(uint64_t value);       // 0x1f
void put_signed_hex(int64_t value); // +0x1f or -0x1f
void put_hex_bytes(gcinfo_bytes bytes, const char *separator);
PRINTF_LIKE(1) void put_format(const char *format, ...);

// Colour takes no room: it does not move output_position.
void put_color(color which);
void put_colored(color which, const char *text);

static inline uint64_t output_position(void)
{
    return output.flushed + output.used;
}

void put_address(uint64_t address);

// Pads what was written since `start`, an output_position, to `width` columns.
void pad_from(uint64_t start, size_t width);

#endif
