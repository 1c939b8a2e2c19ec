// The method table of a Mach-O image or object. Each function has a compact encoding, which either
// describes its frame or says that an FDE does. Its LSDA is ILC's method record.
//
// To list the functions is to list those with a compact frame, and then all FDEs.
#include "method_record.h"
#include "unwind_info.h"

#define COMPACT_HAS_LSDA 0x40000000U
#define COMPACT_MODE_MASK 0x0f000000U
#define COMPACT_X64_DWARF 0x04000000U
#define COMPACT_ARM64_DWARF 0x03000000U
#define COMPACT_FDE_MASK 0x00ffffffU
#define LISTING_FDES ((uint64_t)1 << 63) // in a cursor

// A row of an object's __compact_unwind.
typedef struct compact_row {
    uint64_t start;
    uint32_t size;
    uint32_t encoding;
    uint64_t personality;
    uint64_t lsda;
} compact_row;

static bool defers_to_fde(const gcinfo_image *image, uint32_t encoding)
{
    uint32_t dwarf = is_arm64(image->target) ? COMPACT_ARM64_DWARF : COMPACT_X64_DWARF;
    return (encoding & COMPACT_MODE_MASK) == dwarf;
}

static bool is_compact_frame(const gcinfo_image *image, uint32_t encoding)
{
    return (encoding & COMPACT_MODE_MASK) != 0 && !defers_to_fde(image, encoding);
}

static gcinfo_error read_compact_function(const gcinfo_image *image, compact_row row,
                                          uint64_t address, gcinfo_function *function)
{
    *function = (gcinfo_function){
        .start = row.start,
        .size = row.size,
        .unwind_record = address,
        .unwind_word = row.encoding,
        .unwind_kind = GCINFO_UNWIND_COMPACT,
        .is_managed = bytes_contain(&image->code, row.start),
    };
    if (!function->is_managed) {
        return no_error();
    }
    if (!(row.encoding & COMPACT_HAS_LSDA) || row.lsda == 0) {
        return error_at(GCINFO_BAD_METHOD_RECORD, address);
    }
    gcinfo_header header;
    gcinfo_error error = read_unix_record(image, row.lsda, function);
    if (error.status || (error = gcinfo_read_header(&function->blob, &header)).status) {
        return error;
    }
    // An image's entry has no size and runs up to the next, over any padding and constants.
    uint64_t rest_of_method = function->method_start + header.code_length - row.start;
    if (rest_of_method > 0 && rest_of_method < row.size && image->table_is_linked) {
        function->size = rest_of_method;
    }
    bool is_inside = bytes_contain(&image->code, row.start + function->size - 1);
    return is_inside ? no_error() : error_at(GCINFO_BAD_UNWIND_RECORD, address);
}

static gcinfo_error read_next_fde_function(const gcinfo_image *image, uint64_t *cursor,
                                           gcinfo_function *function)
{
    uint64_t offset = *cursor & LISTING_FDES ? *cursor & ~LISTING_FDES : 0;
    uint64_t address;
    gcinfo_error error = gcinfo_next_fde(&image->unwind, &offset, &address);
    *cursor = offset | LISTING_FDES;
    if (address == 0) {
        *function = (gcinfo_function){0};
        return error;
    }
    return gcinfo_read_dwarf_function(image, address, function);
}

// --- Linked images

// The encoding has 24 bits for the FDE's offset. Past them one linker wraps, and another gives up.
static gcinfo_error find_deferred_fde(const gcinfo_image *image, const unwind_entry *entry,
                                      gcinfo_function *function)
{
    uint64_t start = image->base + entry->start;
    for (uint64_t offset = entry->encoding & COMPACT_FDE_MASK; offset < image->unwind.size;
         offset += COMPACT_FDE_MASK + 1) {
        gcinfo_error error =
            gcinfo_read_dwarf_function(image, image->unwind.address + offset, function);
        if (function->size > 0 && function->start == start) {
            return error;
        }
    }
    bool may_be_unlisted = image->unwind.size > COMPACT_FDE_MASK;
    for (uint64_t cursor = 0; may_be_unlisted; may_be_unlisted = function->unwind_record != 0) {
        gcinfo_error error = read_next_fde_function(image, &cursor, function);
        if (function->size > 0 && function->start == start) {
            return error;
        }
    }
    return error_at(GCINFO_BAD_UNWIND_RECORD, entry->address);
}

static gcinfo_error read_compact_entry(const gcinfo_image *image, const unwind_page *page,
                                       const unwind_entry *entry, gcinfo_function *function)
{
    if (entry->is_damaged) {
        *function = (gcinfo_function){.unwind_record = entry->address};
        return error_at(GCINFO_BAD_SEARCH_TABLE, entry->address);
    }
    uint32_t lsda = gcinfo_find_unwind_lsda(page, entry->start);
    compact_row row = {
        .start = image->base + entry->start,
        .size = entry->end - entry->start,
        .encoding = entry->encoding,
        .lsda = lsda ? image->base + lsda : 0,
    };
    return read_compact_function(image, row, entry->address, function);
}

