// Walking the program that the walker is linked into, such as a kernel: set-up in one call, from
// the linker's symbols. For an ELF build on x64 or arm64.
#ifndef RIGEL_STACKWALK_PROGRAM_H
#define RIGEL_STACKWALK_PROGRAM_H

#include <rigel/stackwalk.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stackwalk_range {
    const void *start;
    const void *end;
} stackwalk_range;

// Where the linker has put the program's parts.
typedef struct stackwalk_sections {
    const void *module_header;    // __ReadyToRunHeader
    stackwalk_range managed_code; // __start___managedcode and __stop___managedcode
    stackwalk_range text;         // contains .text and __unbox
    stackwalk_range eh_frame;     // .eh_frame
    stackwalk_range eh_table;     // contains .dotnet_eh_table
} stackwalk_sections;

// It points into itself, so it must stay in place.
typedef struct stackwalk_program {
    stackwalk_walker walker;
    stackwalk_image image;
    gcinfo_image methods;
} stackwalk_program;

// The memory that stackwalk_open_program needs for its index. What it gets beyond that, up to
// STACKWALK_CACHE_SIZE, is the frame cache. Zero if the sections cannot be read.
size_t stackwalk_program_index_size(const stackwalk_sections *sections);

// A STACKWALK_STUB_UNSAFE for the managed method at `entry`, with its funclets. If there is no such
// method, stackwalk_open_program refuses the stub and gives that address.
stackwalk_stub stackwalk_unsafe_method(const stackwalk_sections *sections, const void *entry);

// Finds the release that compiled the program, checks and indexes its tables, and sets up
// `program->walker`. The images in `config` are ignored. `memory` is aligned to 8 bytes; if it is
// null, every frame costs a search of .eh_frame. After an error, walks are conservative.
gcinfo_error stackwalk_open_program(stackwalk_program *program, const stackwalk_sections *sections,
                                    const stackwalk_config *config, void *memory, size_t size);

// Stores its caller's registers, for a STACKWALK_AT_CALL context. That caller must stay on the
// stack during the walk and hold no references of its own, as its frame goes on changing. Roots in
// registers are reported in the copy: a moving collector needs STACKWALK_DEFINE_ENTRY instead.
void stackwalk_capture(stackwalk_registers *registers);

#ifdef __cplusplus
}
#endif

#endif
