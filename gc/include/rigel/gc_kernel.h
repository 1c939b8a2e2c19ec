// A ready-made host for kernels on x64 and arm64. It defines the Rh* entry points that belong to a
// collector, and finds exact roots on every thread, however it was preempted.
//
// A kernel defines the hooks below, tells the host which thread runs, and enters managed code only
// through [UnmanagedCallersOnly] methods. A thread in native code that C# reached by an ordinary
// P/Invoke counts as stopped, so it may block, switch stacks or spin for as long as it likes.
#ifndef RIGEL_GC_KERNEL_H
#define RIGEL_GC_KERNEL_H

#include <rigel/gc_abi.h>
#include <rigel/gc_host.h>
#include <rigel/stackwalk_hijack.h>
#include <rigel/stackwalk_program.h>

#ifdef __cplusplus
extern "C" {
#endif

// --- What the kernel defines
//
// These four, and from rigel/gc_host.h and rigel/gc_abi.h: rgc_host_acquire_pages,
// rgc_host_release_pages, rgc_host_nanoseconds, rgc_host_panic and rgc_host_allocation_failed.
// A hook may be an [UnmanagedCallersOnly] method that does not allocate, except for the first two.

// Masks this CPU's interrupts, and says whether they were enabled.
bool rgc_host_mask_interrupts(void *host);
void rgc_host_unmask_interrupts(void *host);

// Sends every other CPU an interrupt whose handler calls rgc_kernel_enter_interrupt and
// rgc_kernel_resume. With one CPU it does nothing.
void rgc_host_interrupt_cpus(void *host);

// Switches to another thread now, if the scheduler can. It is called with interrupts enabled, and
// never in a handler. With no scheduler, or one that switches only on its tick, it does nothing: it
// must not halt until that tick, as a collection is waiting.
void rgc_host_yield(void *host);

// --- Threads

// A thread, or one level of one CPU's interrupt handlers. The kernel finds it a place.
typedef struct rgc_kernel_thread {
    rgc_thread allocator;

    // Private.
    stackwalk_stack stack;
    stackwalk_hijack_state hijack;
    void *transition;  // in native code: the way back to its managed frames
    void *interrupted; // the saved context, until it resumes
    uint64_t interrupted_pc;
    stackwalk_context stopped; // how the current collection found it
    void *critical_transition;
    void *reported_frames;
    uint32_t critical_depth;
    bool had_interrupts;
    bool is_handler;
    bool has_own_stack;
    bool is_yielding;
    bool is_given_up;
    bool was_resumed;
} rgc_kernel_thread;

// Adds a thread that has not started, or a handler. `stack` is its lowest address; a handler that
// runs on the stack of whatever it interrupts gives null. Waits.
void rgc_kernel_attach(rgc_kernel_thread *thread, void *stack, size_t stack_size);

// Removes a thread that will run no more managed code. It may be the caller. Waits.
void rgc_kernel_detach(rgc_kernel_thread *thread);

// Call it with interrupts masked, before a handler runs any managed code or the scheduler switches
// away. `saved` is the context, as rgc_kernel_config.interrupt_layout describes it. Makes `handler`
// the current thread, and returns the one that was interrupted.
rgc_kernel_thread *rgc_kernel_enter_interrupt(rgc_kernel_thread *handler, void *saved);

// Call it with interrupts masked, just before this CPU runs `thread`: on leaving a handler, in a
// context switch and when a CPU starts. It may wait for another CPU's collection to end.
void rgc_kernel_resume(rgc_kernel_thread *thread);

// False while a collection holds the thread at an exact place and waits for others to reach one.
// The scheduler should pass it over. Running it anyway is safe, but delays the collection.
bool rgc_kernel_may_run(const rgc_kernel_thread *thread);

// Restores the current thread's return addresses. Call it before a throw or a backtrace. The
// youngest managed method can be hijacked anew, unless it was called by native code or a thunk.
void rgc_kernel_unhijack(void);

// The same, for a throw from registers that an entry point has saved, such as those given to
// rgc_host_allocation_failed. Their PC is a hijacked one if the entry point was reached by a jump.
void rgc_kernel_unhijack_caller(stackwalk_registers *caller);

// rgc_abi_throw_from, after undoing any hijack: all that rgc_host_allocation_failed need do.
__attribute__((noreturn)) void rgc_kernel_throw_from(void *caller, rgc_abi_thrower thrower,
                                                     rgc_abi_failure failure);

// --- Starting

// Zero gives each field after `sections` its default.
typedef struct rgc_kernel_config {
    stackwalk_sections sections;

    // Where the interrupt stub saves registers, SIMD included. Null: a stackwalk_registers.
    const stackwalk_layout *interrupt_layout;

    // Assembly that managed code runs under, such as exception thunks. Any that is not described
    // is scanned conservatively.
    const stackwalk_stub *stubs;
    uint32_t stub_count;

    // Whether some thread calls RhpWaitForFinalizerRequest. If none does, the kernel polls
    // RhpGetNextFinalizableObject, and RhWaitForPendingFinalizers returns at once. Until it first
    // polls, 1,024 dead objects are queued, and any more are freed without their finalizers.
    bool has_finalizer_thread;

    // Never run a preempted thread on to an exact place, as if its time had run out.
    bool never_hijack;

    // How long a collection lets threads run on; default 0.5 ms. A thread that is still in no exact
    // place then has its top frame scanned conservatively. The pauses of collections that handlers
    // start meanwhile do not count. If a yield makes the wait more than twice as long, the next 64
    // collections do not wait at all, and twice as many each time that it happens again.
    uint64_t patience_nanoseconds;

    size_t frame_cache_size; // default 64 KiB

    // The host sets `cards` and `dotnet_version`. `reserve`, which is for the exception dispatcher,
    // defaults to 256 KiB or an eighth of the limit.
    rgc_config heap;

    // The memory that the page hooks draw on, for System.GC to report where the heap has no limit.
    // By default that is the size of the address space.
    uint64_t memory_size;
} rgc_kernel_config;

// Creates the heap and the module's GC statics, and attaches the caller as `boot_thread`. Call it
// once, before any rgc_kernel_enter_interrupt. Returns null, or why it failed. Managed code may run
// earlier, and may be the caller, but must not allocate or use a static field that holds an object.
const char *rgc_kernel_start(const rgc_kernel_config *config, rgc_kernel_thread *boot_thread,
                             void *stack, size_t stack_size);

// For the functions of rigel/gc.h. One that waits is best reached by an ordinary P/Invoke; by any
// other call, the caller's stack is scanned conservatively.
rgc_heap *rgc_kernel_heap(void);

// How many objects were freed without their finalizers; see has_finalizer_thread.
uint64_t rgc_kernel_skipped_finalizers(void);

// The kernel's method table and walker, for its backtraces and its exception dispatcher.
stackwalk_program *rgc_kernel_program(void);

// --- What root scans have found, since the start. Each collection counts once.

typedef struct rgc_kernel_scans {
    uint64_t collections;
    uint64_t precise_frames;
    uint64_t conservative_frames;
    uint64_t conservative_words;
    // Collections that could not wait for other threads: those that a handler starts, or a thread
    // with interrupts masked, or that follow an overrun. Their words are counted above as well.
    uint64_t hurried_collections;
    uint64_t hurried_conservative_words;
    uint64_t interrupted_threads; // scanned from an interrupt's context
    uint64_t hijacked_returns;
    uint64_t timeouts;     // collections that ran out of patience
    gcinfo_error fallback; // the latest reason for a conservative root
} rgc_kernel_scans;

void rgc_kernel_get_scans(rgc_kernel_scans *scans);

#ifdef __cplusplus
}
#endif

#endif
