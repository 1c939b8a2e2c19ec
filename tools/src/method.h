// One method, decoded and checked. The same struct is loaded again and again, reusing its arrays.
#ifndef TOOL_METHOD_H
#define TOOL_METHOD_H

#include "program.h"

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

// Each returns null, or what is wrong with the method.
const char *method_load_blob(method *loaded, gcinfo_blob blob);
const char *method_load(method *loaded, const program *app, const gcinfo_function *main_body);
void method_free(method *loaded);

// Lists the offset after each call, and each safepoint: in .NET 8 some follow a jump.
void method_find_returns(method *loaded);

// The body that holds the instruction at an offset.
gcinfo_body_kind method_body_at(const method *loaded, uint32_t offset);

gcinfo_error find_live_slots(const gcinfo_blob *blob, gcinfo_query query, live_set *live);

// The same for a loaded method and an offset inside it, which cannot fail.
void method_live_slots(const method *loaded, uint32_t offset, gcinfo_frame_kind frame,
                       live_set *live);

// Visits each method that the options select, in address order. `fault` is null unless the method
// is damaged, and then only its address is valid. Returns how many were visited.
typedef void (*method_visitor)(void *context, method *loaded, const char *fault);
size_t for_each_method(program *app, const options *chosen, method_visitor visit, void *context);

#endif
