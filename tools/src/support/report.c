#include "support/report.h"

#include "support/escape.h"
#include "support/output.h"
#include "support/progress.h"

#include <rigel/stackwalk.h>

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MESSAGE_LIMIT = 4096
};

static const char *command_name = "";
static const char *current_path;
static int exit_status = EXIT_SUCCESS;

// Of the attempt that is running. Attempts do not nest.
static const char *attempt_consequence;
static jmp_buf attempt_start;

void report_as(const char *command)
{
    command_name = command;
}

const char *report_command(void)
{
    return command_name;
}

const char *report_about(const char *path)
{
    const char *previous = current_path;
    current_path = path;
    return previous;
}

static void write_to_stderr(const char *text, size_t length)
{
    fwrite(text, 1, length, stderr);
}

static void print_line(const char *prefix, const char *format, va_list arguments)
{
    char message[MESSAGE_LIMIT];
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): every caller has started the list
    vsnprintf(message, sizeof message, format, arguments);
    progress_clear();
    output_flush();
    fprintf(stderr, "%s: ", command_name);
    if (current_path) {
        escape_for_terminal(current_path, write_to_stderr);
        fputs(": ", stderr);
    }
    fputs(prefix, stderr);
    escape_for_terminal(message, write_to_stderr);
    fputc('\n', stderr);
}

#define PRINT_LINE(prefix, format)             \
    do {                                       \
        va_list arguments;                     \
        va_start(arguments, format);           \
        print_line(prefix, format, arguments); \
        va_end(arguments);                     \
    } while (0)

void report_warning(const char *format, ...)
{
    PRINT_LINE("", format);
}

void report_error(const char *format, ...)
{
    PRINT_LINE("", format);
    exit_status = EXIT_FAILURE;
}

void report_fatal(const char *format, ...)
{
    PRINT_LINE(attempt_consequence ? attempt_consequence : "", format);
    if (attempt_consequence) {
        longjmp(attempt_start, true);
    }
    exit(EXIT_FAILURE);
}

bool report_attempt(void (*work)(void *context), void *context, const char *consequence)
{
    attempt_consequence = consequence;
    if (setjmp(attempt_start)) {
        attempt_consequence = NULL;
        return false;
    }
    work(context);
    attempt_consequence = NULL;
    return true;
}

void report_usage(const char *format, ...)
{
    current_path = NULL;
    PRINT_LINE("", format);
    exit(EXIT_USAGE);
}

const char *describe_error(gcinfo_error error)
{
    static char text[MESSAGE_LIMIT];
    snprintf(text, sizeof text, "%s (at 0x%" PRIx64 ")", stackwalk_status_message(error.status),
             error.address);
    return text;
}

int report_exit_status(void)
{
    return exit_status;
}
