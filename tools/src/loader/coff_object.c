// COFF objects: their symbols, relocations and method table.
#include "loader/coff.h"
#include "loader/object.h"
#include "support/text.h"

#define SECTION_HAS_MANY_RELOCATIONS 0x01000000

enum {
    SYMBOL_LONG_NAME_FIELD = 4,
    SYMBOL_VALUE_FIELD = 8,
    SYMBOL_SECTION_FIELD = 12,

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

typedef struct __attribute__((packed)) coff_relocation {
    uint32_t offset;
    uint32_t symbol;
    uint16_t type;
} coff_relocation;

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

static const char *symbol_name(const binary *file, gcinfo_bytes record)
{
    char field[COFF_NAME_SIZE];
    if (bytes_read(record, 0, field, sizeof field) && bytes_u32(record, 0) != 0) {
        return keep_string(field, strnlen(field, sizeof field));
    }
    uint64_t offset = file->long_names + bytes_u32(record, SYMBOL_LONG_NAME_FIELD);
    return (const char *)require_bytes(file, offset, 1, "a symbol's name").data;
}

static symbol read_symbol(binary *file, gcinfo_bytes record)
{
    uint64_t number = record.size == COFF_SYMBOL_SIZE ? bytes_u16(record, SYMBOL_SECTION_FIELD)
                                                      : bytes_u32(record, SYMBOL_SECTION_FIELD);
    uint64_t address = place_symbol(file, number - 1, bytes_u32(record, SYMBOL_VALUE_FIELD));
    return (symbol){address, symbol_name(file, record)};
}

// llvm-c would measure every name, and cannot say which section a symbol is in. A relocation's
// symbol number counts auxiliary records, so they keep their places.
static void read_coff_symbols(binary *file, coff_layout layout)
{
    uint8_t auxiliaries_left = 0;
    for (uint64_t number = 0; layout.symbols && number < layout.symbol_count; number++) {
        gcinfo_bytes record = bytes_slice(file->file, layout.symbols + number * layout.symbol_size,
                                          layout.symbol_size);
        bool is_auxiliary = auxiliaries_left > 0;
        VECTOR_PUSH(&file->symbols,
                    is_auxiliary ? (symbol){UINT64_MAX, ""} : read_symbol(file, record));
        auxiliaries_left = is_auxiliary ? auxiliaries_left - 1 : bytes_u8(record, record.size - 1);
    }
    file->has_read_symbols = true;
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

static void relocate_coff_object(binary *file, coff_layout layout)
{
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
            uint64_t address = symbol_address(file, entry.symbol);
            apply_fixup(target, entry.offset, kind,
                        address + (uint64_t)stored_addend(target, entry.offset, kind));
        }
    }
}

// Each unwind record is a section of its own.
static void map_coff_object(binary *file)
{
    place_sections(file, ".xdata");
    place_imports(file);
    coff_layout layout = read_coff_layout(file, 0);
    read_coff_symbols(file, layout);
    relocate_coff_object(file, layout);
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
        .xdata = binary_region(file, section_bytes(file, ".xdata").address),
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
