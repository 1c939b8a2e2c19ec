#include "failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LONGEST_MESSAGE = 512
};

void aot_fail(const char *format, ...)
{
    char message[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): the line above initialises it
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "rigel: %s\n", message);
    abort();
}

void aot_refuse_call(void)
{
    aot_fail("the runtime, at %p, called a function that this collector does not have",
             __builtin_return_address(0));
}

void aot_refuse_missing(virtual_function *functions, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        functions[index] = functions[index] != NULL ? functions[index] : aot_refuse_call;
    }
}
