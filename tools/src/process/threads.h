// Each thread's frames and roots, as the stack walker finds them in a core.
#ifndef TOOL_THREADS_H
#define TOOL_THREADS_H

#include "process/runtime.h"

typedef struct stack_root {
    uint64_t value;
    uint32_t flags; // STACKWALK_ROOT_*
    bool has_slot;  // GCInfo names it. The others are conservative words, or outside any frame
    gcinfo_slot slot;
} stack_root;

typedef struct thread_frame {
    stackwalk_frame walked; // with run-time addresses
    // Its roots end where those of the next frame start.
    size_t first_root;
    size_t root_count;
} thread_frame;

typedef struct thread {
    uint64_t id;                  // the kernel's, or zero if the core does not have the thread
    const core_thread *saved;     // null in that case
    const runtime_thread *record; // null for one that has never run managed code
    VECTOR(thread_frame) frames;  // innermost first
    VECTOR(stack_root) roots;     // those of the frames, and then the rest
    gcinfo_error failure;         // why the frames end early, if they do
} thread;

typedef struct thread_list {
    runtime_thread_list records;
    VECTOR(thread) threads;
} thread_list;

// Lists the core's threads in its order, and gives each its own of `records`.
void list_threads(const process *target, thread_list *list);

// Walks those that have a record. A walk that fails is reported as a warning, and the rest of that
// stack gives conservative roots.
void walk_threads(const process *target, thread_list *list);
void thread_list_free(thread_list *list);

// The signal of which the thread has died, or null.
const char *crash_signal_name(const thread *listed);

static inline gcinfo_frame_kind frame_kind_of(const thread_frame *frame)
{
    if (frame->walked.stop == STACKWALK_INTERRUPTED) {
        return GCINFO_FRAME_INTERRUPTED;
    }
    return frame->walked.stop == STACKWALK_FAULTED ? GCINFO_FRAME_FAULTED : GCINFO_FRAME_CALLER;
}

// An address in the instruction that a frame is at, in the program's file.
static inline uint64_t frame_code_address(const process *target, const thread_frame *frame)
{
    return frame->walked.pc - (frame_kind_of(frame) == GCINFO_FRAME_CALLER) - target->slide;
}

// The name of the frame's method, or of a native function of the program, or null.
const char *frame_name(const process *target, const thread_frame *frame);
const char *frame_full_name(const process *target, const thread_frame *frame);

// The variable that is in one of a frame's slots, or null.
const char *root_variable(const process *target, const thread_frame *frame, const stack_root *root);

#endif
