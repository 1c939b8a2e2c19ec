// Gives an object file the addresses and relocated contents that a link would.
#ifndef TOOL_OBJECT_H
#define TOOL_OBJECT_H

#include "loader/container.h"

typedef enum fixup_kind {
    FIXUP_NONE, // nothing that we read depends on it
    FIXUP_ABSOLUTE_32,
    FIXUP_ABSOLUTE_64,
    FIXUP_RELATIVE_32,
    FIXUP_RELATIVE_32_FROM_END,
    FIXUP_RELATIVE_64,
    FIXUP_ARM64_BRANCH,
    FIXUP_ARM64_PAGE,
    FIXUP_ARM64_PAGE_OFFSET,
} fixup_kind;

// For a format whose sections all start at zero. Managed code stays there, so its addresses are
// those that a disassembler shows. Sections named `together`, if any, become one region.
void place_sections(binary *file, const char *together);

// Once all regions are there: makes room for imports. Symbols can then be read.
void place_imports(binary *file);

// The address that an undefined symbol is given, so that a call to it has a name.
uint64_t new_import(binary *file);

// The address of a symbol in one of `file->sections`, or else that of a new import.
uint64_t place_symbol(binary *file, uint64_t section_position, uint64_t offset);

// The address of a symbol, given its position in `file->symbols`.
uint64_t symbol_address(const binary *file, uint64_t position);

// A table of relocations, which is about to be applied. Sections may not share one.
gcinfo_bytes take_relocations(binary *file, uint64_t offset, uint64_t size);

// The addend that a format without explicit ones has stored in the field.
int64_t stored_addend(const section *target, uint64_t offset, fixup_kind kind);

void apply_fixup(const section *target, uint64_t offset, fixup_kind kind, uint64_t value);

#endif
