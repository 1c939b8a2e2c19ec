// The command line.
#ifndef TOOL_OPTIONS_H
#define TOOL_OPTIONS_H

#include "paste/paste.h"
#include "program/program.h"

typedef struct options {
    program_options program;
    paste_options paste;
    string_list patterns;
    const char *core; // or null
    char *blob;       // in hexadecimal, in place of a file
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
