// What each container format adds to LLVM's reading of it.
//
// llvm-c recognises and validates a file, and lists its sections and symbols. It has no accessor
// for the CPU, segments, directories, exports or addends, so the containers read those themselves.
#ifndef TOOL_CONTAINER_H
#define TOOL_CONTAINER_H

#include "loader/binary.h"

#include <llvm-c/Object.h>

typedef struct container {
    const char *name;
    // Sets `cpu`, `abi` and the kind of file, and refuses what is not for us.
    void (*read_header)(binary *file);
    // Sets `base` and `regions`, once the sections are listed.
    void (*map)(binary *file);
    // Adds the symbols that LLVM does not list. May be null.
    void (*add_exports)(binary *file);
    gcinfo_error (*open_image)(binary *file, gcinfo_target target, bool distrust_search_table,
                               gcinfo_image *image);
} container;

extern const container elf_container;

_Noreturn void refuse_cpu(const char *name);

// The file's bytes at an offset. If it ends before they do, the message names them as `what`.
gcinfo_bytes require_bytes(const binary *file, uint64_t offset, uint64_t size, const char *what);

// The bytes of a section, or else those between two symbols that a linker script has defined.
gcinfo_bytes bytes_of_section(binary *file, const char *name, const char *start_symbol,
                              const char *end_symbol);

// --- Through LLVM

LLVMBinaryRef llvm_open(gcinfo_bytes contents);
void llvm_list_sections(binary *file);
void llvm_list_symbols(binary *file);

#endif
