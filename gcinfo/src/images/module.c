// The ReadyToRun header: the only signal of the GCInfo version that survives stripping.
#include "../../../base/byte_reader.h"
#include "../../../base/errors.h"

#include <rigel/gcinfo_image.h>

enum {
    MODULE_SIGNATURE = 'R' | 'T' << 8 | 'R' << 16,
    MODULE_ALIGNMENT = 8,
    MODULE_SECTION_TYPE = 1,
    SECTION_SIZE_WITH_END = 24,
    SECTION_SIZE_WITH_LENGTH = 16,
    // NativeAOT numbers its sections from 200 to 399.
    FIRST_SECTION_ID = 200,
    LAST_SECTION_ID = 399,
};

// Zero for a release older than .NET 8 or newer than .NET 11.
static uint8_t gcinfo_version_of(uint32_t major, uint32_t minor)
{
    static const struct {
        uint8_t major, minor, version;
    } newest_first[] = {
        {27, 0, 0},          {21, 0, GCINFO_NET11}, {11, 0, GCINFO_NET10},
        {9, 3, GCINFO_NET9}, {9, 0, GCINFO_NET8},
    };
    for (size_t row = 0; row < sizeof newest_first / sizeof newest_first[0]; row++) {
        uint32_t since = newest_first[row].major;
        if (major > since || (major == since && minor >= newest_first[row].minor)) {
            return newest_first[row].version;
        }
    }
    return 0;
}

gcinfo_error gcinfo_read_module(gcinfo_bytes bytes, gcinfo_module *module)
{
    byte_reader reader = {bytes, false};
    *module = (gcinfo_module){.address = bytes.address};
    uint32_t signature = take_u32(&reader);
    module->major = take_u16(&reader);
    module->minor = take_u16(&reader);
    take_u32(&reader); // flags
    module->section_count = take_u16(&reader);
    module->section_size = take_u8(&reader);
    uint8_t section_type = take_u8(&reader);
    uint32_t first_section = take_u32(&reader);

    // The signature alone also occurs by chance.
    bool is_header = !reader.failed && signature == MODULE_SIGNATURE &&
                     section_type == MODULE_SECTION_TYPE && module->section_count > 0 &&
                     (module->section_size == SECTION_SIZE_WITH_END ||
                      module->section_size == SECTION_SIZE_WITH_LENGTH) &&
                     first_section >= FIRST_SECTION_ID && first_section <= LAST_SECTION_ID;
    if (!is_header) {
        return error_at(GCINFO_NO_MODULE_HEADER, bytes.address);
    }
    module->gcinfo_version = gcinfo_version_of(module->major, module->minor);
    return module->gcinfo_version ? no_error() : error_at(GCINFO_UNKNOWN_VERSION, bytes.address);
}

gcinfo_error gcinfo_find_module(gcinfo_bytes bytes, gcinfo_module *module)
{
    uint64_t offset = -bytes.address % MODULE_ALIGNMENT;
    for (; offset + GCINFO_MODULE_HEADER_SIZE <= bytes.size; offset += MODULE_ALIGNMENT) {
        if (load_u32(bytes.data + offset) != MODULE_SIGNATURE) {
            continue;
        }
        gcinfo_error error =
            gcinfo_read_module(bytes_from(&bytes, bytes.address + offset).rest, module);
        if (error.status != GCINFO_NO_MODULE_HEADER) {
            return error;
        }
    }
    return error_at(GCINFO_NO_MODULE_HEADER, bytes.address);
}
