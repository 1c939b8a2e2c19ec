// Runs gcinfo-dump or rigel-heap inside a fuzzer: its files and standard input come from memory,
// its exit returns, and all that it prints must be free of control characters.
#ifndef RIGEL_FUZZ_TOOL_H
#define RIGEL_FUZZ_TOOL_H

#include "fuzz.h"

// Any path but these names no file.
#define PROGRAM_PATH "program"
#define DEBUG_PATH "debug"
#define CORE_PATH "./core" // the same bytes as the debug file

typedef struct tool_input {
    gcinfo_bytes program;
    gcinfo_bytes debug;
    gcinfo_bytes standard_input;
} tool_input;

// `command` is the arguments, with one space between each two.
void run_tool(const char *command, const tool_input *input);
void run_heap_tool(const char *command, const tool_input *input);

// Runs some part of the tool on the same terms.
void run_in_tool(void (*work)(const tool_input *input), const tool_input *input);

#endif
