// Making errors, and finding their messages.
#ifndef RIGEL_BASE_ERRORS_H
#define RIGEL_BASE_ERRORS_H

#include <rigel/gcinfo_base.h>

// For a row of a status list.
#define STATUS_MESSAGE(name, message) message "\0"

static inline gcinfo_error error_at(uint32_t status, uint64_t address)
{
    return (gcinfo_error){status, address};
}

static inline gcinfo_error no_error(void)
{
    return (gcinfo_error){GCINFO_OK, 0};
}

// In strings that lie end to end. Unlike a table of pointers, those need no relocation.
static inline const char *nth_string(const char *strings, uint32_t index)
{
    for (; index > 0; strings++) {
        index -= *strings == '\0';
    }
    return strings;
}

#endif
