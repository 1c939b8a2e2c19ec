// A NativeAOT program, ready to be asked about: its file, method table and names.
#ifndef TOOL_PROGRAM_H
#define TOOL_PROGRAM_H

#include "loader/binary.h"
#include "names/names.h"
#include "options.h"

typedef struct program {
    binary file;
    gcinfo_module module; // zeroed if the image has none
    gcinfo_image image;
    void *index;
    name_table names;
} program;

void program_open(program *app, gcinfo_bytes contents, const options *chosen);
void program_close(program *app);

// Makes look-ups take constant time, and lets the functions be listed. It reports damage.
void program_build_index(program *app);

#endif
