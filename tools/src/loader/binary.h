// An executable, library or object file, with the differences between containers hidden.
//
// A file that cannot be used ends the program with a message that names the cause.
#ifndef TOOL_BINARY_H
#define TOOL_BINARY_H

#include "support/bytes.h"
#include "support/memory.h"

#include <llvm-c/Types.h>
#include <rigel/gcinfo_image.h>

typedef struct section {
    const char *name;
    uint64_t size;
    gcinfo_bytes bytes; // only the address, if the file holds no bytes for it
} section;

typedef struct symbol {
    uint64_t address;
    const char *name;
} symbol;

typedef struct binary {
    const char *path;
    gcinfo_bytes file; // of a universal file, one slice
    const struct container *container;
    LLVMBinaryRef llvm;
    gcinfo_cpu cpu;
    gcinfo_abi abi;
    bool is_object;
    bool is_debug_file;
    uint64_t base;                // the address that the start of the file is mapped at
    VECTOR(gcinfo_bytes) regions; // what is mapped, in address order
    VECTOR(section) sections;
    VECTOR(symbol) symbols; // filled by binary_read_symbols
    bool has_read_symbols;
} binary;

// Maps a file privately, so that it can be relocated in place. A zero byte follows its end.
gcinfo_bytes map_file(const char *path);

void binary_open(binary *file, const char *path, gcinfo_bytes contents);
void binary_close(binary *file);
const char *binary_format_name(const binary *file);

// The mapped bytes from `address` to the end of their region, or none.
gcinfo_bytes binary_bytes_from(const binary *file, uint64_t address);
gcinfo_bytes binary_bytes(const binary *file, uint64_t address, uint64_t size);

// Each returns null if there is none of that name.
const section *binary_section(const binary *file, const char *name);
const symbol *binary_symbol(binary *file, const char *name);

// Defined symbols, exported ones included.
void binary_read_symbols(binary *file);

// Sets up the method table. With `distrust_search_table` it does without one that is optional.
gcinfo_error binary_open_image(binary *file, gcinfo_target target, bool distrust_search_table,
                               gcinfo_image *image);

#endif