static gcinfo_error search_unwind_info(const gcinfo_image *image, uint64_t address,
                                       gcinfo_function *function)
{
    unwind_list index = gcinfo_open_unwind_index(&image->table);
    uint64_t offset = address - image->base;
    if (index.count < 2 || offset >= unwind_function(&index, index.count - 1)) {
        return error_at(GCINFO_NO_FUNCTION, address);
    }
    uint32_t number = gcinfo_search_unwind_list(&index, index.count - 1, (uint32_t)offset);
    unwind_page page = gcinfo_open_unwind_page(&image->table, &index, number);
    if (page.entries.count == 0) {
        return error_at(GCINFO_BAD_SEARCH_TABLE, image->table.address);
    }
    uint32_t position =
        gcinfo_search_unwind_list(&page.entries, page.entries.count, (uint32_t)offset);
    unwind_entry entry = gcinfo_read_unwind_entry(&image->table, &page, position);
    if (!entry.is_damaged && (entry.start > offset || !(entry.encoding & COMPACT_MODE_MASK))) {
        return error_at(GCINFO_NO_FUNCTION, address);
    }
    return defers_to_fde(image, entry.encoding)
               ? find_deferred_fde(image, &entry, function)
               : read_compact_entry(image, &page, &entry, function);
}

// The cursor is a page's number, and below it the position in that page.
static gcinfo_error read_next_linked_function(const gcinfo_image *image, uint64_t *cursor,
                                              gcinfo_function *function)
{
    unwind_list index = gcinfo_open_unwind_index(&image->table);
    while ((*cursor >> 32) + 1 < index.count) {
        unwind_page page =
            gcinfo_open_unwind_page(&image->table, &index, (uint32_t)(*cursor >> 32));
        while ((uint32_t)*cursor < page.entries.count) {
            unwind_entry entry =
                gcinfo_read_unwind_entry(&image->table, &page, (uint32_t)(*cursor)++);
            if (entry.is_damaged || is_compact_frame(image, entry.encoding)) {
                return read_compact_entry(image, &page, &entry, function);
            }
        }
        *cursor = (*cursor | UINT32_MAX) + 1;
    }
    return read_next_fde_function(image, cursor, function);
}

// Pages that do not overlap cannot list more functions than the section has room for.
static bool is_sound_unwind_info(const gcinfo_bytes *section)
{
    byte_reader header = {*section, false};
    unwind_list index = gcinfo_open_unwind_index(section);
    bool is_sound =
        take_u32(&header) == UNWIND_INFO_VERSION && index.count > 0 && section->size <= INT32_MAX;
    uint64_t entries = 0;
    for (uint32_t number = 0; is_sound && number + 1 < index.count; number++) {
        unwind_page page = gcinfo_open_unwind_page(section, &index, number);
        entries += page.entries.count;
        is_sound = page.entries.count > 0 && page.lsdas.data &&
                   unwind_function(&index, number) <= page.end;
    }
    return is_sound && entries <= section->size / sizeof(uint32_t);
}

// --- Objects

static gcinfo_error read_object_function(const gcinfo_image *image, uint64_t offset,
                                         gcinfo_function *function)
{
    compact_row row;
    __builtin_memcpy(&row, image->table.data + offset, sizeof row);
    return read_compact_function(image, row, image->table.address + offset, function);
}

static gcinfo_error read_next_object_function(const gcinfo_image *image, uint64_t *cursor,
                                              gcinfo_function *function)
{
    while (*cursor < image->table.size) {
        uint64_t offset = *cursor;
        *cursor += sizeof(compact_row);
        uint32_t encoding = load_u32(image->table.data + offset + offsetof(compact_row, encoding));
        if (is_compact_frame(image, encoding)) {
            return read_object_function(image, offset, function);
        }
    }
    return read_next_fde_function(image, cursor, function);
}

// --- Both

static gcinfo_error read_macho_row(const gcinfo_image *image, const uint8_t *data,
                                   gcinfo_function *function)
{
    index_row row;
    __builtin_memcpy(&row, data, sizeof row);
    uint64_t record = image->rows.base + (uint64_t)row.unwind_record;
    if (bytes_contain(&image->unwind, record)) {
        return gcinfo_read_dwarf_function(image, record, function);
    }
    if (image->table_is_linked) {
        return search_unwind_info(image, image->rows.base + (uint64_t)row.start, function);
    }
    return read_object_function(image, record - image->table.address, function);
}

static const struct gcinfo_format macho_image_format = {read_macho_row, read_next_linked_function,
                                                        search_unwind_info};
static const struct gcinfo_format macho_object_format = {.read_row = read_macho_row,
                                                         .read_next = read_next_object_function};

gcinfo_error gcinfo_open_macho(gcinfo_image *image, gcinfo_target target,
                               const gcinfo_macho_tables *tables)
{
    bool is_linked = tables->unwind_info.size > 0;
    *image = (gcinfo_image){
        .target = target,
        .code = tables->code,
        .records = tables->records,
        .unwind = tables->eh_frame,
        .format = is_linked ? &macho_image_format : &macho_object_format,
        .table = is_linked ? tables->unwind_info : tables->compact_unwind,
        .base = tables->base,
        .table_is_linked = is_linked,
    };
    if (!target_is_known(target)) {
        return error_at(GCINFO_UNKNOWN_TARGET, tables->code.address);
    }
    if (image->unwind.size == 0) {
        image->unwind.address = image->table.address; // an index counts from here
        if (image->table.size == 0) {
            return error_at(GCINFO_NO_FUNCTION, tables->code.address);
        }
    }
    if (is_linked ? !is_sound_unwind_info(&image->table)
                  : image->table.size % sizeof(compact_row)) {
        return error_at(GCINFO_BAD_SEARCH_TABLE, image->table.address);
    }
    return gcinfo_check_dwarf_link(image);
}
