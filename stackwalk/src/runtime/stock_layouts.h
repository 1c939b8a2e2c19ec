// The private layouts of Microsoft's runtime on Linux, as the DWARF in its archives gives them.
// The test `stock-layouts` compares them with each runtime pack.
#ifndef STACKWALK_RUNTIME_STOCK_LAYOUTS_H
#define STACKWALK_RUNTIME_STOCK_LAYOUTS_H

#include "../../../base/bits.h"
#include "../cpu/registers.h"

#include <rigel/stackwalk_stock.h>

// An ExInfo records an exception in flight, and a registration names slots that hold roots. These
// are the same in every release that we know.
enum {
    EXINFO_PREVIOUS = 0,
    EXINFO_CONTEXT = 8,
    EXINFO_EXCEPTION = 16,
    EXINFO_KIND = 24,
    EXINFO_PASS = 25,
    EXINFO_CLAUSE = 28,
    EXINFO_HEADER_SIZE = 32,
    // In the kind of a hardware exception: the PC is that of the instruction that faulted.
    EXINFO_INSTRUCTION_FAULT = 0x10,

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

// Offsets in a `Thread` record.
typedef struct stock_thread_layout {
    uint16_t size;
    uint16_t transition_frame; // set while the thread is in a P/Invoke
    uint16_t deferred_frame;   // the one that it left to call the collector
    uint16_t cached_frame;     // set while the runtime has it suspended
    uint16_t hijack_place;
    uint16_t hijacked_address;
    uint16_t newest_exinfo;
    uint16_t abort_exception; // zero if the release has none
    uint16_t registrations;
    uint16_t stack_low;
    uint16_t stack_high;
    uint16_t interrupted_context;
} stock_thread_layout;

typedef struct stackwalk_stock_release {
    uint8_t cpu;
    uint8_t version;
    // Offsets in an ExInfo, of the frame that its dispatch has reached.
    uint16_t owner_sp;
    uint16_t owner_pc;
    const stock_thread_layout *thread;
    const stock_thunks *thunks;
} stock_release;

// Null for an unknown one.
__attribute__((visibility("hidden"))) const stock_release *
stackwalk_find_stock_release(gcinfo_target target);

#endif
