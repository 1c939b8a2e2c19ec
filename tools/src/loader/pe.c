// PE images: the optional header and its directories.
#include "loader/coff.h"

enum {
    NEW_HEADER_FIELD = 0x3c,
    PE_SIGNATURE = 'P' | 'E' << 8,
    MAGIC_64_BITS = 0x20b,
    IMAGE_BASE_FIELD = 24,
    DIRECTORY_COUNT_FIELD_32 = 92,
    DIRECTORY_COUNT_FIELD_64 = 108,

    EXPORT_DIRECTORY = 0,
    EXCEPTION_DIRECTORY = 3,
    DEBUG_DIRECTORY = 6,
    CLI_DIRECTORY = 14,

    DEBUG_CODEVIEW = 2,
    DEBUG_SECTION_GROUPS = 13, // "POGO"
    CODEVIEW_SIGNATURE = 'R' | 'S' << 8 | 'D' << 16 | 'S' << 24,
    CODEVIEW_GUID_FIELD = 4,
    CODEVIEW_GUID_SIZE = 16,
    CODEVIEW_PATH_FIELD = 24,
};

typedef struct pe_span {
    uint32_t offset; // from the image's base
    uint32_t size;
} pe_span;

typedef struct debug_entry {
    uint32_t unused[3];
    uint32_t type;
    uint32_t size;
    uint32_t offset;
    uint32_t file_offset;
} debug_entry;

typedef struct export_table {
    uint32_t unused[6];
    uint32_t name_count;
    uint32_t functions;
    uint32_t names;
    uint32_t ordinals;
} export_table;

static uint64_t coff_header_offset(const binary *file)
{
    return (uint64_t)bytes_u32(file->file, NEW_HEADER_FIELD) + sizeof(uint32_t);
}

static gcinfo_bytes optional_header(const binary *file)
{
    return bytes_from(file->file, coff_header_offset(file) + sizeof(coff_header));
}

static pe_span directory(const binary *file, uint32_t number)
{
    gcinfo_bytes header = optional_header(file);
    uint64_t count_field =
        bytes_u16(header, 0) == MAGIC_64_BITS ? DIRECTORY_COUNT_FIELD_64 : DIRECTORY_COUNT_FIELD_32;
    pe_span span = {0};
    if (number < bytes_u32(header, count_field)) {
        bytes_read(header, count_field + sizeof(uint32_t) + number * sizeof span, &span,
                   sizeof span);
    }
    return span;
}

static gcinfo_bytes span_bytes(const binary *file, pe_span span)
{
    return binary_bytes(file, file->base + span.offset, span.size);
}

static gcinfo_bytes bytes_from_offset(const binary *file, uint32_t offset)
{
    return binary_bytes_from(file, file->base + offset);
}

static void read_pe_header(binary *file)
{
    require_bytes(file, NEW_HEADER_FIELD, sizeof(uint32_t), "the DOS header");
    coff_layout layout = read_coff_layout(file, coff_header_offset(file));
    if (bytes_u32(file->file, coff_header_offset(file) - sizeof(uint32_t)) != PE_SIGNATURE) {
        report_fatal("a DOS program, or a damaged PE file");
    }
    if (directory(file, CLI_DIRECTORY).size != 0) {
        report_fatal("not a NativeAOT binary: a .NET assembly for the JIT (IL or ReadyToRun); "
                     "publish with PublishAot=true");
    }
    accept_coff_layout(file, layout);
    file->base = bytes_u64(optional_header(file), IMAGE_BASE_FIELD);
}

static gcinfo_bytes debug_record(const binary *file, uint32_t type)
{
    gcinfo_bytes entries = span_bytes(file, directory(file, DEBUG_DIRECTORY));
    debug_entry entry;
    for (uint64_t offset = 0; bytes_read(entries, offset, &entry, sizeof entry);
         offset += sizeof entry) {
        if (entry.type == type) {
            return bytes_slice(file->file, entry.file_offset, entry.size);
        }
    }
    return (gcinfo_bytes){0};
}

// Microsoft's linker records where each group of input sections went: a span and a padded name.
static gcinfo_bytes recorded_group(const binary *file, const char *wanted)
{
    gcinfo_bytes groups = debug_record(file, DEBUG_SECTION_GROUPS);
    pe_span span;
    const char *name;
    for (uint64_t offset = sizeof(uint32_t); bytes_read(groups, offset, &span, sizeof span) &&
                                             (name = bytes_string(groups, offset + sizeof span));
         offset += sizeof span + (strlen(name) | (sizeof(uint32_t) - 1)) + 1) {
        if (strcmp(name, wanted) == 0) {
            return span_bytes(file, span);
        }
    }
    return (gcinfo_bytes){0};
}

