// COFF: the headers that PE images share, and object files, big ones included.
#include "loader/coff.h"

#include "input_limits.h"
#include "loader/object.h"
#include "support/text.h"

#define BIG_OBJECT_SIGNATURE 0xffff0000
#define SECTION_HAS_MANY_RELOCATIONS 0x01000000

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
    uint32_t relocations;
    uint32_t line_numbers;
    uint16_t relocation_count;
    uint16_t line_number_count;
    uint32_t flags;
} coff_section;

typedef struct __attribute__((packed)) coff_relocation {
    uint32_t offset;
    uint32_t symbol;
    uint16_t type;
} coff_relocation;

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
        return (coff_layout){big.machine, sizeof big,       big.section_count,
                             big.symbols, big.symbol_count, BIG_SYMBOL_SIZE};
    }
    coff_header header;
    gcinfo_bytes bytes = require_bytes(file, header_offset, sizeof header, "the COFF header");
    bytes_read(bytes, 0, &header, sizeof header);
    return (coff_layout){
        header.machine,       header_offset + sizeof header + header.optional_header_size,
        header.section_count, header.symbols,
        header.symbol_count,  COFF_SYMBOL_SIZE};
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
    require_at_most(layout.section_count, file->is_object ? MOST_SECTIONS : MOST_PE_SECTIONS,
                    "sections");
    require_at_most(layout.symbols ? layout.symbol_count : 0, MOST_SYMBOLS, "symbols");
    uint64_t symbols_size = layout.symbol_count * layout.symbol_size;
    file->long_names = layout.symbols ? layout.symbols + symbols_size : UINT64_MAX;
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
        require_bytes(file, layout.symbols, symbols_size, "the symbol table");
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

// A relocation's symbol number counts auxiliary records, which `file->symbols` leaves out.
static uint32_t *symbol_positions(const binary *file, coff_layout layout)
{
    uint32_t *positions = keep_zeroed(layout.symbol_count * sizeof *positions);
    uint32_t position = 0;
    uint8_t auxiliaries_left = 0;
    for (uint64_t number = 0; number < layout.symbol_count; number++) {
        bool is_auxiliary = auxiliaries_left > 0;
        positions[number] = is_auxiliary ? UINT32_MAX : position++;
        uint64_t last_byte = layout.symbols + (number + 1) * layout.symbol_size - 1;
        auxiliaries_left = is_auxiliary ? auxiliaries_left - 1 : bytes_u8(file->file, last_byte);
    }
    return positions;
}

// A count that does not fit the header takes the place of the first relocation.
static gcinfo_bytes relocations_of(binary *file, const coff_section *header)
{
    bool has_many =
        header->flags & SECTION_HAS_MANY_RELOCATIONS && header->relocation_count == UINT16_MAX;
    uint64_t count =
        has_many ? bytes_u32(file->file, header->relocations) : header->relocation_count;
    gcinfo_bytes table =
        take_relocations(file, header->relocations, count * sizeof(coff_relocation));
    return bytes_from(table, has_many ? sizeof(coff_relocation) : 0);
}

static void relocate_coff_object(binary *file)
{
    coff_layout layout = read_coff_layout(file, 0);
    layout.symbol_count = layout.symbols ? layout.symbol_count : 0;
    const uint32_t *positions = symbol_positions(file, layout);
    for (size_t i = 0; i < file->sections.count; i++) {
        const section *target = &file->sections.items[i];
        coff_section header;
        bytes_read(file->file, layout.sections + i * sizeof header, &header, sizeof header);
        if (header.relocation_count == 0 || has_prefix(target->name, ".debug")) {
            continue;
        }
        gcinfo_bytes table = relocations_of(file, &header);
        coff_relocation entry;
        for (uint64_t offset = 0; bytes_read(table, offset, &entry, sizeof entry);
             offset += sizeof entry) {
            fixup_kind kind = coff_fixup(file->cpu, entry.type);
            uint64_t address = symbol_address(
                file, entry.symbol < layout.symbol_count ? positions[entry.symbol] : UINT32_MAX);
            apply_fixup(target, entry.offset, kind,
                        address + (uint64_t)stored_addend(target, entry.offset, kind));
        }
    }
}

// Each unwind record is a section of its own.
static void map_coff_object(binary *file)
{
    place_sections(file, ".xdata");
    place_symbols(file);
    relocate_coff_object(file);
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
