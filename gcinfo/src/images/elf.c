// The method table of an ELF image.
//
// Each function has an FDE in .eh_frame. C++ uses an FDE's pointer to language-specific data (LSDA)
// for its exception tables, and ILC for its method record. .eh_frame_hdr, if the linker made one,
// is the sorted rows. Some linkers corrupt these pointers, so a sample is checked at set-up.
#include "../../../base/tables/usual_fde.h"
#include "method_record.h"

enum {
    EH_FRAME_HDR_VERSION = 1,
    // Enough that a few damaged methods are not taken for a damaged link.
    LINK_CHECK_SAMPLE = 16,
};

HOT_INLINE gcinfo_error read_elf_function(const gcinfo_image *image, uint64_t fde_address,
                                          gcinfo_function *function)
{
    gcinfo_cie other_cie;
    const gcinfo_cie *cie;
    gcinfo_fde fde;
    gcinfo_error error = read_image_fde(image, fde_address, &other_cie, &cie, &fde);
    function->unwind_record = fde_address;
    function->unwind_word = 0;
    function->unwind_kind = GCINFO_UNWIND_FDE;
    function->start = error.status ? 0 : fde.code_start;
    function->size = error.status ? 0 : fde.code_size;
    function->is_managed = !error.status && bytes_contain(&image->code, fde.code_start);
    if (!function->is_managed) {
        return error;
    }
    if (UNLIKELY(!bytes_contain(&image->code, fde.code_start + fde.code_size - 1))) {
        return error_at(GCINFO_BAD_UNWIND_RECORD, fde_address);
    }
    if (UNLIKELY(fde.lsda == 0 || cie->has_personality)) {
        return error_at(GCINFO_BAD_METHOD_RECORD, fde_address);
    }
    return read_unix_record(image, fde.lsda, function);
}

gcinfo_error gcinfo_read_dwarf_function(const gcinfo_image *image, uint64_t fde_address,
                                        gcinfo_function *function)
{
    return read_elf_function(image, fde_address, function);
}

static gcinfo_error read_elf_row(const gcinfo_image *image, const uint8_t *data,
                                 gcinfo_function *function)
{
    index_row row;
    __builtin_memcpy(&row, data, sizeof row);
    uint64_t base = image->rows.base;
    gcinfo_error error = read_elf_function(image, base + (uint64_t)row.unwind_record, function);
    if (UNLIKELY(!error.status && function->start != base + (uint64_t)row.start)) {
        return error_at(GCINFO_BAD_UNWIND_RECORD, function->unwind_record);
    }
    return error;
}

static gcinfo_error read_next_elf_function(const gcinfo_image *image, uint64_t *cursor,
                                           gcinfo_function *function)
{
    uint64_t fde_address;
    gcinfo_error error = gcinfo_next_fde(&image->unwind, cursor, &fde_address);
    if (fde_address == 0) {
        *function = (gcinfo_function){0};
        return error;
    }
    return gcinfo_read_dwarf_function(image, fde_address, function);
}

static const struct gcinfo_format elf_format = {.read_row = read_elf_row,
                                                .read_next = read_next_elf_function};

// A header without a table, or with one in an encoding that cannot be searched, gives no rows.
static gcinfo_error read_eh_frame_hdr(const gcinfo_bytes *header, gcinfo_rows *rows)
{
    byte_reader reader = {*header, false};
    uint8_t version = take_u8(&reader);
    uint8_t eh_frame_encoding = take_u8(&reader);
    uint8_t count_encoding = take_u8(&reader);
    uint8_t table_encoding = take_u8(&reader);
    if (version == EH_FRAME_HDR_VERSION && !reader.failed &&
        (count_encoding == DW_EH_PE_OMIT ||
         table_encoding != (DW_EH_PE_DATAREL | DW_EH_PE_SDATA4))) {
        return no_error();
    }
    if (eh_frame_encoding != DW_EH_PE_OMIT) {
        take_encoded_value(&reader, eh_frame_encoding);
    }
    uint64_t count = take_encoded_value(&reader, count_encoding);
    if (version != EH_FRAME_HDR_VERSION || reader.failed || count > INT32_MAX ||
        count > reader.rest.size / sizeof(index_row)) {
        return error_at(GCINFO_BAD_SEARCH_TABLE, header->address);
    }
    *rows = (gcinfo_rows){reader.rest.data, header->address, (uint32_t)count, sizeof(index_row)};
    return no_error();
}

// Whether an FDE's code and record pointers lead to a body and the GCInfo of that body.
static bool fde_matches_gcinfo(const gcinfo_image *image, uint64_t fde_address)
{
    gcinfo_function function;
    gcinfo_header header;
    if (gcinfo_read_dwarf_function(image, fde_address, &function).status || !function.is_managed ||
        gcinfo_read_header(&function.blob, &header).status) {
        return false;
    }
    uint64_t end = function.start + function.size - function.method_start;
    return function.eh_info ? end <= header.code_length : end == header.code_length;
}

// ILC's FDEs are known by their CIE, which has an LSDA and no personality, so this finds them even
// when their pointers are wrong. It also keeps that CIE, which saves parsing it at each look-up.
gcinfo_error gcinfo_check_dwarf_link(gcinfo_image *image)
{
    uint32_t sampled = 0;
    uint32_t matched = 0;
    uint64_t cursor = 0;
    uint64_t address = 0;
    gcinfo_cie cie = {0};
    while (sampled < LINK_CHECK_SAMPLE &&
           !gcinfo_next_fde(&image->unwind, &cursor, &address).status && address != 0) {
        gcinfo_fde fde;
        if (!gcinfo_read_fde(&image->unwind, address, &cie, &fde).status && fde.lsda != 0 &&
            !cie.has_personality) {
            image->managed_cie = cie;
            sampled++;
            matched += fde_matches_gcinfo(image, address);
        }
    }
    return 2 * matched >= sampled ? no_error() : error_at(GCINFO_MISLINKED, image->unwind.address);
}

gcinfo_error gcinfo_open_elf(gcinfo_image *image, gcinfo_target target,
                             const gcinfo_elf_tables *tables)
{
    *image = (gcinfo_image){
        .target = target,
        .code = tables->code,
        .records = tables->records,
        .unwind = tables->eh_frame,
        .format = &elf_format,
    };
    if (!target_is_known(target)) {
        return error_at(GCINFO_UNKNOWN_TARGET, tables->code.address);
    }
    if (tables->eh_frame.size == 0) {
        return error_at(GCINFO_NO_FUNCTION, tables->code.address);
    }
    gcinfo_error error = gcinfo_check_dwarf_link(image);
    if (error.status || tables->eh_frame_hdr.size == 0) {
        return error;
    }
    return read_eh_frame_hdr(&tables->eh_frame_hdr, &image->rows);
}