static void map_pe(binary *file)
{
    add_sections_as_regions(file);
    file->module_list = recorded_group(file, ".modules$I").address;
    gcinfo_bytes codeview = debug_record(file, DEBUG_CODEVIEW);
    if (bytes_u32(codeview, 0) == CODEVIEW_SIGNATURE) {
        file->build_id = bytes_slice(codeview, CODEVIEW_GUID_FIELD, CODEVIEW_GUID_SIZE);
        file->debug_link = bytes_string(codeview, CODEVIEW_PATH_FIELD);
    }
}

static void add_pe_exports(const binary *file, symbol_list *list)
{
    export_table table;
    bytes_read(span_bytes(file, directory(file, EXPORT_DIRECTORY)), 0, &table, sizeof table);
    gcinfo_bytes functions = bytes_from_offset(file, table.functions);
    gcinfo_bytes names = bytes_from_offset(file, table.names);
    gcinfo_bytes ordinals = bytes_from_offset(file, table.ordinals);
    for (uint64_t i = 0; i < smaller(table.name_count, names.size / sizeof(uint32_t)); i++) {
        uint32_t name_offset = bytes_u32(names, i * sizeof(uint32_t));
        const char *name = bytes_string(bytes_from_offset(file, name_offset), 0);
        uint16_t ordinal = bytes_u16(ordinals, i * sizeof(uint16_t));
        uint32_t offset = bytes_u32(functions, ordinal * sizeof(uint32_t));
        if (name && offset) {
            VECTOR_PUSH(list, (symbol){file->base + offset, name});
        }
    }
}

// The region that most unwind records lie in, by a majority vote.
static gcinfo_bytes find_xdata(const binary *file, gcinfo_bytes pdata)
{
    gcinfo_bytes leader = {0};
    uint64_t lead = 0;
    size_t row_size = pdata_row_size(file);
    for (uint64_t end = row_size; end <= pdata.size; end += row_size) {
        uint32_t offset = bytes_u32(pdata, end - sizeof offset);
        if (file->cpu == GCINFO_ARM64 && offset % sizeof offset != 0) {
            continue; // packed unwind data
        }
        if (lead == 0) {
            leader = binary_region(file, file->base + offset);
        }
        lead = bytes_contain(leader, file->base + offset) ? lead + 1 : lead - (lead > 0);
    }
    return leader;
}

static gcinfo_error search_for_code(const binary *file, gcinfo_target target,
                                    gcinfo_pe_tables *tables, gcinfo_image *image)
{
    gcinfo_error error = {GCINFO_NO_MANAGED_CODE, tables->pdata.address};
    for (size_t i = 0; i < file->regions.count && error.status == GCINFO_NO_MANAGED_CODE; i++) {
        tables->code = file->regions.items[i];
        error = gcinfo_open_pe(image, target, tables);
        error = error.status ? error : gcinfo_find_pe_code(image);
    }
    return error;
}

static gcinfo_error open_pe_image(binary *file, gcinfo_target target, bool distrust_search_table,
                                  gcinfo_image *image)
{
    (void)distrust_search_table;
    gcinfo_pe_tables tables = {
        .base = file->base,
        .code = section_bytes(file, pe_container.code_section),
        .pdata = span_bytes(file, directory(file, EXCEPTION_DIRECTORY)),
    };
    if (tables.pdata.size == 0) {
        report_fatal("no .pdata: the exception directory is missing or damaged");
    }
    tables.xdata = find_xdata(file, tables.pdata);
    if (tables.code.size == 0) {
        tables.code = recorded_group(file, coff_container.code_section);
    }
    file->has_unmarked_code = tables.code.size == 0;
    return file->has_unmarked_code ? search_for_code(file, target, &tables, image)
                                   : gcinfo_open_pe(image, target, &tables);
}

const container pe_container = {
    .name = "PE",
    .code_section = ".managed", // an image keeps eight letters of a name
    .read_header = read_pe_header,
    .map = map_pe,
    .add_exports = add_pe_exports,
    .open_image = open_pe_image,
};
