// A NativeAOT process, as its core file and its program show it.
#ifndef TOOL_PROCESS_H
#define TOOL_PROCESS_H

#include "loader/core_file.h"
#include "program/program.h"

enum {
    WORD_SIZE = 8
};

typedef struct process {
    program *app;
    core_file core;
    uint64_t slide;         // a run-time address less the address in the program's file
    uint64_t program_start; // at run time, as is the next
    uint64_t program_end;
} process;

// Finds the program in the core. A core of anything else ends the command with a message. Later
// messages are about the core.
void process_open(process *target, program *app, const char *core_path);
void process_close(process *target);

// The memory from an address to the end of its region, or none. Most cores leave out what is
// read-only, and then that comes from the program's file.
gcinfo_bytes process_bytes_from(const process *target, uint64_t address);

// Both are zero for memory that is missing.
static inline uint64_t process_word(const process *target, uint64_t address)
{
    return bytes_u64(process_bytes_from(target, address), 0);
}

static inline uint32_t process_u32(const process *target, uint64_t address)
{
    return bytes_u32(process_bytes_from(target, address), 0);
}

static inline bool is_in_program(const process *target, uint64_t address)
{
    return address >= target->program_start && address < target->program_end;
}

// The first address among the program's variables at which `test` holds, or zero. This finds the
// runtime's own, to which a stripped program has no symbol and need export nothing.
typedef bool (*variable_test)(const process *target, gcinfo_bytes variable);
uint64_t find_variable(const process *target, variable_test test);

#endif
