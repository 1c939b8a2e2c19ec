// What each container format adds to LLVM's reading of it.
//
// llvm-c recognises and validates a file, and lists its slices, sections and symbols. It has no
// accessor for the CPU, segments, directories, exports or a relocation's addend, nor for a symbol's
// section in an ELF or COFF object, so the containers read those themselves.
#ifndef TOOL_CONTAINER_H
#define TOOL_CONTAINER_H

#include "loader/binary.h"

#include <llvm-c/Object.h>

typedef struct container {
    const char *name;
    const char *code_section;
    // Sets `cpu`, `abi` and the kind of file, and refuses what is not for us.
    void (*read_header)(binary *file);
    // Once the sections are listed: sets `base` and `regions`, and relocates an object.
    void (*map)(binary *file);
    // Adds the symbols that LLVM does not list. May be null.
    void (*add_exports)(const binary *file, symbol_list *list);
    // Completes a pointer that the dynamic loader would. May be null.
    uint64_t (*fix_pointer)(const binary *file, uint64_t address, uint64_t stored);
    gcinfo_error (*open_image)(binary *file, gcinfo_target target, bool distrust_search_table,
                               gcinfo_image *image);
} container;

extern const container elf_container;
extern const container pe_container;
extern const container coff_container;
extern const container macho_container;

_Noreturn void refuse_core_file(void);
_Noreturn void refuse_cpu(const char *name);

// The file's bytes at an offset. If it ends before they do, the message names them as `what`.
gcinfo_bytes require_bytes(const binary *file, uint64_t offset, uint64_t size, const char *what);

void add_sections_as_regions(binary *file);

// No bytes if there is no such section.
gcinfo_bytes section_bytes(const binary *file, const char *name);

// Fills `file->symbols`.
void read_all_symbols(binary *file);

// --- Through LLVM

LLVMBinaryRef llvm_open(gcinfo_bytes contents);
gcinfo_bytes llvm_slice(LLVMBinaryRef universal, const char *architecture);
void llvm_list_sections(binary *file);
void llvm_list_symbols(binary *file, gcinfo_bytes wanted, symbol_list *list);

#endif
