// The two forms of a Windows arm64 unwind record ("ARM64 exception handling" in Microsoft's
// documentation): a word that is packed into the row of .pdata, or a record in .xdata.
#ifndef RIGEL_BASE_TABLES_XDATA_H
#define RIGEL_BASE_TABLES_XDATA_H

#include "../byte_reader.h"

enum {
    XDATA_WORD = 4,      // also the size of an instruction, in which lengths are counted
    PACKED_FRAGMENT = 2, // the kind of a part of a function that has no prolog
};

static const bit_field PACKED_KIND = {0, 2}; // zero if the word is the offset of a record
static const bit_field PACKED_LENGTH = {2, 11};

typedef struct xdata_record {
    uint64_t code_size;
    gcinfo_bytes codes;
    uint32_t version;
    bool has_handler;
} xdata_record;

// Moves the reader past the record's unwind codes.
static inline xdata_record take_xdata(byte_reader *reader)
{
    const bit_field length = {0, 18}, version = {18, 2}, has_handler = {20, 1};
    const bit_field has_single_epilog = {21, 1}, epilog_count = {22, 5}, code_word_count = {27, 5};
    uint32_t header = take_u32(reader);
    uint64_t epilogs = field_of(header, epilog_count);
    uint64_t code_words = field_of(header, code_word_count);
    if (epilogs == 0 && code_words == 0) { // they did not fit, and have a word of their own
        epilogs = take_u16(reader);
        code_words = take_u8(reader);
        take_u8(reader);
    }
    take_bytes(reader, field_of(header, has_single_epilog) ? 0 : epilogs * XDATA_WORD);
    return (xdata_record){
        .code_size = (uint64_t)field_of(header, length) * XDATA_WORD,
        .codes = take_bytes(reader, code_words * XDATA_WORD),
        .version = field_of(header, version),
        .has_handler = field_of(header, has_handler),
    };
}

#endif
