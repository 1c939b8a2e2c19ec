// Both commands on any core of a captured library. The input is the core, and its last byte also
// chooses the command.
#include "tool.h"

#include <fixture.h>

#define FILES PROGRAM_PATH " --no-debug-file " CORE_PATH
#define AN_OBJECT "0x200001b0" // in the seed

static const char *const heap_commands[] = {
    FILES,
    FILES " --json",
    FILES " types --counts-only",
    FILES " paths *",
    FILES " paths " AN_OBJECT " --json",
    FILES " object " AN_OBJECT,
    FILES " object " AN_OBJECT " --json",
    FILES " locks",
    FILES " async",
    FILES " handles",
    FILES " verify --json",
    FILES " export -",
};

static const char *const dump_commands[] = {FILES, FILES " --json"};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static gcinfo_bytes program;
    if (!program.data) {
        program = fixture_map_file(FIXTURE_PATH("net10-linux-x64.so"));
    }
    if (size == 0) {
        return 0;
    }
    tool_input files = {.program = program, .debug = {data, size, 0}};
    size_t choice = data[size - 1] % (LENGTH_OF(heap_commands) + LENGTH_OF(dump_commands));
    if (choice < LENGTH_OF(heap_commands)) {
        run_heap_tool(heap_commands[choice], &files);
    } else {
        run_tool(dump_commands[choice - LENGTH_OF(heap_commands)], &files);
    }
    return 0;
}
