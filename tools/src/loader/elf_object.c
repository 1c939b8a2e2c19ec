// Relocates an ELF object.
#include "loader/elf.h"
#include "loader/object.h"
#include "support/text.h"

static fixup_kind elf_fixup(uint32_t type)
{
    switch (type) {
    case R_X86_64_64:
    case R_AARCH64_ABS64:
        return FIXUP_ABSOLUTE_64;
    case R_X86_64_PC32:
    case R_X86_64_PLT32:
    case R_AARCH64_PREL32:
        return FIXUP_RELATIVE_32;
    case R_X86_64_PC64:
    case R_AARCH64_PREL64:
        return FIXUP_RELATIVE_64;
    case R_AARCH64_CALL26:
    case R_AARCH64_JUMP26:
        return FIXUP_ARM64_BRANCH;
    case R_AARCH64_ADR_PREL_PG_HI21:
        return FIXUP_ARM64_PAGE;
    case R_AARCH64_ADD_ABS_LO12_NC:
        return FIXUP_ARM64_PAGE_OFFSET;
    default:
        return FIXUP_NONE;
    }
}

static void apply_elf_relocations(const binary *file, gcinfo_bytes table, const section *target)
{
    Elf64_Rela entry;
    for (uint64_t offset = 0; bytes_read(table, offset, &entry, sizeof entry);
         offset += sizeof entry) {
        fixup_kind kind = elf_fixup(ELF64_R_TYPE(entry.r_info));
        if (kind != FIXUP_NONE) {
            // LLVM leaves out the null symbol.
            uint64_t address = symbol_address(file, ELF64_R_SYM(entry.r_info) - 1);
            apply_fixup(target, entry.r_offset, kind, address + (uint64_t)entry.r_addend);
        }
    }
}

void relocate_elf_object(binary *file)
{
    place_sections(file, NULL);
    place_symbols(file);
    Elf64_Ehdr header;
    bytes_read(file->file, 0, &header, sizeof header);
    for (size_t i = 0; i < file->sections.count; i++) {
        Elf64_Shdr table;
        bytes_read(file->file, header.e_shoff + i * sizeof table, &table, sizeof table);
        if (table.sh_type != SHT_RELA) {
            continue;
        }
        if (table.sh_info >= file->sections.count) {
            report_fatal("damaged file: %s applies to no section", file->sections.items[i].name);
        }
        const section *target = &file->sections.items[table.sh_info];
        if (!has_prefix(target->name, ".debug")) {
            apply_elf_relocations(file, take_relocations(file, table.sh_offset, table.sh_size),
                                  target);
        }
    }
}
