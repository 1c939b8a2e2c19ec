// One method, decoded and checked. The same struct is loaded again and again, reusing its arrays.
#ifndef TOOL_METHOD_H
#define TOOL_METHOD_H

#include "program/program.h"

#include <rigel/stackwalk_instruction.h>

typedef struct code_range {
    uint32_t start;
    uint32_t end;
} code_range;

typedef VECTOR(uint32_t) offset_list;
typedef VECTOR(gcinfo_slot) slot_list;

typedef struct method {
    uint64_t address;
    gcinfo_blob blob;
    gcinfo_header header;
    gcinfo_sizes sizes;
    gcinfo_bytes code;
    VECTOR(gcinfo_function) bodies; // the main body, then its funclets
    offset_list safepoints;
    VECTOR(code_range) ranges;
    slot_list slots;
    offset_list returns; // filled by method_find_returns
} method;

typedef struct live_set {
    uint32_t state; // a gcinfo_state
    slot_list slots;
} live_set;

// What is wrong with a method, and the check of --verify that says so. No message means nothing.
typedef struct fault {
    const char *check;
    const char *message;
} fault;

fault method_load(method *loaded, const program *app, const gcinfo_function *main_body);
void method_free(method *loaded);

// Lists the offset after each call, and each safepoint: in .NET 8 some follow a jump.
void method_find_returns(method *loaded);

// The body that holds the instruction at an offset.
const gcinfo_function *method_body_at(const method *loaded, uint32_t offset);

// The tracked slots come first in the table.
size_t method_tracked_count(const method *loaded);

// A place in a method's code. It starts zeroed, but for the subject.
typedef struct code_walk {
    const method *subject;
    uint32_t offset;
    uint32_t limit; // the next known boundary
    size_t next_safepoint;
} code_walk;

// Measures the instruction at the offset, which is inside the code, and moves past it. None is
// read across a safepoint or into the next body, so bytes that are not understood do little harm.
stackwalk_instruction next_instruction(code_walk *walk);

static inline bool is_recorded(uint32_t state)
{
    return state == GCINFO_AT_SAFEPOINT || state == GCINFO_IN_RANGE;
}

gcinfo_error find_live_slots(const gcinfo_blob *blob, gcinfo_query query, live_set *live);

// The same for a loaded method and an offset inside it, which cannot fail.
void method_live_slots(const method *loaded, uint32_t offset, gcinfo_frame_kind frame,
                       live_set *live);

// Visits each method that a pattern matches, or all if there is no pattern, in address order. Of a
// damaged method only the address is valid.
typedef void (*method_visitor)(void *context, method *loaded, fault found);
void for_each_method(program *app, const string_list *patterns, method_visitor visit,
                     void *context);

#endif
