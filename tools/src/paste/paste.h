// Addresses as people paste them: lists, symbol+offset, and the backtraces of debuggers and .NET.
#ifndef TOOL_PASTE_H
#define TOOL_PASTE_H

#include "support/memory.h"

#include <rigel/gcinfo.h>

typedef struct paste_options {
    char **addresses; // as on the command line
    size_t address_count;
    gcinfo_frame_kind frame;
    bool has_load_address;
    uint64_t load_address;
} paste_options;

typedef enum pasted_kind {
    PASTED_ADDRESS,
    PASTED_NAME,        // `number` is an offset from `name`
    PASTED_BASE_OFFSET, // `number` is an offset from where the file is loaded
} pasted_kind;

typedef struct pasted {
    uint64_t number;
    const char *name; // with an address, the function that a debugger has put it in, or null
    uint32_t line;    // of standard input, or zero
    uint8_t kind;     // a pasted_kind
    uint8_t frame;    // a gcinfo_frame_kind
    bool is_backtrace;
} pasted;

typedef VECTOR(pasted) pasted_list;

// Reads the addresses on the command line, and standard input for "-".
void read_pasted(const paste_options *chosen, pasted_list *list);

// The start of a message about an item: where it came from.
const char *pasted_origin(uint32_t line);

// Takes 0x1F, 1f, 1Fh, a disassembler's "1f:" and WinDbg's 00007ff6`12345678.
bool parse_address(const char *text, uint64_t *address);

#endif
