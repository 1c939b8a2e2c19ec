// ELF: the header, segments and dynamic symbols.
#include "loader/elf.h"

#include "support/input_limits.h"

enum {
    SMALLEST_PAGE = 4096
};

static Elf64_Ehdr elf_header(const binary *file)
{
    Elf64_Ehdr header;
    bytes_read(require_bytes(file, 0, sizeof header, "the ELF header"), 0, &header, sizeof header);
    return header;
}

static const char *machine_name(const Elf64_Ehdr *header)
{
    switch (header->e_machine) {
    case EM_386:
        return "x86";
    case EM_ARM:
        return "32-bit ARM";
    case EM_RISCV:
        return "RISC-V";
    case EM_X86_64:
    case EM_AARCH64:
        return "32-bit pointers";
    default:
        return keep_format("ELF machine %u", header->e_machine);
    }
}

// A count that does not fit the header is the size of the first section.
static void check_section_table(const binary *file, const Elf64_Ehdr *header)
{
    Elf64_Shdr entry;
    bytes_read(file->file, header->e_shoff, &entry, sizeof entry);
    uint64_t count = header->e_shnum || !header->e_shoff ? header->e_shnum : entry.sh_size;
    require_at_most(count, MOST_SECTIONS, "sections");
    gcinfo_bytes table =
        require_bytes(file, header->e_shoff, count * sizeof entry, "the section table");
    for (uint64_t offset = 0; bytes_read(table, offset, &entry, sizeof entry);
         offset += sizeof entry) {
        if (entry.sh_type == SHT_SYMTAB || entry.sh_type == SHT_DYNSYM) {
            require_at_most(entry.sh_size / sizeof(Elf64_Sym), MOST_SYMBOLS, "symbols");
        }
    }
}

static void read_elf_header(binary *file)
{
    Elf64_Ehdr header = elf_header(file);
    if (header.e_ident[EI_DATA] != ELFDATA2LSB) {
        refuse_cpu("big-endian");
    }
    if (header.e_ident[EI_CLASS] != ELFCLASS64 ||
        (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64)) {
        refuse_cpu(machine_name(&header));
    }
    if (header.e_type == ET_CORE) {
        refuse_core_file();
    }
    require_bytes(file, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr), "the segment table");
    check_section_table(file, &header);
    file->cpu = header.e_machine == EM_X86_64 ? GCINFO_X64 : GCINFO_ARM64;
    file->abi = GCINFO_SYSTEM_V;
    file->is_object = header.e_type == ET_REL;
}

bool elf_read_segment(const binary *file, uint32_t index, Elf64_Phdr *segment)
{
    Elf64_Ehdr header = elf_header(file);
    return index < header.e_phnum &&
           bytes_read(file->file, header.e_phoff + index * sizeof *segment, segment,
                      sizeof *segment);
}

gcinfo_bytes elf_segment_table(const binary *file)
{
    Elf64_Ehdr header = elf_header(file);
    return bytes_slice(file->file, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
}

gcinfo_bytes elf_segment(const binary *file, uint32_t type)
{
    Elf64_Phdr segment;
    for (uint32_t i = 0; elf_read_segment(file, i, &segment); i++) {
        if (segment.p_type == type) {
            return binary_bytes(file, segment.p_vaddr, segment.p_filesz);
        }
    }
    return (gcinfo_bytes){0};
}

// A debug file keeps the headers of the sections that it has no contents for.
static bool has_hollow_code(const binary *file)
{
    const section *code = binary_code_section(file);
    code = code ? code : binary_section(file, ".text");
    return code && code->size > 0 && !code->bytes.data;
}

static void read_build_identity(binary *file)
{
    const uint64_t id_offset = sizeof(Elf64_Nhdr) + sizeof ELF_NOTE_GNU;
    gcinfo_bytes note = section_bytes(file, ".note.gnu.build-id");
    file->build_id = bytes_slice(note, id_offset, bytes_u32(note, offsetof(Elf64_Nhdr, n_descsz)));
    gcinfo_bytes link = section_bytes(file, ".gnu_debuglink");
    file->debug_link = bytes_string(link, 0);
    file->has_debug_crc = file->debug_link != NULL;
    file->debug_crc = bytes_u32(link, link.size - sizeof(uint32_t));
}

static void map_elf(binary *file)
{
    file->is_debug_file = has_hollow_code(file);
    if (file->is_object && !file->is_debug_file) {
        relocate_elf_object(file);
        return;
    }
    read_build_identity(file);
    file->base = UINT64_MAX;
    Elf64_Phdr segment;
    for (uint32_t i = 0; !file->is_debug_file && elf_read_segment(file, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_filesz > 0) {
            gcinfo_bytes bytes =
                require_bytes(file, segment.p_offset, segment.p_filesz, "a segment");
            VECTOR_PUSH(&file->regions, bytes_placed_at(bytes, segment.p_vaddr));
            file->base = smaller(file->base, segment.p_vaddr - segment.p_vaddr % SMALLEST_PAGE);
        }
    }
}

static void add_dynamic_symbols(const binary *file, symbol_list *list)
{
    const section *table = binary_section(file, ".dynsym");
    const section *strings = binary_section(file, ".dynstr");
    Elf64_Sym entry;
    for (uint64_t offset = 0;
         table && strings && bytes_read(table->bytes, offset, &entry, sizeof entry);
         offset += sizeof entry) {
        const char *name = bytes_string(strings->bytes, entry.st_name);
        if (name && entry.st_shndx != SHN_UNDEF) {
            VECTOR_PUSH(list, (symbol){entry.st_value, name});
        }
    }
}

const container elf_container = {
    .name = "ELF",
    .code_section = "__managedcode",
    .read_header = read_elf_header,
    .map = map_elf,
    .add_exports = add_dynamic_symbols,
    .fix_pointer = elf_fix_pointer,
    .open_image = elf_open_image,
};
