#include "support/output.h"

#include "support/escape.h"
#include "support/memory.h"
#include "support/progress.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    FORMAT_LIMIT = 512
};

static const char hex_digits[] = "0123456789abcdef";

output_buffer output;
static const char *destination = "standard output";
static bool color_enabled;

void output_flush(void)
{
    size_t length = output.used;
    output.flushed += length;
    output.used = 0;
    progress_clear();
    if (length && (fwrite(output.bytes, 1, length, stdout) != length || fflush(stdout) != 0)) {
        fprintf(stderr, "%s: %s: %s\n", report_command(), destination, strerror(errno));
        exit(EXIT_FAILURE);
    }
}

void output_redirect(const char *path)
{
    output_flush();
    if (strcmp(path, "-") == 0) {
        return;
    }
    if (!freopen(path, "w", stdout)) {
        report_about(path);
        report_fatal("%s", strerror(errno));
    }
    destination = path;
}

void output_enable_color(bool enable)
{
    color_enabled = enable;
}

void put_across_flush(const char *bytes, size_t length)
{
    while (length) {
        if (output.used == OUTPUT_BUFFER_SIZE) {
            output_flush();
        }
        size_t piece = smaller(length, OUTPUT_BUFFER_SIZE - output.used);
        memcpy(output.bytes + output.used, bytes, piece);
        output.used += piece;
        bytes += piece;
        length -= piece;
    }
}

// Room for a few bytes, which count as written.
static char *claim(size_t length)
{
    if (length > OUTPUT_BUFFER_SIZE - output.used) {
        output_flush();
    }
    output.used += length;
    return output.bytes + output.used - length;
}

void put_escaped(const char *text)
{
    escape_for_terminal(text, put_bytes);
}

static uint64_t magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

void put_decimal(int64_t value)
{
    if (value < 0) {
        put_char('-');
    }
    uint64_t rest = magnitude(value);
    size_t length = 1;
    for (uint64_t higher = rest / 10; higher; higher /= 10) {
        length++;
    }
    for (char *digits = claim(length); length; rest /= 10) {
        digits[--length] = (char)('0' + rest % 10);
    }
}

void put_hex(uint64_t value)
{
    put("0x");
    size_t length = 16 - (size_t)__builtin_clzll(value | 1) / 4;
    for (char *digits = claim(length); length; value >>= 4) {
        digits[--length] = hex_digits[value & 0xf];
    }
}

void put_signed_hex(int64_t value)
{
    put_char(value < 0 ? '-' : '+');
    put_hex(magnitude(value));
}

void put_hex_bytes(gcinfo_bytes bytes, const char *separator)
{
    for (uint64_t i = 0; i < bytes.size; i++) {
        if (i && *separator) {
            put(separator);
        }
        char *digits = claim(2);
        digits[0] = hex_digits[bytes.data[i] >> 4];
        digits[1] = hex_digits[bytes.data[i] & 0xf];
    }
}

void put_format(const char *format, ...)
{
    char text[FORMAT_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): started on the line above
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put(text);
}

void put_color(color which)
{
    static const char *const codes[] = {
        [COLOR_NONE] = "\033[0m",  [COLOR_NAME] = "\033[1m", [COLOR_ADDRESS] = "\033[33m",
        [COLOR_SLOT] = "\033[32m", [COLOR_NOTE] = "\033[2m", [COLOR_ALERT] = "\033[1;31m",
    };
    if (color_enabled) {
        put(codes[which]);
        output.flushed -= strlen(codes[which]);
    }
}

void put_colored(color which, const char *text)
{
    put_color(which);
    put_escaped(text);
    put_color(COLOR_NONE);
}

void put_address(uint64_t address)
{
    put_color(COLOR_ADDRESS);
    put_hex(address);
    put_color(COLOR_NONE);
}

void pad_from(uint64_t start, size_t width)
{
    static const char spaces[] = "                                                                ";
    for (uint64_t written = output_position() - start; written < width;) {
        size_t piece = smaller(width - written, sizeof spaces - 1);
        put_bytes(spaces, piece);
        written += piece;
    }
}
