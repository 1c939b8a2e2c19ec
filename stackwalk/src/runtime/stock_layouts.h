// The private layouts of Microsoft's runtime on Linux, as the DWARF in its archives gives them.
#ifndef STACKWALK_RUNTIME_STOCK_LAYOUTS_H
#define STACKWALK_RUNTIME_STOCK_LAYOUTS_H

#include "../../../base/bits.h"
#include "../cpu/registers.h"

#include <rigel/stackwalk_stock.h>

// The same in every release that we know.
enum {
    THREAD_HIJACK_PLACE = 104,
    THREAD_HIJACKED_ADDRESS = 112,
    THREAD_FRAME_REGISTRATIONS = 160,
    THREAD_STACK_LOW = 168,
    THREAD_STACK_HIGH = 176,
    THREAD_INTERRUPTED_CONTEXT = 200,

    EXINFO_PREVIOUS = 0,
    EXINFO_CONTEXT = 8,
    EXINFO_EXCEPTION = 16,
    EXINFO_KIND = 24,
    EXINFO_PASS = 25,
    EXINFO_CLAUSE = 28,
    EXINFO_HEADER_SIZE = 32,
    EXINFO_HARDWARE_FAULT = 2,

    REGISTRATION_NEXT = 8,
    REGISTRATION_SLOTS = 16,
    REGISTRATION_COUNT = 24,
    REGISTRATION_IS_INTERIOR = 28,
    REGISTRATION_SIZE = 32,
};

#define EXINFO_NO_CLAUSE UINT32_MAX
// In place of a transition frame's address: use the thread's interrupted context.
#define THREAD_WAS_INTERRUPTED (UINT64_MAX - 1)

typedef struct stock_thunks {
    stackwalk_layout call_catch;
    stackwalk_layout call_finally;
    stackwalk_layout call_filter;
    stackwalk_layout universal_transition;
    stackwalk_layout throw_context; // PAL_LIMITED_CONTEXT
    uint16_t spilled_arguments;
} stock_thunks;

typedef struct stackwalk_stock_release {
    uint8_t cpu;
    uint8_t version;
    // Offsets in the thread record.
    uint16_t deferred_frame;
    uint16_t cached_frame;
    uint16_t hijack_return_kind; // zero if it has none
    uint16_t newest_exinfo;
    uint16_t abort_exception;
    // Offsets in an ExInfo, of the frame that its dispatch has reached.
    uint16_t owner_sp;
    uint16_t owner_pc;
    const stock_thunks *thunks;
} stock_release;

// Null for an unknown one.
__attribute__((visibility("hidden"))) const stock_release *
stackwalk_find_stock_release(gcinfo_target target);

#endif
