// The ReadyToRun header: the only signal of the GCInfo version that survives stripping.
//
// A row for each section follows it. Up to .NET 10 a row is the section's number, flags, start and
// end; from .NET 11 it is the number, the length and the start.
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
    // What gcinfo_read_module reads: the header, and the number of its first section.
    MODULE_START_SIZE = GCINFO_MODULE_HEADER_SIZE + sizeof(uint32_t),
};

// Zero for a release older than .NET 8 or newer than .NET 11.
static uint8_t gcinfo_version_of(uint32_t major, uint32_t minor)
{
    static const struct {
        uint8_t major, minor, version;
    } newest_first[] = {
        {.major = 27, .version = 0},
        {.major = 21, .version = GCINFO_NET11},
        {.major = 11, .version = GCINFO_NET10},
        {.major = 9, .minor = 3, .version = GCINFO_NET9},
        {.major = 9, .version = GCINFO_NET8},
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

gcinfo_error gcinfo_read_loaded_module(const void *header, gcinfo_module *module)
{
    return gcinfo_read_module(own_bytes((uintptr_t)header, header ? MODULE_START_SIZE : 0), module);
}

static uint64_t take_pointer(byte_reader *row, gcinfo_pointer_reader read_pointer, void *context)
{
    uint64_t address = row->rest.address;
    uint64_t stored = take_u64(row);
    return read_pointer ? read_pointer(context, address) : stored;
}

gcinfo_error gcinfo_find_section(gcinfo_bytes bytes, uint32_t id,
                                 gcinfo_pointer_reader read_pointer, void *context,
                                 gcinfo_section *section)
{
    *section = (gcinfo_section){0};
    gcinfo_module module;
    gcinfo_error error = gcinfo_read_module(bytes, &module);
    if (error.status) {
        return error;
    }
    byte_reader rows = bytes_from(&bytes, bytes.address + GCINFO_MODULE_HEADER_SIZE);
    for (uint32_t left = module.section_count; left > 0; left--) {
        byte_reader row = {take_bytes(&rows, module.section_size), false};
        if (rows.failed) {
            return error_at(GCINFO_NO_MODULE_HEADER, row.rest.address);
        }
        if (take_u32(&row) == id) {
            uint32_t length = take_u32(&row);
            section->address = take_pointer(&row, read_pointer, context);
            section->size = module.section_size == SECTION_SIZE_WITH_LENGTH
                                ? length
                                : take_pointer(&row, read_pointer, context) - section->address;
            break;
        }
    }
    return no_error();
}

gcinfo_error gcinfo_find_loaded_section(const void *header, uint32_t id, gcinfo_section *section)
{
    *section = (gcinfo_section){0};
    gcinfo_module module;
    gcinfo_error error = gcinfo_read_loaded_module(header, &module);
    if (error.status) {
        return error;
    }
    uint64_t size =
        GCINFO_MODULE_HEADER_SIZE + (uint64_t)module.section_count * module.section_size;
    return gcinfo_find_section(own_bytes(module.address, size), id, NULL, NULL, section);
}
