// The command line of rigel-heap.
#ifndef TOOL_INSPECT_OPTIONS_H
#define TOOL_INSPECT_OPTIONS_H

#include "program/program.h"

typedef enum heap_command {
    COMMAND_SUMMARY,
    COMMAND_TYPES,
    COMMAND_PATHS,
    COMMAND_OBJECT,
    COMMAND_LOCKS,
    COMMAND_ASYNC,
    COMMAND_HANDLES,
    COMMAND_VERIFY,
    COMMAND_EXPORT,
} heap_command;

typedef struct heap_options {
    program_options program;
    const char *core;
    heap_command command;
    const char *argument; // of the command, or null
    uint64_t limit;       // on the rows of each list
    bool counts_only;
    bool json;
} heap_options;

// Ends the program after --help, --version or wrong usage.
void parse_heap_options(int argc, char **argv, heap_options *chosen);

#endif
