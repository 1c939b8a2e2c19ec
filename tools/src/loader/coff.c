// COFF: the headers that PE images share, and object files, big ones included.
#include "loader/coff.h"

#include "loader/object.h"

#define BIG_OBJECT_SIGNATURE 0xffff0000

enum {
    BIG_SYMBOL_SIZE = 20,

    RELOCATION_X64_ADDR64 = 1,
    RELOCATION_X64_ADDR32NB = 3,
    RELOCATION_X64_REL32 = 4,
    RELOCATION_ARM64_ADDR32NB = 2,
    RELOCATION_ARM64_BRANCH26 = 3,
    RELOCATION_ARM64_PAGEBASE_REL21 = 4,
    RELOCATION_ARM64_PAGEOFFSET_12A = 6,
    RELOCATION_ARM64_ADDR64 = 14,
    RELOCATION_ARM64_REL32 = 17,
};

typedef struct big_coff_header {
    uint32_t signature;
    uint16_t version;
    uint16_t machine;
    uint32_t unused[9];
    uint32_t section_count;
    uint32_t symbols;
    uint32_t symbol_count;
} big_coff_header;

typedef struct coff_section {
    char name[COFF_NAME_SIZE];
    uint32_t virtual_size;
    uint32_t virtual_address;
    uint32_t data_size;
    uint32_t data;
    uint32_t unused[4];
} coff_section;

bool is_coff_object(gcinfo_bytes contents)
{
    uint16_t machine = bytes_u16(contents, 0);
    return bytes_u32(contents, 0) == BIG_OBJECT_SIGNATURE || machine == COFF_MACHINE_X64 ||
           machine == COFF_MACHINE_ARM64 || machine == COFF_MACHINE_X86 ||
           machine == COFF_MACHINE_ARM;
}

coff_layout read_coff_layout(const binary *file, uint64_t header_offset)
{
    if (bytes_u32(file->file, 0) == BIG_OBJECT_SIGNATURE) {
        big_coff_header big;
        bytes_read(require_bytes(file, 0, sizeof big, "the COFF header"), 0, &big, sizeof big);
        return (coff_layout){big.machine, sizeof big, big.section_count, big.symbols,
                             (uint64_t)big.symbol_count * BIG_SYMBOL_SIZE};
    }
    coff_header header;
    gcinfo_bytes bytes = require_bytes(file, header_offset, sizeof header, "the COFF header");
    bytes_read(bytes, 0, &header, sizeof header);
    return (coff_layout){
        header.machine, header_offset + sizeof header + header.optional_header_size,
        header.section_count, header.symbols, (uint64_t)header.symbol_count * COFF_SYMBOL_SIZE};
}

static const char *coff_machine_name(uint16_t machine)
{
    if (machine == COFF_MACHINE_X86 || machine == COFF_MACHINE_ARM) {
        return machine == COFF_MACHINE_X86 ? "x86" : "32-bit ARM";
    }
    return keep_format("COFF machine 0x%x", machine);
}

void accept_coff_layout(binary *file, coff_layout layout)
{
    if (layout.machine != COFF_MACHINE_X64 && layout.machine != COFF_MACHINE_ARM64) {
        refuse_cpu(coff_machine_name(layout.machine));
    }
    file->cpu = layout.machine == COFF_MACHINE_X64 ? GCINFO_X64 : GCINFO_ARM64;
    file->abi = GCINFO_WINDOWS;
    file->long_names = layout.symbols ? layout.symbols + layout.symbols_size : UINT64_MAX;
    file->name_field_size = COFF_NAME_SIZE;

    coff_section header;
    gcinfo_bytes table = require_bytes(file, layout.sections, layout.section_count * sizeof header,
                                       "the section table");
    for (uint64_t offset = 0; bytes_read(table, offset, &header, sizeof header);
         offset += sizeof header) {
        require_bytes(file, header.data, header.data ? header.data_size : 0, "a section");
        // An object is relocated in place, which must not change what LLVM has validated.
        uint64_t end = (uint64_t)header.data + header.data_size;
        if (file->is_object && header.data && header.data_size &&
            (header.data < layout.sections + table.size || end > layout.symbols)) {
            report_fatal("damaged file: a section overlaps the file's own tables");
        }
    }
    if (layout.symbols) {
        require_bytes(file, layout.symbols, layout.symbols_size, "the symbol table");
        require_bytes(file, file->long_names, bytes_u32(file->file, file->long_names),
                      "the string table");
    }
}

