// The GCInfo decoder: which slots of a frame hold live references.
//
// Every function is reentrant, allocates nothing and reads only inside the blob's bytes. A
// function that fails may already have called its visitor.
#ifndef RIGEL_GCINFO_H
#define RIGEL_GCINFO_H

#include <rigel/gcinfo_base.h>

#ifdef __cplusplus
extern "C" {
#endif

// The GCInfo of one method and its funclets. A blob does not store its length, so `bytes` may run
// on past its end. Code offsets count bytes from the start of the method's main body.
typedef struct gcinfo_blob {
    gcinfo_bytes bytes;
    gcinfo_target target;
} gcinfo_blob;

typedef enum gcinfo_slot_kind {
    GCINFO_SLOT_CALLER_SP, // at the caller's stack pointer + offset; ILC never emits it
    GCINFO_SLOT_SP,        // at the stack pointer + offset
    GCINFO_SLOT_FRAME,     // at the frame register + offset
    GCINFO_SLOT_REGISTER,  // in a register
} gcinfo_slot_kind;

enum {
    GCINFO_SLOT_INTERIOR = 1,
    GCINFO_SLOT_PINNED = 2,
    GCINFO_SLOT_UNTRACKED = 4, // live throughout the method's body
};

typedef struct gcinfo_slot {
    int32_t offset; // zero for a register
    uint8_t kind;   // a gcinfo_slot_kind
    uint8_t reg;    // the register, or the base register; GCINFO_NO_REGISTER for the caller's SP
    uint16_t flags;
} gcinfo_slot;

typedef void (*gcinfo_slot_visitor)(void *context, gcinfo_slot slot);

// --- What is live here?

typedef enum gcinfo_frame_kind {
    GCINFO_FRAME_CALLER,      // waits at a return address: scratch slots are dead
    GCINFO_FRAME_INTERRUPTED, // stopped before the instruction at the offset
    GCINFO_FRAME_FAULTED,     // that instruction faulted, and the frame will not resume there
} gcinfo_frame_kind;

typedef enum gcinfo_body_kind {
    GCINFO_BODY_MAIN,
    GCINFO_BODY_HANDLER, // a catch, finally or fault funclet
    GCINFO_BODY_FILTER,  // leaves the untracked slots to its parent, which is still live
} gcinfo_body_kind;

typedef struct gcinfo_query {
    uint32_t offset;
    uint8_t frame; // a gcinfo_frame_kind
    uint8_t body;  // a gcinfo_body_kind
} gcinfo_query;

typedef enum gcinfo_state {
    GCINFO_AT_SAFEPOINT,
    GCINFO_IN_RANGE,
    // The method has no ranges and does not list this call. The compiler may omit a call at which
    // no tracked slot is live, so for a caller the untracked slots are the full answer.
    GCINFO_UNLISTED_CALL,
    // GCInfo says nothing about this place, and no slot is reported. An interrupted thread may not
    // be scanned here. A faulted frame has no roots, unless it has handlers that will still run.
    GCINFO_UNRECORDED,
} gcinfo_state;

// Visits the slots that a collector must be given, in the order of the slot table, and sets
// `*state` to a gcinfo_state. Each release's own rule for offsets is applied here: pass the return
// address or the stopped instruction as it is.
gcinfo_error gcinfo_live_slots(const gcinfo_blob *blob, gcinfo_query query,
                               gcinfo_slot_visitor visit, void *context, uint32_t *state);

// Sets `*can_scan` to whether a thread that is interrupted at `offset` can be scanned precisely.
gcinfo_error gcinfo_can_scan(const gcinfo_blob *blob, uint32_t offset, bool *can_scan);

// --- What does the blob hold?

enum {
    GCINFO_HEADER_VARARG = 0x1,
    GCINFO_HEADER_GS_COOKIE = 0x4,
    GCINFO_HEADER_PSP_SYM = 0x8, // .NET 8 and 9
    GCINFO_HEADER_GENERICS_MASK = 0x30,
    GCINFO_HEADER_GENERICS_METHOD_TABLE = 0x10,
    GCINFO_HEADER_GENERICS_METHOD_DESC = 0x20,
    GCINFO_HEADER_GENERICS_THIS = 0x30,
    GCINFO_HEADER_FRAME_REGISTER = 0x40,
    GCINFO_HEADER_REPORT_ONLY_LEAF = 0x80, // x64
    GCINFO_HEADER_TAIL_CALLS = 0x80,       // arm64
    GCINFO_HEADER_EDIT_AND_CONTINUE = 0x100,
    GCINFO_HEADER_REVERSE_PINVOKE = 0x200,
};

// What a return register holds. `return_kind` has two bits for each of the first two.
enum {
    GCINFO_RETURN_SCALAR,
    GCINFO_RETURN_OBJECT,
    GCINFO_RETURN_BYREF,
    GCINFO_RETURN_UNSET,
    GCINFO_RETURN_KIND_BITS = 2,
};

// Sizes and stack offsets are in bytes. A field that `flags` or the version leaves out is zero.
typedef struct gcinfo_header {
    uint32_t flags;
    uint32_t code_length; // funclets included
    uint32_t safepoint_count;
    uint32_t range_count;
    uint32_t outgoing_area_size;
    uint32_t prolog_size; // with a GS cookie or a generics context
    uint32_t epilog_size; // with a GS cookie
    int32_t gs_cookie_slot;
    int32_t psp_sym_slot;
    int32_t generics_context_slot;
    int32_t reverse_pinvoke_slot; // from the frame register if there is one, else from SP
    uint32_t edit_and_continue_size;
    uint32_t edit_and_continue_frame_size; // arm64
    uint8_t frame_register;                // or GCINFO_NO_REGISTER
    uint8_t return_kind;                   // .NET 8 and 9
    uint8_t is_fat;
} gcinfo_header;

gcinfo_error gcinfo_read_header(const gcinfo_blob *blob, gcinfo_header *header);

// Visits the return offset of each safepoint, in rising order.
typedef void (*gcinfo_safepoint_visitor)(void *context, uint32_t offset);
gcinfo_error gcinfo_list_safepoints(const gcinfo_blob *blob, gcinfo_safepoint_visitor visit,
                                    void *context);

// Visits each interruptible range, in rising order. `end` is not part of it.
typedef void (*gcinfo_range_visitor)(void *context, uint32_t start, uint32_t end);
gcinfo_error gcinfo_list_ranges(const gcinfo_blob *blob, gcinfo_range_visitor visit, void *context);

// Visits the slot table: registers, tracked stack slots, then untracked ones.
gcinfo_error gcinfo_list_slots(const gcinfo_blob *blob, gcinfo_slot_visitor visit, void *context);

// Visits each place inside the ranges where a tracked slot becomes live or dead, in rising order.
// `slot_index` counts as gcinfo_list_slots visits. All slots start dead, and a slot keeps its
// state across the gap between two ranges.
typedef void (*gcinfo_change_visitor)(void *context, uint32_t offset, uint32_t slot_index,
                                      bool live);
gcinfo_error gcinfo_list_changes(const gcinfo_blob *blob, gcinfo_change_visitor visit,
                                 void *context);

typedef struct gcinfo_sizes {
    uint64_t header_bits;
    uint64_t safepoint_bits;
    uint64_t range_bits;
    uint64_t slot_table_bits;
    uint64_t liveness_bits; // live sets and chunks
    uint64_t total_bytes;   // the blob's exact length
} gcinfo_sizes;

// Decodes and checks the whole blob, and measures its parts. After success no other function
// fails on this blob, except for an offset outside the method. Places may share a live set, so a
// blob may hold far more than its size; past 2^28 slots in all its sets, the check refuses it.
gcinfo_error gcinfo_check_blob(const gcinfo_blob *blob, gcinfo_sizes *sizes);

#ifdef __cplusplus
}
#endif

#endif
