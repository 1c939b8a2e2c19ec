// Walking the threads of Microsoft's NativeAOT runtime, through its private thread records,
// exception records and thunks. Linux only: .NET 8, 9 and 10 on x64, and 10 on arm64.
#ifndef RIGEL_STACKWALK_STOCK_H
#define RIGEL_STACKWALK_STOCK_H

#include <rigel/stackwalk.h>

#ifdef __cplusplus
extern "C" {
#endif

// The return addresses inside the runtime's thunks, by symbol name. In .NET 8 each is the value of
// a variable whose name starts with PointerTo instead.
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

// What the frame loop asks of a runtime. Private.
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

// The stack of one of the runtime's `Thread` records.
stackwalk_stack stackwalk_stock_stack(const void *thread);

// Starts a pass over a thread of this process, with a walker that has `has_transition_frames`,
// while the runtime has it suspended; `is_current` is for the collecting thread. It undoes the
// runtime's hijack, and reports what Thread::GcScanRoots does: frames, exceptions in flight and
// registered frames, but not thread statics. Unlike that function it also reports interior pointers
// into the stack, and all conservative words.
void stackwalk_stock_begin(stackwalk_walk *walk, stackwalk_walker *walker,
                           const stackwalk_stock *stock, void *thread, bool is_current);

// The same from a context of the caller's, such as one from a signal or from our own trampoline.
void stackwalk_stock_begin_at(stackwalk_walk *walk, stackwalk_walker *walker,
                              const stackwalk_stock *stock, void *thread,
                              const stackwalk_context *context);

#ifdef __cplusplus
}
#endif

#endif
