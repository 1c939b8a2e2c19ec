// A Windows unwind record does not store its length, so it is parsed to find what follows it.
#include "pe_record.h"

#include "../../../base/tables/xdata.h"

static void read_x64_unwind_info(const uint8_t *data, pe_row *row)
{
    enum {
        VERSION_1_WITHOUT_FLAGS = 1,
        CODE_SIZE = 2,
    };
    uint32_t start = load_u32(data);
    uint32_t end = load_u32(data + sizeof start);
    row->size = end > start ? end - start : 0;
    row->is_plain = take_u8(&row->after) == VERSION_1_WITHOUT_FLAGS;
    take_u8(&row->after); // the prolog's size
    uint64_t code_count = take_u8(&row->after);
    take_u8(&row->after); // the frame register
    take_bytes(&row->after, code_count * CODE_SIZE);
}

static void read_arm64_xdata(pe_row *row)
{
    xdata_record xdata = take_xdata(&row->after);
    row->size = xdata.code_size;
    row->is_plain = xdata.version == 0 && !xdata.has_handler;
}

pe_row gcinfo_read_pdata_row(const gcinfo_image *image, const uint8_t *data)
{
    pe_row row = {.start = image->base + load_u32(data),
                  .unwind_record = pe_unwind_address(image, data)};
    uint32_t last_word = (uint32_t)(row.unwind_record - image->base);
    if (is_arm64(image->target) && field_of(last_word, PACKED_KIND) != 0) {
        row.packed = last_word;
        row.size = (uint64_t)field_of(last_word, PACKED_LENGTH) * XDATA_WORD;
        row.unwind_record = image->table.address + (uint64_t)(data - image->table.data);
        return row;
    }
    row.after = bytes_from(&image->unwind, row.unwind_record);
    if (is_arm64(image->target)) {
        read_arm64_xdata(&row);
    } else {
        read_x64_unwind_info(data, &row);
    }
    return row;
}

bool gcinfo_read_pe_main_record(const gcinfo_image *image, pe_row main_row,
                                gcinfo_function *function)
{
    byte_reader reader = main_row.after;
    function->method_start = main_row.start;
    function->main_record = reader.rest.address;
    uint8_t flags = take_u8(&reader);
    take_bytes(&reader, flags & GCINFO_METHOD_HAS_ASSOCIATED_DATA ? sizeof(uint32_t) : 0);
    function->eh_info = flags & GCINFO_METHOD_HAS_EH_INFO ? image->base + take_u32(&reader) : 0;
    function->blob = (gcinfo_blob){reader.rest, image->target};
    return main_row.is_plain && !reader.failed && (flags & ~RECORD_FLAGS_MASK) == 0;
}
