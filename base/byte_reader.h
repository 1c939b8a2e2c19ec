// A bounded reader of byte-aligned tables. After an overrun every read gives zero, so a parser
// checks `failed` once at its end.
#ifndef RIGEL_BASE_BYTE_READER_H
#define RIGEL_BASE_BYTE_READER_H

#include "bits.h"
#include "compiler.h"

#include <rigel/gcinfo_base.h>

typedef struct byte_reader {
    gcinfo_bytes rest;
    bool failed;
} byte_reader;

// Bytes of this process.
static inline gcinfo_bytes own_bytes(uint64_t address, uint64_t size)
{
    return (gcinfo_bytes){(const uint8_t *)(uintptr_t)address, size, address};
}

static inline bool bytes_contain(const gcinfo_bytes *bytes, uint64_t address)
{
    return address - bytes->address < bytes->size;
}

// The reader has failed already if `address` lies outside the bytes.
static inline byte_reader bytes_from(const gcinfo_bytes *bytes, uint64_t address)
{
    uint64_t offset = address - bytes->address;
    if (offset >= bytes->size) {
        return (byte_reader){{bytes->data, 0, address}, true};
    }
    return (byte_reader){{bytes->data + offset, bytes->size - offset, address}, false};
}

// Returns the next `count` bytes, or none.
HOT_INLINE gcinfo_bytes take_bytes(byte_reader *reader, uint64_t count)
{
    gcinfo_bytes taken = reader->rest;
    if (UNLIKELY(count > taken.size)) {
        reader->failed = true;
        reader->rest.size = taken.size = 0;
        return taken;
    }
    // Empty bytes may have no data, and C does not allow even zero to be added to a null pointer.
    const uint8_t *next = (const uint8_t *)((uintptr_t)taken.data + count);
    reader->rest = (gcinfo_bytes){next, taken.size - count, taken.address + count};
    taken.size = count;
    return taken;
}

HOT_INLINE uint64_t take_unsigned(byte_reader *reader, uint32_t size)
{
    RIGEL_ASSERT(size <= sizeof(uint64_t));
    uint64_t value = 0;
    gcinfo_bytes field = take_bytes(reader, size);
    if (LIKELY(field.size == size)) {
        __builtin_memcpy(&value, field.data, size);
    }
    return value;
}

HOT_INLINE uint8_t take_u8(byte_reader *reader)
{
    return (uint8_t)take_unsigned(reader, sizeof(uint8_t));
}

HOT_INLINE uint16_t take_u16(byte_reader *reader)
{
    return (uint16_t)take_unsigned(reader, sizeof(uint16_t));
}

HOT_INLINE uint32_t take_u32(byte_reader *reader)
{
    return (uint32_t)take_unsigned(reader, sizeof(uint32_t));
}

HOT_INLINE uint64_t take_u64(byte_reader *reader)
{
    return take_unsigned(reader, sizeof(uint64_t));
}

// A 32-bit distance from the field itself, as an address.
HOT_INLINE uint64_t take_self_relative(byte_reader *reader)
{
    uint64_t field = reader->rest.address;
    return field + (uint64_t)(int32_t)take_u32(reader);
}

HOT_INLINE uint64_t take_leb128(byte_reader *reader, bool is_signed)
{
    enum {
        GROUP_BITS = 7,
        MORE = 0x80,
        SIGN = 0x40
    };
    uint64_t value = 0;
    for (uint32_t shift = 0; shift < 64; shift += GROUP_BITS) {
        uint8_t byte = take_u8(reader);
        value |= (uint64_t)(byte & ~MORE) << shift;
        if (LIKELY(!(byte & MORE))) {
            bool is_negative = is_signed && (byte & SIGN);
            return is_negative ? value | (UINT64_MAX << GROUP_BITS) << shift : value;
        }
    }
    reader->failed = true;
    return 0;
}

HOT_INLINE uint64_t take_uleb128(byte_reader *reader)
{
    return take_leb128(reader, false);
}

HOT_INLINE int64_t take_sleb128(byte_reader *reader)
{
    return (int64_t)take_leb128(reader, true);
}

#endif
