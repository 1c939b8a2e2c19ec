// What the commands' options share.
#ifndef TOOL_COMMAND_LINE_H
#define TOOL_COMMAND_LINE_H

#include <getopt.h>
#include <stdbool.h>

enum {
    // The first value for an option that has no letter.
    FIRST_LONG_OPTION = 256
};

// As getopt_long. It ends the program after -h, -V or an option that is wrong.
int next_option(int argc, char **argv, const char *letters, const struct option *long_options,
                const char *help);

// Whether the value of --color means colour here and now.
bool wants_color(const char *when);

#endif
