// Symbols from a separate debug file: an ELF one, a Mach-O dSYM or a PDB.
#ifndef TOOL_DEBUG_FILE_H
#define TOOL_DEBUG_FILE_H

#include "loader/binary.h"

// Zeros if there is none.
typedef struct debug_file {
    const char *path;
    gcinfo_bytes contents;
} debug_file;

// Adds the symbols in `wanted` of the debug file at `path` or, if that is null, of the one that
// the program links to. Returns the file that was used. One that is of another build or cannot be
// read ends the program if the user named it, and is otherwise passed over with a warning.
debug_file add_debug_symbols(const binary *program, const char *path, gcinfo_bytes wanted,
                             symbol_list *list);

#endif
