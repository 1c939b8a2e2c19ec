// Addresses as people paste them: lists, and the backtraces in logs and crash reports.
#ifndef TOOL_PASTE_H
#define TOOL_PASTE_H

#include "paste/pasted.h"

typedef struct paste_options {
    char **addresses; // as on the command line
    size_t address_count;
    gcinfo_frame_kind frame;
    bool has_load_address;
    uint64_t load_address;
} paste_options;

// Reads the addresses on the command line, and standard input for "-". `path` is the program's.
// A frame that is not understood is reported as an error, and the others are kept.
void read_pasted(const paste_options *chosen, const char *path, pasted_list *list);

#endif
