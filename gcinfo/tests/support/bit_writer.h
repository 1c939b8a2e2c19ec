// Writes GCInfo's bit stream, one bit at a time.
#ifndef RIGEL_BIT_WRITER_H
#define RIGEL_BIT_WRITER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct bit_writer {
    uint8_t *bytes;
    uint64_t position;
} bit_writer;

static inline void put_bits(bit_writer *out, uint64_t value, uint32_t count)
{
    for (; count > 0; count--, value >>= 1, out->position++) {
        uint8_t *byte = &out->bytes[out->position / 8];
        *byte = (out->position % 8 ? *byte : 0) | (value & 1) << out->position % 8;
    }
}

static inline void put_unsigned(bit_writer *out, uint64_t value, uint32_t base)
{
    do {
        put_bits(out, value, base);
        value >>= base;
        put_bits(out, value != 0, 1);
    } while (value != 0);
}

static inline void put_signed(bit_writer *out, int64_t value, uint32_t base)
{
    bool is_last;
    do {
        put_bits(out, value, base);
        int64_t sign_and_rest = value >> (base - 1);
        is_last = sign_and_rest == 0 || sign_and_rest == -1;
        value >>= base;
        put_bits(out, !is_last, 1);
    } while (!is_last);
}

#endif
