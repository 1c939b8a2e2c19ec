// What the libFuzzer targets share.
#ifndef RIGEL_FUZZ_H
#define RIGEL_FUZZ_H

#include <rigel/gcinfo_base.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))

// Not through `stderr`, which the targets for gcinfo-dump replace.
#define FAIL(...) (dprintf(STDERR_FILENO, __VA_ARGS__), abort())
#define REQUIRE(condition) \
    ((condition) ? (void)0 : FAIL("%s:%d: not so: %s\n", __FILE__, __LINE__, #condition))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// The part of an input that has not been taken yet.
typedef struct fuzz_input {
    const uint8_t *data;
    size_t size;
} fuzz_input;

// Takes `size` bytes, or all that are left.
static inline gcinfo_bytes next_bytes(fuzz_input *input, size_t size)
{
    gcinfo_bytes taken = {input->data, size < input->size ? size : input->size, 0};
    input->data += taken.size;
    input->size -= taken.size;
    return taken;
}

// A little-endian number of `size` bytes. Those past the end are zero.
static inline uint64_t next_number(fuzz_input *input, size_t size)
{
    gcinfo_bytes taken = next_bytes(input, size);
    uint64_t value = 0;
    memcpy(&value, taken.data, taken.size);
    return value;
}

static inline uint8_t next_byte(fuzz_input *input)
{
    return (uint8_t)next_number(input, 1);
}

// A copy in memory of just that size, so that the sanitizer sees any read outside it.
static inline gcinfo_bytes exact_copy(gcinfo_bytes bytes)
{
    // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): an empty copy has no byte to read
    bytes.data = memcpy(malloc(bytes.size), bytes.data, bytes.size);
    return bytes;
}

// A target is one byte: a bit for the CPU, one for the convention and two for the version.
static inline gcinfo_target next_target(fuzz_input *input)
{
    uint8_t bits = next_byte(input);
    return (gcinfo_target){GCINFO_X64 + (bits & 1), GCINFO_SYSTEM_V + (bits >> 1 & 1),
                           GCINFO_NET8 + (bits >> 2 & 3)};
}

static inline uint8_t target_byte(gcinfo_target target)
{
    return (target.cpu - GCINFO_X64) | (target.abi - GCINFO_SYSTEM_V) << 1 |
           (target.version - GCINFO_NET8) << 2;
}

#endif
