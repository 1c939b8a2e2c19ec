// The method table of a PE image or COFF object: .pdata is already the sorted rows.
#include "pe_record.h"

// A funclet's record does not name its method, which is the nearest main body before it.
static gcinfo_error read_pe_method(const gcinfo_image *image, const uint8_t *data, pe_row row,
                                   gcinfo_function *function)
{
    uint8_t flags = pe_record_flags(row);
    function->body = flags & RECORD_BODY_MASK;
    function->flags = flags & RECORD_FLAGS_MASK;
    function->record = row.after.rest.address;
    bool is_sound = true;
    for (; is_sound && is_funclet_record(flags); flags = pe_record_flags(row)) {
        uint64_t funclet_start = row.start;
        is_sound = data != image->rows.data;
        if (is_sound) {
            data -= image->rows.stride;
            row = gcinfo_read_pdata_row(image, data);
            is_sound =
                row.start + row.size == funclet_start && bytes_contain(&image->code, row.start);
        }
    }
    is_sound &= gcinfo_read_pe_main_record(image, row, function);
    return is_sound ? no_error() : error_at(GCINFO_BAD_METHOD_RECORD, function->record);
}

static gcinfo_error read_pe_row(const gcinfo_image *image, const uint8_t *data,
                                gcinfo_function *function)
{
    pe_row row = gcinfo_read_pdata_row(image, data);
    *function = (gcinfo_function){
        .start = row.start,
        .size = row.size,
        .unwind_record = row.unwind_record,
        .unwind_word = row.packed,
        .unwind_kind = row.packed ? GCINFO_UNWIND_PACKED : GCINFO_UNWIND_WINDOWS,
        .is_managed = bytes_contain(&image->code, row.start),
    };
    if (row.after.failed || row.size == 0 ||
        (function->is_managed && !bytes_contain(&image->code, row.start + row.size - 1))) {
        return error_at(GCINFO_BAD_UNWIND_RECORD, row.unwind_record);
    }
    return function->is_managed ? read_pe_method(image, data, row, function) : no_error();
}

static const struct gcinfo_format pe_format = {.read_row = read_pe_row};

gcinfo_error gcinfo_open_pe(gcinfo_image *image, gcinfo_target target,
                            const gcinfo_pe_tables *tables)
{
    uint32_t stride = is_arm64(target) ? PDATA_ARM64_ROW_SIZE : PDATA_X64_ROW_SIZE;
    *image = (gcinfo_image){
        .target = target,
        .code = tables->code,
        .records = tables->xdata,
        .unwind = tables->xdata,
        .base = tables->base,
        .format = &pe_format,
        .table = tables->pdata,
    };
    if (!target_is_known(target)) {
        return error_at(GCINFO_UNKNOWN_TARGET, tables->code.address);
    }
    if (tables->pdata.size == 0) {
        return error_at(GCINFO_NO_FUNCTION, tables->code.address);
    }
    if (tables->pdata.size % stride != 0 || tables->pdata.size > INT32_MAX) {
        return error_at(GCINFO_BAD_SEARCH_TABLE, tables->pdata.address);
    }
    if (tables->code.address + tables->code.size - tables->base > INT32_MAX) {
        return error_at(GCINFO_IMAGE_TOO_LARGE, tables->code.address);
    }
    uint32_t count = (uint32_t)(tables->pdata.size / stride);
    image->rows = (gcinfo_rows){tables->pdata.data, tables->base, count, stride};
    return no_error();
}
