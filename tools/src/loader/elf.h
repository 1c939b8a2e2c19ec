// What the files that read ELF share.
#ifndef TOOL_ELF_H
#define TOOL_ELF_H

#include "loader/container.h"

#include <elf.h>

// Its address is its offset in the file.
gcinfo_bytes elf_segment_table(const binary *file);

// Returns false past the last.
bool elf_read_segment(const binary *file, uint32_t index, Elf64_Phdr *segment);

// The file's bytes for the first segment of a type, at its address, or none.
gcinfo_bytes elf_segment(const binary *file, uint32_t type);

uint64_t elf_fix_pointer(const binary *file, uint64_t address, uint64_t stored);

void relocate_elf_object(binary *file);

gcinfo_error elf_open_image(binary *file, gcinfo_target target, bool distrust_search_table,
                            gcinfo_image *image);

// The same tables, at the addresses that they have in a process.
gcinfo_error elf_open_moved_image(binary *file, gcinfo_target target, uint64_t slide,
                                  gcinfo_image *image);

#endif
