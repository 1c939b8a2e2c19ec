// The command line.
#ifndef TOOL_OPTIONS_H
#define TOOL_OPTIONS_H

#include "support/memory.h"

#include <rigel/gcinfo.h>

typedef struct options {
    const char *path;
    char **addresses;
    size_t address_count;
    VECTOR(const char *) patterns;
    gcinfo_target target; // fields that were not given are zero
    gcinfo_frame_kind frame;
    char *blob; // in hexadecimal, in place of a file
    const char *debug_file;
    bool no_debug_file;
    bool has_load_address;
    uint64_t load_address;
    bool disassemble;
    bool details;
    bool verify;
    bool stats;
    bool json;
    bool color;
} options;

// Ends the program after --help, --version or wrong usage.
void parse_options(int argc, char **argv, options *chosen);

#endif
