// A bounded reader of NativeFormat, the variable-length integers of the runtime's own tables.
#ifndef TOOL_VARINT_H
#define TOOL_VARINT_H

#include "support/bytes.h"

// After an overrun every read gives zero, so a parser checks `failed` once at its end.
typedef struct cursor {
    gcinfo_bytes bytes;
    uint64_t offset;
    bool failed;
} cursor;

static inline uint64_t take_number(cursor *reader, size_t size)
{
    uint64_t value = 0;
    reader->failed |= !bytes_read(reader->bytes, reader->offset, &value, size);
    reader->offset += size;
    return reader->failed ? 0 : value;
}

static inline uint8_t take_u8(cursor *reader)
{
    return (uint8_t)take_number(reader, sizeof(uint8_t));
}

static inline uint32_t take_u32(cursor *reader)
{
    return (uint32_t)take_number(reader, sizeof(uint32_t));
}

static inline uint64_t take_relative_pointer(cursor *reader)
{
    uint64_t field = reader->bytes.address + reader->offset;
    return field + (uint64_t)(int32_t)take_u32(reader);
}

// The ones at the bottom of the first byte count the bytes that follow it.
static inline uint32_t take_varint_bits(cursor *reader, unsigned *bits)
{
    enum {
        BITS_PER_BYTE = 7,
        FULL_WORD = 4,
    };
    uint32_t value = take_u8(reader);
    unsigned more = (unsigned)__builtin_ctz(~value);
    if (more >= FULL_WORD) {
        reader->failed |= more > FULL_WORD;
        *bits = 32;
        return take_u32(reader);
    }
    for (unsigned i = 1; i <= more; i++) {
        value |= (uint32_t)take_u8(reader) << 8 * i;
    }
    *bits = BITS_PER_BYTE * (more + 1);
    return value >> (more + 1);
}

static inline uint32_t take_varint(cursor *reader)
{
    unsigned bits;
    return take_varint_bits(reader, &bits);
}

static inline int64_t take_signed_varint(cursor *reader)
{
    unsigned bits;
    uint32_t value = take_varint_bits(reader, &bits);
    return sign_extend(value, bits);
}

#endif
