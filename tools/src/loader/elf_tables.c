// Finds an ELF image's tables: by section, else by the symbols of a kernel's linker script, else,
// in a file that has lost both, by their contents.
#include "loader/elf.h"

enum {
    LENGTH_SIZE = 4
};

static const symbol *find_symbol(binary *file, const char *name)
{
    read_all_symbols(file);
    for (size_t i = 0; i < file->symbols.count; i++) {
        if (strcmp(file->symbols.items[i].name, name) == 0) {
            return &file->symbols.items[i];
        }
    }
    return NULL;
}

static gcinfo_bytes bytes_of_section(binary *file, const char *name, const char *start_symbol,
                                     const char *end_symbol)
{
    if (binary_section(file, name) || file->is_object) {
        return section_bytes(file, name);
    }
    const symbol *start = find_symbol(file, start_symbol);
    const symbol *end = find_symbol(file, end_symbol);
    if (!start || !end) {
        return (gcinfo_bytes){0};
    }
    return binary_bytes(file, start->address, end->address - start->address);
}

bool next_managed_fde(const gcinfo_bytes *eh_frame, uint64_t *cursor, gcinfo_fde *fde)
{
    gcinfo_cie cie = {0};
    uint64_t address;
    while (!gcinfo_next_fde(eh_frame, cursor, &address).status && address != 0) {
        if (!gcinfo_read_fde(eh_frame, address, &cie, fde).status && fde->lsda != 0 &&
            !cie.has_personality) {
            return true;
        }
    }
    return false;
}

// Nothing marks the end of a folded table, so it ends before the first thing that is no FDE.
// `*cursor` starts at zero, and receives how far the table was read.
static gcinfo_bytes trim_to_records(gcinfo_bytes eh_frame, uint64_t *cursor)
{
    gcinfo_cie cie = {0};
    gcinfo_fde fde;
    uint64_t end = 0;
    uint64_t address;
    while (!gcinfo_next_fde(&eh_frame, cursor, &address).status && address) {
        if (!gcinfo_read_fde(&eh_frame, address, &cie, &fde).status) {
            end = *cursor;
        }
    }
    return bytes_slice(eh_frame, 0, end);
}

// The table from ILC's CIE on. Its FDEs follow it, whatever else the linker put there.
static gcinfo_bytes search_for_eh_frame(const binary *file)
{
    static const char ilc_cie[] = "\0\0\0\0\1zLR"; // id, version and augmentation
    for (size_t i = 0; i < file->regions.count; i++) {
        gcinfo_bytes rest = bytes_from(file->regions.items[i], LENGTH_SIZE);
        const uint8_t *match;
        while (rest.size && (match = memmem(rest.data, rest.size, ilc_cie, sizeof ilc_cie))) {
            rest = bytes_from(rest, (uint64_t)(match - rest.data));
            uint64_t cursor = 0;
            gcinfo_bytes table =
                trim_to_records(binary_bytes_from(file, rest.address - LENGTH_SIZE), &cursor);
            if (table.size > 0) {
                return table;
            }
            rest = bytes_from(rest, larger(cursor, 1));
        }
    }
    return (gcinfo_bytes){0};
}

static gcinfo_bytes find_eh_frame(binary *file, gcinfo_bytes header)
{
    enum {
        POINTER_ENCODING_FIELD = 1,
        POINTER_FIELD = 4,
        PC_RELATIVE_32_BITS = 0x1b,
    };
    gcinfo_bytes table = bytes_of_section(file, ".eh_frame", "__eh_frame_start", "__eh_frame_end");
    if (table.size == 0 && bytes_u8(header, POINTER_ENCODING_FIELD) == PC_RELATIVE_32_BITS) {
        uint64_t address = bytes_relative_pointer(header, POINTER_FIELD);
        table = trim_to_records(binary_bytes_from(file, address), &(uint64_t){0});
    }
    return table.size > 0 ? table : search_for_eh_frame(file);
}

static gcinfo_bytes find_eh_frame_hdr(binary *file)
{
    gcinfo_bytes header = elf_segment(file, PT_GNU_EH_FRAME);
    if (header.size > 0) {
        return header;
    }
    return bytes_of_section(file, ".eh_frame_hdr", "__eh_frame_hdr_start", "__eh_frame_hdr_end");
}

static gcinfo_bytes find_code(binary *file, const gcinfo_bytes *eh_frame)
{
    gcinfo_bytes code =
        bytes_of_section(file, "__managedcode", "__start___managedcode", "__stop___managedcode");
    if (code.size > 0) {
        return code;
    }
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;
    gcinfo_fde fde;
    for (uint64_t cursor = 0; next_managed_fde(eh_frame, &cursor, &fde);) {
        if (binary_bytes(file, fde.code_start, fde.code_size).data) {
            start = smaller(start, fde.code_start);
            end = larger(end, fde.code_start + fde.code_size);
        }
    }
    return binary_bytes(file, start, end - start);
}

static gcinfo_bytes find_records(binary *file, const gcinfo_bytes *eh_frame)
{
    gcinfo_bytes records = bytes_of_section(file, ".dotnet_eh_table", "__dotnet_eh_table_start",
                                            "__dotnet_eh_table_end");
    gcinfo_fde fde;
    for (uint64_t cursor = 0; records.size == 0 && next_managed_fde(eh_frame, &cursor, &fde);) {
        records = binary_region(file, fde.lsda);
    }
    return records;
}

static gcinfo_elf_tables find_tables(binary *file)
{
    gcinfo_elf_tables tables = {.eh_frame_hdr = find_eh_frame_hdr(file)};
    tables.eh_frame = find_eh_frame(file, tables.eh_frame_hdr);
    if (tables.eh_frame.size == 0) {
        report_fatal("no .eh_frame: the link or a later strip has dropped the unwind table");
    }
    tables.code = find_code(file, &tables.eh_frame);
    tables.records = find_records(file, &tables.eh_frame);
    return tables;
}

gcinfo_error elf_open_image(binary *file, gcinfo_target target, bool distrust_search_table,
                            gcinfo_image *image)
{
    gcinfo_elf_tables tables = find_tables(file);
    if (distrust_search_table) {
        tables.eh_frame_hdr = (gcinfo_bytes){0};
    }
    return gcinfo_open_elf(image, target, &tables);
}

gcinfo_error elf_open_moved_image(binary *file, gcinfo_target target, uint64_t slide,
                                  gcinfo_image *image)
{
    gcinfo_elf_tables tables = find_tables(file);
    tables.eh_frame_hdr = (gcinfo_bytes){0}; // an index takes its place
    tables.eh_frame.address += slide;
    tables.code.address += slide;
    tables.records.address += slide;
    return gcinfo_open_elf(image, target, &tables);
}
