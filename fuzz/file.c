// gcinfo-dump on any file: containers, symbols, relocations, the runtime's maps and every view.
// The input is the file, and its last byte also chooses the command.
#include "tool.h"

#define ALONE PROGRAM_PATH " --no-debug-file"

static const char *const commands[] = {
    ALONE,
    ALONE " --json -m Tree",
    ALONE " --verify",
    ALONE " --stats",
    ALONE " --details -m Catch -m Filter -m Finally",
    ALONE " --details --json -m Catch -m Filter -m Finally",
    ALONE " -d -m Tree -m Filter",
    ALONE " -d --json -m Tree",
    ALONE " Roots.Tree+20 Roots.Tree+0x31 2e00 180001100",
    ALONE " --interrupted --json --target net9 --arch x64 Roots.Tree+20",
    PROGRAM_PATH " --debug-file " DEBUG_PATH " -m Tree",
    ALONE " --verify --json",
    ALONE " --stats --json",
    ALONE " -d --details --faulted Roots.Tree+20 Funclets.Filter+0x50",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 0) {
        gcinfo_bytes file = {data, size, 0};
        run_tool(commands[data[size - 1] % LENGTH_OF(commands)],
                 &(tool_input){.program = file, .debug = file});
    }
    return 0;
}
