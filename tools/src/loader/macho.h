// What the files that read Mach-O share.
#ifndef TOOL_MACHO_H
#define TOOL_MACHO_H

#include "loader/container.h"

#define MACHO_MAGIC_32 0xfeedface
#define MACHO_MAGIC_64 0xfeedfacf
#define MACHO_UNIVERSAL_32 0xbebafeca // big-endian
#define MACHO_UNIVERSAL_64 0xbfbafeca

enum {
    MACHO_NAME_SIZE = 16,
    MACHO_COMMAND_SEGMENT = 0x19,
};

typedef struct macho_segment {
    uint32_t command;
    uint32_t command_size;
    char name[MACHO_NAME_SIZE];
    uint64_t address;
    uint64_t size;
    uint64_t file_offset;
    uint64_t file_size;
    uint32_t protections[2];
    uint32_t section_count;
    uint32_t flags;
} macho_segment;

// The first load command of a type after `previous`, which starts out empty. No bytes at the end.
gcinfo_bytes next_macho_command(const binary *file, uint32_t type, gcinfo_bytes previous);

void relocate_macho_object(binary *file);

#endif
