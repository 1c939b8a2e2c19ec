// Bounded, little-endian reads of a file's bytes. What lies outside reads as empty or as zero.
#ifndef TOOL_BYTES_H
#define TOOL_BYTES_H

#include <rigel/gcinfo_base.h>

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "file headers are read as structs");

static inline bool bytes_hold(gcinfo_bytes bytes, uint64_t offset, uint64_t size)
{
    return bytes.data && offset <= bytes.size && size <= bytes.size - offset;
}

static inline bool bytes_contain(gcinfo_bytes bytes, uint64_t address)
{
    return address - bytes.address < bytes.size;
}

// The result's `data` is null unless all of it is there.
static inline gcinfo_bytes bytes_slice(gcinfo_bytes bytes, uint64_t offset, uint64_t size)
{
    if (!bytes_hold(bytes, offset, size)) {
        return (gcinfo_bytes){0};
    }
    return (gcinfo_bytes){bytes.data + offset, size, bytes.address + offset};
}

static inline gcinfo_bytes bytes_from(gcinfo_bytes bytes, uint64_t offset)
{
    return bytes_slice(bytes, offset, bytes.size - offset);
}

static inline gcinfo_bytes bytes_placed_at(gcinfo_bytes bytes, uint64_t address)
{
    return (gcinfo_bytes){bytes.data, bytes.size, address};
}

static inline bool bytes_read(gcinfo_bytes bytes, uint64_t offset, void *value, size_t size)
{
    const uint8_t *field = bytes_slice(bytes, offset, size).data;
    if (!field) {
        memset(value, 0, size);
        return false;
    }
    memcpy(value, field, size);
    return true;
}

static inline uint64_t bytes_number(gcinfo_bytes bytes, uint64_t offset, size_t size)
{
    uint64_t value = 0;
    bytes_read(bytes, offset, &value, size);
    return value;
}

static inline uint8_t bytes_u8(gcinfo_bytes bytes, uint64_t offset)
{
    return (uint8_t)bytes_number(bytes, offset, sizeof(uint8_t));
}

static inline uint16_t bytes_u16(gcinfo_bytes bytes, uint64_t offset)
{
    return (uint16_t)bytes_number(bytes, offset, sizeof(uint16_t));
}

static inline uint32_t bytes_u32(gcinfo_bytes bytes, uint64_t offset)
{
    return (uint32_t)bytes_number(bytes, offset, sizeof(uint32_t));
}

static inline uint64_t bytes_u64(gcinfo_bytes bytes, uint64_t offset)
{
    return bytes_number(bytes, offset, sizeof(uint64_t));
}

// The address that a 32-bit pointer, relative to itself, names.
static inline uint64_t bytes_relative_pointer(gcinfo_bytes bytes, uint64_t offset)
{
    return bytes.address + offset + (uint64_t)(int64_t)(int32_t)bytes_u32(bytes, offset);
}

// Null unless the string ends inside the bytes.
static inline const char *bytes_string(gcinfo_bytes bytes, uint64_t offset)
{
    gcinfo_bytes rest = bytes_from(bytes, offset);
    return rest.data && memchr(rest.data, 0, rest.size) ? (const char *)rest.data : NULL;
}

static inline bool bytes_equal(gcinfo_bytes left, gcinfo_bytes right)
{
    return left.size == right.size && (!left.size || memcmp(left.data, right.data, left.size) == 0);
}

// For sorting regions by address.
static inline int compare_regions(const void *left, const void *right)
{
    uint64_t first = ((const gcinfo_bytes *)left)->address;
    uint64_t second = ((const gcinfo_bytes *)right)->address;
    return (first > second) - (first < second);
}

// The one of these sorted regions that holds an address, or null.
static inline const gcinfo_bytes *find_region(const gcinfo_bytes *regions, size_t count,
                                              uint64_t address)
{
    for (size_t left = count; left > 1; left -= left / 2) {
        regions += regions[left / 2].address <= address ? left / 2 : 0;
    }
    return count > 0 && bytes_contain(*regions, address) ? regions : NULL;
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

#endif
