// Finds the tables of an ELF image that a loader has mapped, from its program headers.
#include "../../../base/errors.h"
#include "../../../base/tables/eh_pointer.h"

#include <rigel/gcinfo_image.h>

typedef struct loaded_header {
    uint8_t identity[16];
    uint16_t type;
    uint16_t machine;
    uint32_t version;
    uint64_t entry;
    uint64_t segments_offset;
    uint64_t sections_offset;
    uint32_t flags;
    uint16_t header_size;
    uint16_t segment_size;
    uint16_t segment_count;
} loaded_header;

typedef struct loaded_segment {
    uint32_t type;
    uint32_t flags;
    uint64_t offset;
    uint64_t address;
    uint64_t physical_address;
    uint64_t file_size;
    uint64_t memory_size;
    uint64_t alignment;
} loaded_segment;

enum {
    LOADED_MACHINE_X64 = 62,
    LOADED_MACHINE_ARM64 = 183,
    LOADED_SEGMENT_MAPPED = 1,
    LOADED_SEGMENT_EH_FRAME_HDR = 0x6474e550,
};

// The segment of that type which contains `address`, or with an address of zero the first.
static gcinfo_bytes find_loaded_segment(const loaded_header *header, uint32_t type,
                                        uint64_t address)
{
    const loaded_segment *segments =
        (const loaded_segment *)((const uint8_t *)header + header->segments_offset);
    uint64_t bias = 0;
    for (uint32_t index = 0; index < header->segment_count; index++) {
        // A segment of zeros alone may have any offset, and GNU ld gives it zero.
        if (segments[index].type == LOADED_SEGMENT_MAPPED && segments[index].offset == 0 &&
            segments[index].file_size > 0) {
            bias = (uintptr_t)header - segments[index].address;
        }
    }
    for (uint32_t index = 0; index < header->segment_count; index++) {
        gcinfo_bytes bytes = own_bytes(bias + segments[index].address, segments[index].memory_size);
        if (segments[index].type == type && (address == 0 || bytes_contain(&bytes, address))) {
            return bytes;
        }
    }
    return own_bytes(0, 0);
}

gcinfo_error gcinfo_open_loaded_elf(gcinfo_image *image, const gcinfo_loaded_elf *loaded,
                                    gcinfo_bytes *text)
{
    const loaded_header *header = loaded->elf_header;
    uint64_t code = (uintptr_t)loaded->code_start;
    gcinfo_elf_tables tables = {
        .code = own_bytes(code, (uintptr_t)loaded->code_end - code),
        .eh_frame_hdr = find_loaded_segment(header, LOADED_SEGMENT_EH_FRAME_HDR, 0),
    };
    gcinfo_module module;
    gcinfo_error error = gcinfo_read_loaded_module(loaded->module_header, &module);
    if (error.status) {
        return error;
    }
    // The header's version and three encodings come before its pointer to .eh_frame.
    byte_reader reader = {tables.eh_frame_hdr, false};
    uint8_t encoding = (uint8_t)(take_u32(&reader) >> 8);
    uint64_t eh_frame = take_encoded_pointer(&reader, encoding);
    if (reader.failed || eh_frame == 0) {
        return error_at(GCINFO_NO_EH_FRAME_HDR, (uintptr_t)header);
    }
    // Linkers put ILC's records with the other read-only data.
    tables.records = find_loaded_segment(header, LOADED_SEGMENT_MAPPED, eh_frame);
    tables.eh_frame = bytes_from(&tables.records, eh_frame).rest;
    *text = find_loaded_segment(header, LOADED_SEGMENT_MAPPED, code);

    uint8_t cpu = header->machine == LOADED_MACHINE_X64     ? GCINFO_X64
                  : header->machine == LOADED_MACHINE_ARM64 ? GCINFO_ARM64
                                                            : 0;
    return gcinfo_open_elf(image, (gcinfo_target){cpu, GCINFO_SYSTEM_V, module.gcinfo_version},
                           &tables);
}
