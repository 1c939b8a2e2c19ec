// Messages on standard error, and the exit status that they lead to.
#ifndef TOOL_REPORT_H
#define TOOL_REPORT_H

#include <rigel/gcinfo_base.h>

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

enum {
    EXIT_USAGE = 2
};

// Names the command, with which every message starts.
void report_as(const char *command);
const char *report_command(void);

// Names the file that later messages are about, and returns the previous one.
const char *report_about(const char *path);

// Each prints one line. A warning leaves the exit status alone; an error makes it 1.
PRINTF_LIKE(1) void report_warning(const char *format, ...);
PRINTF_LIKE(1) void report_error(const char *format, ...);
PRINTF_LIKE(1) _Noreturn void report_fatal(const char *format, ...);
PRINTF_LIKE(1) _Noreturn void report_usage(const char *format, ...);

// Runs work that the command can do without. If that ends in report_fatal, the message is only a
// warning, which starts with `consequence`, and the result is false. What the work had on its stack
// is lost, so it keeps what it owns elsewhere.
bool report_attempt(void (*work)(void *context), void *context, const char *consequence);

// An error's message and address, valid until the next call.
const char *describe_error(gcinfo_error error);

int report_exit_status(void);

#endif
