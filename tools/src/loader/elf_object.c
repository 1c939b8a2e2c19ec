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
            uint64_t address = symbol_address(file, ELF64_R_SYM(entry.r_info));
            apply_fixup(target, entry.r_offset, kind, address + (uint64_t)entry.r_addend);
        }
    }
}

static Elf64_Shdr section_header(const binary *file, uint64_t number)
{
    Elf64_Shdr header;
    uint64_t table = bytes_u64(file->file, offsetof(Elf64_Ehdr, e_shoff));
    bytes_read(file->file, table + number * sizeof header, &header, sizeof header);
    return header;
}

static const section *section_number(const binary *file, uint64_t number, const section *referrer)
{
    if (number >= file->sections.count) {
        report_fatal("damaged file: %s applies to no section", referrer->name);
    }
    return &file->sections.items[number];
}

// llvm-c would measure every name, and cannot say which section a symbol is in. The first
// symbol is null.
static void read_elf_symbols(binary *file, gcinfo_bytes table, gcinfo_bytes names)
{
    Elf64_Sym entry;
    for (uint64_t offset = 0; bytes_read(table, offset, &entry, sizeof entry);
         offset += sizeof entry) {
        if (entry.st_shndx == SHN_XINDEX || entry.st_name >= names.size) {
            report_fatal("damaged file: a symbol has no name or no section");
        }
        const char *name = (const char *)names.data + entry.st_name;
        uint64_t address = offset ? place_symbol(file, entry.st_shndx, entry.st_value) : 0;
        VECTOR_PUSH(&file->symbols, (symbol){address, name});
    }
}

void relocate_elf_object(binary *file)
{
    place_sections(file, NULL);
    place_imports(file);
    for (size_t i = 0; i < file->sections.count && file->symbols.count == 0; i++) {
        const section *table = &file->sections.items[i];
        Elf64_Shdr header = section_header(file, i);
        if (header.sh_type == SHT_SYMTAB) {
            read_elf_symbols(file, table->bytes,
                             section_number(file, header.sh_link, table)->bytes);
        }
    }
    file->has_read_symbols = true;
    for (size_t i = 0; i < file->sections.count; i++) {
        Elf64_Shdr header = section_header(file, i);
        if (header.sh_type != SHT_RELA) {
            continue;
        }
        const section *target = section_number(file, header.sh_info, &file->sections.items[i]);
        if (!has_prefix(target->name, ".debug")) {
            apply_elf_relocations(file, take_relocations(file, header.sh_offset, header.sh_size),
                                  target);
        }
    }
}
