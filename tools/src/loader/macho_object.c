// Relocates a Mach-O object. Its sections have addresses already, so only references to symbols
// are left to do.
#include "loader/macho.h"
#include "loader/object.h"

enum {
    RELOCATION_UNSIGNED = 0,
    RELOCATION_X64_SIGNED = 1,
    RELOCATION_X64_BRANCH = 2,
    RELOCATION_X64_SUBTRACTOR = 5,
    RELOCATION_ARM64_SUBTRACTOR = 1,
    RELOCATION_ARM64_BRANCH = 2,
    RELOCATION_ARM64_PAGE = 3,
    RELOCATION_ARM64_PAGE_OFFSET = 4,
    RELOCATION_ARM64_ADDEND = 10,
    SYMBOL_BITS = 24,
    LENGTH_64_BITS = 3,
};

typedef struct macho_section {
    char names[2][MACHO_NAME_SIZE];
    uint64_t address;
    uint64_t size;
    uint32_t offset;
    uint32_t alignment;
    uint32_t relocations;
    uint32_t relocation_count;
    uint32_t unused[4];
} macho_section;

typedef struct macho_relocation {
    uint32_t offset;
    uint32_t symbol : SYMBOL_BITS;
    uint32_t is_relative : 1;
    uint32_t length : 2;
    uint32_t is_external : 1;
    uint32_t type : 4;
} macho_relocation;

static fixup_kind macho_fixup(gcinfo_cpu cpu, macho_relocation entry)
{
    if (entry.type == RELOCATION_UNSIGNED) {
        return entry.length == LENGTH_64_BITS ? FIXUP_ABSOLUTE_64 : FIXUP_ABSOLUTE_32;
    }
    if (cpu == GCINFO_X64) {
        bool is_direct = entry.type == RELOCATION_X64_SIGNED || entry.type == RELOCATION_X64_BRANCH;
        return is_direct ? FIXUP_RELATIVE_32_FROM_END : FIXUP_NONE;
    }
    switch (entry.type) {
    case RELOCATION_ARM64_BRANCH:
        return FIXUP_ARM64_BRANCH;
    case RELOCATION_ARM64_PAGE:
        return FIXUP_ARM64_PAGE;
    case RELOCATION_ARM64_PAGE_OFFSET:
        return FIXUP_ARM64_PAGE_OFFSET;
    default:
        return FIXUP_NONE;
    }
}

// A subtractor or an addend modifies the relocation after it.
static void apply_macho_relocations(const binary *file, gcinfo_bytes table, const section *target)
{
    bool is_x64 = file->cpu == GCINFO_X64;
    uint64_t adjustment = 0;
    macho_relocation entry;
    for (uint64_t offset = 0; bytes_read(table, offset, &entry, sizeof entry);
         offset += sizeof entry) {
        if (!is_x64 && entry.type == RELOCATION_ARM64_ADDEND) {
            adjustment = (uint64_t)sign_extend(entry.symbol, SYMBOL_BITS);
            continue;
        }
        uint64_t address = entry.is_external ? symbol_address(file, entry.symbol) : 0;
        if (entry.type == (is_x64 ? RELOCATION_X64_SUBTRACTOR : RELOCATION_ARM64_SUBTRACTOR)) {
            adjustment = -address;
            continue;
        }
        if (entry.is_external || entry.type == RELOCATION_UNSIGNED) {
            fixup_kind kind = macho_fixup(file->cpu, entry);
            uint64_t addend = (uint64_t)stored_addend(target, entry.offset, kind);
            apply_fixup(target, entry.offset, kind, address + adjustment + addend);
        }
        adjustment = 0;
    }
}

// An object has one segment, which lists all sections.
void relocate_macho_object(binary *file)
{
    place_imports(file);
    read_all_symbols(file);
    gcinfo_bytes command = next_macho_command(file, MACHO_COMMAND_SEGMENT, (gcinfo_bytes){0});
    gcinfo_bytes headers = bytes_from(command, sizeof(macho_segment));
    macho_section header;
    for (size_t i = 0;
         i < file->sections.count && bytes_read(headers, i * sizeof header, &header, sizeof header);
         i++) {
        gcinfo_bytes table = take_relocations(file, header.relocations,
                                              header.relocation_count * sizeof(macho_relocation));
        apply_macho_relocations(file, table, &file->sections.items[i]);
    }
}
