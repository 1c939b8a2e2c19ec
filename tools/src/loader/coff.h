// What the readers of PE images and COFF objects share.
#ifndef TOOL_COFF_H
#define TOOL_COFF_H

#include "loader/container.h"

enum {
    COFF_MACHINE_X86 = 0x14c,
    COFF_MACHINE_ARM = 0x1c4,
    COFF_MACHINE_X64 = 0x8664,
    COFF_MACHINE_ARM64 = 0xaa64,
    COFF_SYMBOL_SIZE = 18,
    COFF_NAME_SIZE = 8,
};

typedef struct coff_header {
    uint16_t machine;
    uint16_t section_count;
    uint32_t time_stamp;
    uint32_t symbols;
    uint32_t symbol_count;
    uint16_t optional_header_size;
    uint16_t characteristics;
} coff_header;

typedef struct coff_section {
    char name[COFF_NAME_SIZE];
    uint32_t virtual_size;
    uint32_t virtual_address;
    uint32_t data_size;
    uint32_t data;
    uint32_t relocations;
    uint32_t line_numbers;
    uint16_t relocation_count;
    uint16_t line_number_count;
    uint32_t flags;
} coff_section;

// What a header says, in either of its two forms.
typedef struct coff_layout {
    uint16_t machine;
    uint64_t sections;
    uint64_t section_count;
    uint64_t symbols;
    uint64_t symbol_count; // auxiliary records included
    uint64_t symbol_size;
} coff_layout;

coff_layout read_coff_layout(const binary *file, uint64_t header_offset);

// Sets the CPU, and checks that all sections are there.
void accept_coff_layout(binary *file, coff_layout layout);

// The size of a row of .pdata.
static inline size_t pdata_row_size(const binary *file)
{
    return (file->cpu == GCINFO_X64 ? 3 : 2) * sizeof(uint32_t);
}

bool is_coff_object(gcinfo_bytes contents);

#endif
