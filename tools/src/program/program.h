// A NativeAOT program, ready to be asked about: its file, method table and names.
#ifndef TOOL_PROGRAM_H
#define TOOL_PROGRAM_H

#include "loader/binary.h"
#include "names/debug_info.h"
#include "names/demangle.h"

// Which program to open, and how much of it the command will want.
typedef struct program_options {
    const char *path;
    gcinfo_target target;   // overrides what the file says, but for fields that are zero
    const char *debug_file; // null: the one that a debugger would find
    bool no_debug_file;
    bool wants_all_symbols; // and not only those of managed code
    bool wants_few_methods; // so few that an index would cost more than it saves
} program_options;

typedef struct program {
    binary file;
    gcinfo_module module; // zeroed if the image has none
    gcinfo_image image;
    void *index;
    name_table names;
    const char *debug_file;
    debug_info source;
    // What is wrong with the tables as a whole. After `is_unusable` only the target is valid.
    VECTOR(const char *) table_faults;
    bool is_unusable;
    // A blob without a file is one method at address zero, with no code.
    bool is_blob;
    gcinfo_function blob_method;
} program;

void program_open(program *app, gcinfo_bytes contents, const program_options *chosen);
void program_open_blob(program *app, gcinfo_bytes blob, gcinfo_target target);
void program_close(program *app);

// Reports `table_faults` as errors, and forgets them.
void program_report_table_faults(program *app);

// Makes look-ups take constant time, and lets the functions be listed.
void program_build_index(program *app);

source_line program_source_line(program *app, uint64_t code_address);

// As their namesakes in gcinfo_image.h.
gcinfo_error program_find_method(const program *app, uint64_t address, gcinfo_function *function);
uint32_t program_function_count(const program *app);
gcinfo_error program_function_at(const program *app, uint32_t position, gcinfo_function *function);

#endif
