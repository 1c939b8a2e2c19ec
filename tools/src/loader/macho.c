// Mach-O: the header and load commands.
#include "loader/macho.h"

#include "support/input_limits.h"

#include <stddef.h>

#define COMMAND_CHAINED_FIXUPS 0x80000034

enum {
    CPU_X86 = 7,
    CPU_X64 = 0x01000007,
    CPU_ARM64 = 0x0100000c,
    FILE_OBJECT = 1,
    FILE_CORE = 4,
    FILE_DEBUG = 10,
    COMMAND_SYMBOLS = 0x2,
    SYMBOL_COUNT_FIELD = 12,
    COMMAND_UUID = 0x1b,
    COMMAND_HEADER_SIZE = 8,
    CHAINED_TARGET_BITS = 36,
};

typedef struct macho_header {
    uint32_t magic;
    uint32_t cpu;
    uint32_t cpu_subtype;
    uint32_t file_type;
    uint32_t command_count;
    uint32_t commands_size;
    uint32_t flags;
    uint32_t reserved;
} macho_header;

gcinfo_bytes next_macho_command(const binary *file, uint32_t type, gcinfo_bytes previous)
{
    gcinfo_bytes headers = bytes_placed_at(bytes_slice(file->file, 0, file->long_names), 0);
    uint64_t offset = previous.data ? previous.address + previous.size : sizeof(macho_header);
    for (;;) {
        gcinfo_bytes command =
            bytes_slice(headers, offset, bytes_u32(headers, offset + sizeof type));
        if (command.size < COMMAND_HEADER_SIZE) {
            return (gcinfo_bytes){0};
        }
        if (bytes_u32(command, 0) == type) {
            return command;
        }
        offset += command.size;
    }
}

static gcinfo_bytes first_command(const binary *file, uint32_t type)
{
    return next_macho_command(file, type, (gcinfo_bytes){0});
}

static void read_segments(binary *file)
{
    macho_segment segment;
    uint64_t sections = 0;
    for (gcinfo_bytes command = first_command(file, MACHO_COMMAND_SEGMENT);
         bytes_read(command, 0, &segment, sizeof segment);
         command = next_macho_command(file, MACHO_COMMAND_SEGMENT, command)) {
        require_bytes(file, segment.file_offset, segment.file_size, "a segment");
        sections += segment.section_count;
        if (!file->is_object && segment.file_offset == 0 && segment.file_size > 0) {
            file->base = segment.address;
        }
        // ILC 9 and 10 can understate an object's size in memory. Linkers take it; LLVM would not.
        if (file->is_object && segment.size < segment.file_size) {
            memcpy((uint8_t *)command.data + offsetof(macho_segment, size), &segment.file_size,
                   sizeof segment.size);
        }
    }
    require_at_most(sections, MOST_SECTIONS, "sections");
}

static void read_macho_header(binary *file)
{
    macho_header header;
    bytes_read(require_bytes(file, 0, sizeof header, "the Mach-O header"), 0, &header,
               sizeof header);
    if (header.magic != MACHO_MAGIC_64 || (header.cpu != CPU_X64 && header.cpu != CPU_ARM64)) {
        refuse_cpu(header.cpu == CPU_X86 ? "x86" : keep_format("Mach-O CPU 0x%x", header.cpu));
    }
    if (header.file_type == FILE_CORE) {
        refuse_core_file();
    }
    require_bytes(file, sizeof header, header.commands_size, "the list of load commands");
    file->cpu = header.cpu == CPU_X64 ? GCINFO_X64 : GCINFO_ARM64;
    file->abi = GCINFO_SYSTEM_V;
    file->is_object = header.file_type == FILE_OBJECT;
    file->is_debug_file = header.file_type == FILE_DEBUG;
    file->long_names = sizeof header + header.commands_size;
    file->name_field_size = MACHO_NAME_SIZE;
    file->has_chained_fixups = first_command(file, COMMAND_CHAINED_FIXUPS).data != NULL;
    file->build_id = bytes_from(first_command(file, COMMAND_UUID), COMMAND_HEADER_SIZE);
    require_at_most(bytes_u32(first_command(file, COMMAND_SYMBOLS), SYMBOL_COUNT_FIELD),
                    MOST_SYMBOLS, "symbols");
    read_segments(file);
}

static void map_macho(binary *file)
{
    add_sections_as_regions(file);
    if (file->is_object) {
        relocate_macho_object(file);
    }
}

// A link in a chain of fixups holds either an address or an offset from the base in its low bits.
static uint64_t fix_macho_pointer(const binary *file, uint64_t address, uint64_t stored)
{
    (void)address;
    if (!file->has_chained_fixups || stored == 0) {
        return stored;
    }
    uint64_t target = stored & (((uint64_t)1 << CHAINED_TARGET_BITS) - 1);
    return target < file->base ? file->base + target : target;
}

static gcinfo_error open_macho_image(binary *file, gcinfo_target target, bool distrust_search_table,
                                     gcinfo_image *image)
{
    (void)distrust_search_table;
    gcinfo_macho_tables tables = {
        .base = file->base,
        .code = section_bytes(file, macho_container.code_section),
        .records = section_bytes(file, ".dotnet_eh_table"),
        .eh_frame = section_bytes(file, "__eh_frame"),
        .unwind_info = section_bytes(file, "__unwind_info"),
        .compact_unwind = section_bytes(file, "__compact_unwind"),
    };
    if (tables.unwind_info.size + tables.compact_unwind.size + tables.eh_frame.size == 0) {
        report_fatal("no __unwind_info: the link has dropped the unwind table");
    }
    if (tables.records.size == 0) {
        report_fatal("no .dotnet_eh_table: the link has dropped the GCInfo");
    }
    return gcinfo_open_macho(image, target, &tables);
}

const container macho_container = {
    .name = "Mach-O",
    .code_section = "__managedcode",
    .read_header = read_macho_header,
    .map = map_macho,
    .fix_pointer = fix_macho_pointer,
    .open_image = open_macho_image,
};
