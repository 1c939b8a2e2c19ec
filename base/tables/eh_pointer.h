// Encoded pointers, as .eh_frame and .eh_frame_hdr store them.
#ifndef RIGEL_BASE_TABLES_EH_POINTER_H
#define RIGEL_BASE_TABLES_EH_POINTER_H

#include "../byte_reader.h"

enum {
    DW_EH_PE_ABSPTR = 0x00,
    DW_EH_PE_ULEB128 = 0x01,
    DW_EH_PE_UDATA2 = 0x02,
    DW_EH_PE_UDATA4 = 0x03,
    DW_EH_PE_UDATA8 = 0x04,
    DW_EH_PE_SLEB128 = 0x09,
    DW_EH_PE_SDATA2 = 0x0a,
    DW_EH_PE_SDATA4 = 0x0b,
    DW_EH_PE_SDATA8 = 0x0c,
    DW_EH_PE_FORMAT_MASK = 0x0f,
    DW_EH_PE_PCREL = 0x10,
    DW_EH_PE_DATAREL = 0x30,
    DW_EH_PE_OMIT = 0xff,
};

static __attribute__((unused)) uint64_t take_unusual_value(byte_reader *reader, uint8_t format)
{
    switch (format) {
    case DW_EH_PE_ULEB128:
    case DW_EH_PE_SLEB128:
        return take_leb128(reader, format == DW_EH_PE_SLEB128);
    case DW_EH_PE_UDATA2:
        return take_u16(reader);
    case DW_EH_PE_SDATA2:
        return (uint64_t)(int16_t)take_u16(reader);
    case DW_EH_PE_UDATA4:
        return take_u32(reader);
    case DW_EH_PE_ABSPTR:
    case DW_EH_PE_UDATA8:
    case DW_EH_PE_SDATA8:
        return take_u64(reader);
    default:
        reader->failed = true;
        return 0;
    }
}

// The stored number, whatever it is relative to.
HOT_INLINE uint64_t take_encoded_value(byte_reader *reader, uint8_t encoding)
{
    if (LIKELY((encoding & DW_EH_PE_FORMAT_MASK) == DW_EH_PE_SDATA4)) {
        return (uint64_t)(int32_t)take_u32(reader);
    }
    // A copy, so that the caller's reader can stay in registers.
    byte_reader copy = *reader;
    uint64_t value = take_unusual_value(&copy, encoding & DW_EH_PE_FORMAT_MASK);
    *reader = copy;
    return value;
}

static inline bool is_plain_pointer_encoding(uint8_t encoding)
{
    return (encoding & ~(DW_EH_PE_FORMAT_MASK | DW_EH_PE_PCREL)) == 0;
}

// For an absolute or pc-relative encoding. A stored zero is null in either.
HOT_INLINE uint64_t take_encoded_pointer(byte_reader *reader, uint8_t encoding)
{
    uint64_t field = reader->rest.address;
    uint64_t value = take_encoded_value(reader, encoding);
    return value && (encoding & DW_EH_PE_PCREL) ? field + value : value;
}

#endif
