// The COFF headers that PE images and objects share, big objects included.
#include "loader/coff.h"

#include "support/input_limits.h"

#define BIG_OBJECT_SIGNATURE 0xffff0000

enum {
    BIG_SYMBOL_SIZE = 20,
};

typedef struct big_coff_header {
    uint32_t signature;
    uint16_t version;
    uint16_t machine;
    uint32_t unused[9];
    uint32_t section_count;
    uint32_t symbols;
    uint32_t symbol_count;
} big_coff_header;

bool is_coff_object(gcinfo_bytes contents)
{
    uint16_t machine = bytes_u16(contents, 0);
    return bytes_u32(contents, 0) == BIG_OBJECT_SIGNATURE || machine == COFF_MACHINE_X64 ||
           machine == COFF_MACHINE_ARM64 || machine == COFF_MACHINE_X86 ||
           machine == COFF_MACHINE_ARM;
}

coff_layout read_coff_layout(const binary *file, uint64_t header_offset)
{
    if (bytes_u32(file->file, 0) == BIG_OBJECT_SIGNATURE) {
        big_coff_header big;
        bytes_read(require_bytes(file, 0, sizeof big, "the COFF header"), 0, &big, sizeof big);
        return (coff_layout){big.machine, sizeof big,       big.section_count,
                             big.symbols, big.symbol_count, BIG_SYMBOL_SIZE};
    }
    coff_header header;
    gcinfo_bytes bytes = require_bytes(file, header_offset, sizeof header, "the COFF header");
    bytes_read(bytes, 0, &header, sizeof header);
    return (coff_layout){
        header.machine,       header_offset + sizeof header + header.optional_header_size,
        header.section_count, header.symbols,
        header.symbol_count,  COFF_SYMBOL_SIZE};
}

static const char *coff_machine_name(uint16_t machine)
{
    if (machine == COFF_MACHINE_X86 || machine == COFF_MACHINE_ARM) {
        return machine == COFF_MACHINE_X86 ? "x86" : "32-bit ARM";
    }
    return keep_format("COFF machine 0x%x", machine);
}

void accept_coff_layout(binary *file, coff_layout layout)
{
    if (layout.machine != COFF_MACHINE_X64 && layout.machine != COFF_MACHINE_ARM64) {
        refuse_cpu(coff_machine_name(layout.machine));
    }
    file->cpu = layout.machine == COFF_MACHINE_X64 ? GCINFO_X64 : GCINFO_ARM64;
    file->abi = GCINFO_WINDOWS;
    require_at_most(layout.section_count, file->is_object ? MOST_SECTIONS : MOST_PE_SECTIONS,
                    "sections");
    require_at_most(layout.symbols ? layout.symbol_count : 0, MOST_SYMBOLS, "symbols");
    uint64_t symbols_size = layout.symbol_count * layout.symbol_size;
    file->long_names = layout.symbols ? layout.symbols + symbols_size : UINT64_MAX;
    file->name_field_size = COFF_NAME_SIZE;

    coff_section header;
    gcinfo_bytes table = require_bytes(file, layout.sections, layout.section_count * sizeof header,
                                       "the section table");
    for (uint64_t offset = 0; bytes_read(table, offset, &header, sizeof header);
         offset += sizeof header) {
        require_bytes(file, header.data, header.data ? header.data_size : 0, "a section");
        // An object is relocated in place, which must not change what LLVM has validated.
        uint64_t end = (uint64_t)header.data + header.data_size;
        if (file->is_object && header.data && header.data_size &&
            (header.data < layout.sections + table.size || end > layout.symbols)) {
            report_fatal("damaged file: a section overlaps the file's own tables");
        }
    }
    if (layout.symbols) {
        require_bytes(file, layout.symbols, symbols_size, "the symbol table");
        require_bytes(file, file->long_names, bytes_u32(file->file, file->long_names),
                      "the string table");
    }
}