static void read_object_header(binary *file)
{
    file->is_object = true;
    accept_coff_layout(file, read_coff_layout(file, 0));
}

static fixup_kind coff_fixup(gcinfo_cpu cpu, uint64_t type)
{
    // The image's base is zero, so an offset from it is an address.
    static const uint8_t x64[] = {
        [RELOCATION_X64_ADDR64] = FIXUP_ABSOLUTE_64,
        [RELOCATION_X64_ADDR32NB] = FIXUP_ABSOLUTE_32,
        [RELOCATION_X64_REL32] = FIXUP_RELATIVE_32_FROM_END,
    };
    static const uint8_t arm64[] = {
        [RELOCATION_ARM64_ADDR32NB] = FIXUP_ABSOLUTE_32,
        [RELOCATION_ARM64_BRANCH26] = FIXUP_ARM64_BRANCH,
        [RELOCATION_ARM64_PAGEBASE_REL21] = FIXUP_ARM64_PAGE,
        [RELOCATION_ARM64_PAGEOFFSET_12A] = FIXUP_ARM64_PAGE_OFFSET,
        [RELOCATION_ARM64_ADDR64] = FIXUP_ABSOLUTE_64,
        [RELOCATION_ARM64_REL32] = FIXUP_RELATIVE_32_FROM_END,
    };
    if (cpu == GCINFO_X64) {
        return type < COUNT_OF(x64) ? x64[type] : FIXUP_NONE;
    }
    return type < COUNT_OF(arm64) ? arm64[type] : FIXUP_NONE;
}

static void apply_coff_relocation(void *context, const llvm_relocation *relocation)
{
    const binary *file = context;
    const section *target = &file->sections.items[relocation->section];
    fixup_kind kind = coff_fixup(file->cpu, relocation->type);
    int64_t addend = stored_addend(target, relocation->offset, kind);
    apply_fixup(target, relocation->offset, kind, relocation->symbol_address + (uint64_t)addend);
}

// Each unwind record is a section of its own.
static void map_coff_object(binary *file)
{
    place_sections(file, ".xdata");
    place_symbols(file);
    llvm_list_relocations(file, apply_coff_relocation, file);
}

static int compare_pdata_rows(const void *left, const void *right)
{
    uint32_t starts[2];
    memcpy(&starts[0], left, sizeof starts[0]);
    memcpy(&starts[1], right, sizeof starts[1]);
    return compare_numbers(starts[0], starts[1]);
}

static gcinfo_error open_coff_image(binary *file, gcinfo_target target, bool distrust_search_table,
                                    gcinfo_image *image)
{
    (void)distrust_search_table;
    gcinfo_pe_tables tables = {
        .code = section_bytes(file, coff_container.code_section),
        .pdata = section_bytes(file, ".pdata"),
        .xdata = region_holding(file, section_bytes(file, ".xdata").address),
    };
    if (tables.pdata.size == 0) {
        report_fatal("no .pdata: the object has no unwind table");
    }
    // A linker would sort it.
    qsort((void *)tables.pdata.data, tables.pdata.size / pdata_row_size(file), pdata_row_size(file),
          compare_pdata_rows);
    return gcinfo_open_pe(image, target, &tables);
}

const container coff_container = {
    .name = "COFF",
    .code_section = ".managedcode$I",
    .read_header = read_object_header,
    .map = map_coff_object,
    .open_image = open_coff_image,
};
