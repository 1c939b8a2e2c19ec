// Walking the threads of Microsoft's NativeAOT runtime, through its private thread records,
// exception records and thunks. For .NET 8 to 11 on Linux, on x64 and arm64.
#ifndef RIGEL_STACKWALK_STOCK_H
#define RIGEL_STACKWALK_STOCK_H

#include <rigel/stackwalk.h>

#ifdef __cplusplus
extern "C" {
#endif

// The return addresses inside the runtime's thunks, by symbol name. In .NET 8 each is the value of
// a variable whose name starts with PointerTo instead. .NET 11 has RhpThrowImpl2 for RhpThrowEx2,
// and ReturnFromUniversalTransitionTailCall for both of the last two.
typedef struct stackwalk_stock_labels {
    uint64_t call_catch;             // RhpCallCatchFunclet2
    uint64_t call_finally;           // RhpCallFinallyFunclet2
    uint64_t call_filter;            // RhpCallFilterFunclet2
    uint64_t throw_exception;        // RhpThrowEx2
    uint64_t throw_hardware;         // RhpThrowHwEx2
    uint64_t rethrow;                // RhpRethrow2
    uint64_t universal_transition;   // ReturnFromUniversalTransition
    uint64_t universal_transition_2; // ReturnFromUniversalTransition_DebugStepTailCall
} stackwalk_stock_labels;

// Private: what the frame loop asks of a runtime.
struct stackwalk_sink;
typedef struct stackwalk_runtime {
    bool (*cross_thunk)(stackwalk_walk *walk, struct stackwalk_sink *sink, gcinfo_error *error);
    void (*report_thread_roots)(stackwalk_walk *walk, struct stackwalk_sink *sink);
} stackwalk_runtime;

typedef struct stackwalk_stock {
    // Private.
    stackwalk_runtime runtime;
    stackwalk_stock_labels labels;
    const struct stackwalk_stock_release *release;
} stackwalk_stock;

// Returns GCINFO_UNKNOWN_TARGET for a release whose layouts we do not know.
gcinfo_error stackwalk_stock_init(stackwalk_stock *stock, gcinfo_target target,
                                  const stackwalk_stock_labels *labels);

// The stack of one of the runtime's `Thread` records in this process.
stackwalk_stack stackwalk_stock_stack(const stackwalk_stock *stock, const void *thread);

// Starts a pass over a thread of this process, with a walker that has `has_transition_frames`,
// while the runtime has it suspended; `is_current` is for the collecting thread. The pass reads
// past the runtime's hijack, and reports what Thread::GcScanRoots does: frames, exceptions in
// flight and registered frames, but not thread statics. Unlike that function it also reports
// interior pointers into the stack, and all conservative words.
void stackwalk_stock_begin(stackwalk_walk *walk, stackwalk_walker *walker,
                           const stackwalk_stock *stock, void *thread, bool is_current);

// The same from a context of the caller's, such as one from a signal or from our own trampoline.
void stackwalk_stock_begin_at(stackwalk_walk *walk, stackwalk_walker *walker,
                              const stackwalk_stock *stock, void *thread,
                              const stackwalk_context *context);

// A thread of any process, such as one in a core file.
typedef struct stackwalk_stock_thread {
    const stackwalk_address_space *memory; // null for this process
    uint64_t address;                      // of its `Thread` record
    // Where it stood, if it was running managed code. May be null: a thread that is suspended or in
    // a P/Invoke has left its registers in its record.
    const stackwalk_context *running;
    bool is_collecting; // it has suspended the others
} stackwalk_stock_thread;

// Starts the same pass over such a thread. Roots are reported as places in the regions, which may
// be read-only. If a record is damaged or lies outside them, the walk's failure is
// STACKWALK_BAD_RUNTIME_RECORD and as much of the stack as they hold is conservative.
void stackwalk_stock_begin_thread(stackwalk_walk *walk, stackwalk_walker *walker,
                                  const stackwalk_stock *stock,
                                  const stackwalk_stock_thread *thread);

// The ways in which Thread::GcScanRoots is known to be wrong.
typedef enum stackwalk_stock_defect {
    STACKWALK_NO_DEFECT,
    // It reports an untracked slot of a faulted frame that has no handlers, and may not have
    // written the slot yet.
    STACKWALK_DEFECT_FAULT_UNTRACKED,
    // It looks a fault up at the instruction before or after the one that faulted.
    STACKWALK_DEFECT_FAULT_OFFSET,
    // It reports the code address that a hijacked resolver returns to a dispatch stub.
    STACKWALK_DEFECT_HIJACK_IN_DISPATCH,
} stackwalk_stock_defect;

// For comparing the two walks: the defect, if any, by which only one of them reports `slot`
// precisely. `walk` has just begun, and is used up.
stackwalk_stock_defect stackwalk_stock_find_defect(stackwalk_walk *walk, void *const *slot);

#ifdef __cplusplus
}
#endif

#endif
