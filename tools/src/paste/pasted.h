// What the text of a paste says, before any of it is compared with the program.
#ifndef TOOL_PASTED_H
#define TOOL_PASTED_H

#include "support/memory.h"

#include <rigel/gcinfo.h>

#define NO_NUMBER (-1)

// How a frame's code had stopped, as far as the text tells.
typedef enum frame_stop {
    STOP_AT_CALL,
    STOP_INTERRUPTED,
    STOP_FAULTED,
    // The frame may be the one that faulted, and is if its address does not follow a call.
    STOP_AT_CALL_OR_FAULTED,
} frame_stop;

// A frame of a backtrace, as a set of clues. Each tool prints only some, and the rest are zero.
typedef struct pasted_frame {
    const char *module; // a file's name or path
    const char *name;
    const char *signature; // what a .NET frame has after its name: [T](Int32, String)
    const char *build_id;  // the module's, in hexadecimal
    uint64_t address;      // in the process
    uint64_t module_offset;
    uint64_t name_offset;
    bool has_address;
    bool has_module_offset;
    bool has_name_offset;
    bool counts_from_code;  // the module offset is from the first page of code, as Linux logs it
    bool may_point_at_call; // Android shows the call, and not its return address
    bool is_dotnet;
    uint8_t stop;   // a frame_stop
    uint32_t stack; // which backtrace of the paste it is in, from 1
    int64_t thread; // these two are the paste's own numbers, or NO_NUMBER
    int64_t number;
} pasted_frame;

// An entry of a list, or a frame.
typedef struct pasted {
    uint64_t number;     // an address, or with a name the offset from that
    const char *name;    // or null
    pasted_frame *frame; // if not null, it takes the place of the two above
    uint32_t line;       // of standard input, or zero
} pasted;

typedef VECTOR(pasted) pasted_list;

// The start of a message about an item: where it came from.
static inline const char *pasted_origin(uint32_t line)
{
    return line ? keep_format("standard input, line %u: ", line) : "";
}

static inline bool frame_has_place(const pasted_frame *frame)
{
    return frame->has_address || frame->has_module_offset || frame->has_name_offset;
}

#endif
