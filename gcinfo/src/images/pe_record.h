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

#pragma GCC visibility push(hidden)

// `after` has failed if the record is not all there.
pe_row gcinfo_read_pdata_row(const gcinfo_image *image, const uint8_t *data);

// Reads what follows the flags of a main body's record. Returns false if that is damaged.
bool gcinfo_read_pe_main_record(const gcinfo_image *image, pe_row main_row,
                                gcinfo_function *function);

#pragma GCC visibility pop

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
