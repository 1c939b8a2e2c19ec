// The kernel host's variables.
//
// The host's modules, each of which uses only those before it:
//     state, cpu    these variables; the current thread and the spin hint
//     rest          how a thread is at rest, waits there and leaves it
//     hijack        the trampoline that brings a returning thread to rest
//     critical      critical regions
//     transitions   P/Invokes and polls
//     interrupts    what the kernel says around an interrupt
//     lock, world   the heap's lock, and stopping every thread
//     roots, finalizers, start
#ifndef RIGEL_GC_KERNEL_STATE_H
#define RIGEL_GC_KERNEL_STATE_H

#include <rigel/gc_kernel.h>

#if !RGC_THREADS || !RGC_LIFETIME || !RGC_STATISTICS
#error "The kernel host needs RGC_THREADS, RGC_LIFETIME and RGC_STATISTICS"
#endif

// The bits of RhpTrapThreads, which compiled code polls.
enum {
    RGC_WORLD_STOPPED = 1,   // no thread may leave its rest
    RGC_WORLD_GATHERING = 2, // threads run on to exact places, and wait there if they can
};
extern uint32_t RhpTrapThreads;

// The transition of a thread that has no managed frames.
#define RGC_NOT_IN_MANAGED_CODE ((void *)STACKWALK_NO_MANAGED_FRAMES)

typedef struct rgc_kernel_state {
    rgc_kernel_config config;
    bool has_threads; // rgc_abi_thread may be called
    stackwalk_program program;
    rgc_kernel_thread *gatherer; // the thread that waits for the others to reach exact places
    uint64_t arrivals;           // counts those that have, so that it knows when to look again
    bool is_hurried;             // the current collection could not wait
    bool is_scan_counted;        // since the world stopped
    rgc_kernel_scans scans;
} rgc_kernel_state;

extern RGC_ABI_HIDDEN rgc_kernel_state rgc_kernel;

static inline rgc_kernel_thread *rgc_kernel_current(void)
{
    return (rgc_kernel_thread *)rgc_abi_thread();
}

static inline uint32_t rgc_kernel_world(void)
{
    return __atomic_load_n(&RhpTrapThreads, __ATOMIC_SEQ_CST);
}

static inline bool rgc_kernel_is_world_stopped(void)
{
    return (rgc_kernel_world() & RGC_WORLD_STOPPED) != 0;
}

static inline void *rgc_kernel_hook_argument(void)
{
    return rgc_kernel.config.heap.host;
}

static inline bool rgc_kernel_is_managed_code(uint64_t pc)
{
    gcinfo_bytes code = rgc_kernel.program.methods.code;
    return pc - code.address < code.size;
}

// Whether the thread's last interrupt came where GCInfo describes it.
static inline bool rgc_kernel_was_at_safe_stop(const rgc_kernel_thread *thread)
{
    uint64_t pc = __atomic_load_n(&thread->interrupted_pc, __ATOMIC_RELAXED);
    return stackwalk_is_safe_stop(&rgc_kernel.program.walker, pc);
}

// `saved` is what rgc_kernel_enter_interrupt was given.
static inline stackwalk_context rgc_kernel_interrupt_context(void *saved)
{
    return (stackwalk_context){.saved = saved,
                               .layout = rgc_kernel.config.interrupt_layout,
                               .stop = STACKWALK_INTERRUPTED};
}

static inline bool rgc_kernel_is_gathering_without(const rgc_kernel_thread *thread)
{
    const rgc_kernel_thread *gatherer = __atomic_load_n(&rgc_kernel.gatherer, __ATOMIC_RELAXED);
    return gatherer != NULL && gatherer != thread;
}

static inline void rgc_kernel_note_arrival(void)
{
    __atomic_fetch_add(&rgc_kernel.arrivals, 1, __ATOMIC_RELAXED);
}

#endif
