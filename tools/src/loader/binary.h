// An executable, library or object file, with the differences between containers hidden.
//
// A file that cannot be used ends the program with a message that names the cause.
#ifndef TOOL_BINARY_H
#define TOOL_BINARY_H

#include "support/bytes.h"
#include "support/memory.h"

#include <llvm-c/Types.h>
#include <rigel/gcinfo_image.h>

enum {
    MOST_SLICES = 2
};

typedef struct section {
    const char *name;
    uint64_t size;
    gcinfo_bytes bytes; // only the address, if the file holds no bytes for it
} section;

typedef struct symbol {
    uint64_t address;
    const char *name;
} symbol;

typedef VECTOR(symbol) symbol_list;

typedef struct binary {
    const char *path;
    gcinfo_bytes file; // of a universal file, one slice
    const struct container *container;
    LLVMBinaryRef llvm;
    gcinfo_cpu cpu;
    gcinfo_abi abi;
    bool is_object;
    bool is_debug_file;
    bool has_unmarked_code;       // so its extent was found from the unwind records
    uint64_t base;                // the address that the start of the file is mapped at
    uint64_t module_list;         // the address of a pointer to the module header, if that is known
    VECTOR(gcinfo_bytes) regions; // what is mapped, in address order
    VECTOR(section) sections;
    symbol_list symbols; // read when one is first asked for. An object's are in the file's order
    bool has_read_symbols;

    gcinfo_bytes build_id;  // or the UUID, or the PDB's GUID
    const char *debug_link; // the name of a separate debug file, or null
    bool has_debug_crc;
    uint32_t debug_crc;

    // A name that lies before `long_names` in the file fills a field, and may lack its zero.
    uint64_t long_names;
    uint32_t name_field_size;
    bool has_chained_fixups;

    uint64_t imports;          // in an object, the address of the last undefined symbol
    uint64_t relocation_bytes; // read so far
} binary;

// The parts of a universal file that are for `cpu`, or with zero for any that we support. Any
// other file is its own one slice.
size_t list_slices(gcinfo_bytes contents, uint32_t cpu, gcinfo_bytes slices[MOST_SLICES]);

void binary_open(binary *file, const char *path, gcinfo_bytes contents);
_Noreturn void refuse_debug_file(void);
void binary_close(binary *file);
const char *binary_format_name(const binary *file);

// The whole region that holds an address, or no bytes.
gcinfo_bytes binary_region(const binary *file, uint64_t address);

// The mapped bytes from `address` to the end of their region, or none.
gcinfo_bytes binary_bytes_from(const binary *file, uint64_t address);
gcinfo_bytes binary_bytes(const binary *file, uint64_t address, uint64_t size);

// The pointer stored at an address, as it would be if the file were loaded where it was linked.
uint64_t binary_pointer(const binary *file, uint64_t address);

// A build id in hexadecimal, or "none".
const char *build_id_text(gcinfo_bytes id);

// Null if there is none of that name.
const section *binary_section(const binary *file, const char *name);

// The section that holds only managed code, or null.
const section *binary_code_section(const binary *file);

// Adds the symbols whose address lies in `wanted`, exported ones included.
void binary_list_symbols(binary *file, gcinfo_bytes wanted, symbol_list *list);

gcinfo_error binary_find_module(const binary *file, gcinfo_module *module);

// Sets up the method table. With `distrust_search_table` it does without one that is optional.
gcinfo_error binary_open_image(binary *file, gcinfo_target target, bool distrust_search_table,
                               gcinfo_image *image);

// Whether an image that has no index yet finds a method without reading all records.
bool binary_can_search(const binary *file, const gcinfo_image *image);

// Reads on to the next FDE of ILC's, whose CIE has a language-specific record but no personality.
bool next_managed_fde(const gcinfo_bytes *eh_frame, uint64_t *cursor, gcinfo_fde *fde);

#define ALL_ADDRESSES ((gcinfo_bytes){.size = UINT64_MAX})

#endif
