// Ending the process, where the runtime has no way to hear of an error.
#ifndef RIGEL_GC_NATIVEAOT_FAILURE_H
#define RIGEL_GC_NATIVEAOT_FAILURE_H

#include "runtime.h"

// Prints one line, and aborts.
__attribute__((noreturn, format(printf, 1, 2))) void aot_fail(const char *format, ...);

// Stands in for a function of the stock collector that we do not have.
__attribute__((noreturn)) void aot_refuse_call(void);

// Makes each function of a table that we do not define end the process, and not return junk.
void aot_refuse_missing(virtual_function *functions, size_t count);

#endif
