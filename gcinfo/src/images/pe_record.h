// A row of .pdata, and the unwind record that it names. ILC's method record follows that record.
#ifndef GCINFO_IMAGES_PE_RECORD_H
#define GCINFO_IMAGES_PE_RECORD_H

#include "method_record.h"

enum {
    PDATA_X64_ROW_SIZE = 12,  // start, end, unwind record
    PDATA_ARM64_ROW_SIZE = 8, // start, then an unwind record or packed unwind data
};

typedef struct pe_row {
    uint64_t start;
    uint64_t size;
    uint64_t unwind_record;
    uint32_t packed;   // or zero
    bool is_plain;     // it has no handler and is not chained, as is true of all of ILC's
    byte_reader after; // the bytes that follow the record
} pe_row;

static inline uint64_t pe_unwind_address(const gcinfo_image *image, const uint8_t *row)
{
    return image->base + load_u32(row + image->rows.stride - sizeof(uint32_t));
}

static inline void read_x64_unwind_info(const uint8_t *data, pe_row *row)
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

static inline void read_arm64_xdata(pe_row *row)
{
    enum {
        WORD_SIZE = 4,
        LENGTH_MASK = 0x3ffff,
        VERSION_AND_HANDLER = 0x1c0000,
        HAS_SINGLE_EPILOG = 0x200000,
        EPILOGS_SHIFT = 22,
        EPILOGS_MASK = 0x1f,
        CODE_WORDS_SHIFT = 27,
    };
    uint32_t header = take_u32(&row->after);
    uint64_t epilogs = header >> EPILOGS_SHIFT & EPILOGS_MASK;
    uint64_t code_words = header >> CODE_WORDS_SHIFT;
    if (epilogs == 0 && code_words == 0) {
        epilogs = take_u16(&row->after);
        code_words = take_u8(&row->after);
        take_u8(&row->after);
    }
    take_bytes(&row->after, ((header & HAS_SINGLE_EPILOG ? 0 : epilogs) + code_words) * WORD_SIZE);
    row->size = (uint64_t)(header & LENGTH_MASK) * WORD_SIZE;
    row->is_plain = !(header & VERSION_AND_HANDLER);
}

// `after` has failed if the record is not all there.
static inline pe_row read_pdata_row(const gcinfo_image *image, const uint8_t *data)
{
    enum {
        PACKED_KIND_MASK = 3,
        PACKED_LENGTH_MASK = 0x1ffc, // in instructions, so in place it counts bytes
    };
    pe_row row = {.start = image->base + load_u32(data),
                  .unwind_record = pe_unwind_address(image, data)};
    uint32_t last_word = (uint32_t)(row.unwind_record - image->base);
    if (is_arm64(image->target) && (last_word & PACKED_KIND_MASK)) {
        row.packed = last_word;
        row.size = last_word & PACKED_LENGTH_MASK;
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

// Reads what follows the flags of a main body's record. Returns false if that is damaged.
static inline bool read_pe_main_record(const gcinfo_image *image, pe_row main_row,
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

// The flags byte of a method record, or one that no record has.
static inline uint8_t pe_record_flags(pe_row row)
{
    uint8_t flags = take_u8(&row.after);
    return row.is_plain && !row.after.failed ? flags : UINT8_MAX;
}

static inline bool is_funclet_record(uint8_t flags)
{
    uint32_t body = flags & ~RECORD_FLAGS_MASK;
    return body == GCINFO_BODY_HANDLER || body == GCINFO_BODY_FILTER;
}

#endif
