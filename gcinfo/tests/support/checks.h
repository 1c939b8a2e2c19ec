// What the Check programs of this folder share.
#ifndef RIGEL_CHECKS_H
#define RIGEL_CHECKS_H

#include "fixture.h"
#include "testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define assert_status(call, expected) \
    ck_assert_str_eq(gcinfo_status_message((call).status), gcinfo_status_message(expected))
#define assert_ok(call) assert_status(call, GCINFO_OK)

// Check reports every assertion that passes to its parent process, which is slow in a long loop.
#define quietly_assert(condition) ((condition) ? (void)0 : ck_abort_msg("%s is false", #condition))

enum {
    SHARED_LIBRARIES = 8,
    CAPTURED_IMAGES = 10, // in ELF. Eight in each of the other formats follow
    FIRST_PE = 10,
    FIRST_MACHO = 18,
    ALL_IMAGES = 26,
    NET10_X64 = 4,
    NET10_ARM64 = 5,
    KERNEL_X64 = 8,
};

// The path of a captured image or, given a suffix, of a file that goes with it.
static inline const char *captured_path(int number, const char *suffix)
{
    static char path[FILENAME_MAX];
    static const struct {
        int first, first_release;
        const char *system, *suffix;
    } groups[] = {{FIRST_MACHO, 8, "osx", ".dylib"},
                  {FIRST_PE, 8, "windows", ".dll"},
                  {KERNEL_X64, 10, "kernel", ".elf"},
                  {0, 8, "linux", ".so"}};
    size_t group = 0;
    while (number < groups[group].first) {
        group++;
    }
    snprintf(path, sizeof path, FIXTURE_PATH("net%d-%s-%s%s"),
             groups[group].first_release + (number - groups[group].first) / 2, groups[group].system,
             number % 2 ? "arm64" : "x64", suffix ? suffix : groups[group].suffix);
    return path;
}

static inline gcinfo_function method_named(const fixture *file, const char *symbol)
{
    gcinfo_function method;
    assert_ok(gcinfo_find_method(&file->image, fixture_symbol(file, symbol), &method));
    return method;
}

// A copy of just this size, so that the sanitizer sees a read one byte outside it.
static inline gcinfo_bytes copy_exactly(gcinfo_bytes bytes, uint64_t size)
{
    uint8_t *copy = size ? memcpy(malloc(size), bytes.data, size) : NULL;
    return (gcinfo_bytes){copy, size, bytes.address};
}

static inline void free_copy(gcinfo_bytes bytes)
{
    free((void *)bytes.data);
}

#endif
