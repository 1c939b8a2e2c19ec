// A Linux core file, as the kernel, gcore, createdump and QEMU write it.
#ifndef TOOL_CORE_FILE_H
#define TOOL_CORE_FILE_H

#include "support/bytes.h"
#include "support/memory.h"

#include <rigel/stackwalk.h>

typedef struct core_thread {
    uint32_t id;
    uint32_t signal;         // the one that it was taking, or zero
    uint64_t thread_pointer; // on x64
    stackwalk_registers registers;
    gcinfo_bytes vectors;
} core_thread;

// Where the start of a file was mapped.
typedef struct core_mapping {
    uint64_t address;
    const char *path;
} core_mapping;

typedef VECTOR(gcinfo_bytes) region_list;

typedef struct core_file {
    const char *path;
    gcinfo_cpu cpu;
    region_list regions;         // the memory that it holds, in address order and apart
    VECTOR(core_thread) threads; // the one that ended the process is first
    VECTOR(core_mapping) mappings;
    uint64_t entry_point; // of the executable
    bool is_truncated;
} core_file;

// Whether a path names a file that starts as an ELF core does.
bool is_core_file(const char *path);

// A file that cannot be used ends the program with a message. A truncated one is reported as an
// error, and gives what it has.
void core_open(core_file *core, const char *path);
void core_close(core_file *core);

#endif
