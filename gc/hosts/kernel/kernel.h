// What the kernel host's files share.
//
// A thread is at rest, and may be scanned, while either of two fields is set: `transition`, when it
// is in native code, and `interrupted`, when an interrupt has saved its context. It clears the
// field and then reads RhpTrapThreads; a collector sets that and then reads the fields. So one of
// them always sees the other.
#ifndef RIGEL_GC_KERNEL_HOST_H
#define RIGEL_GC_KERNEL_HOST_H

#include <rigel/gc_kernel.h>
#include <rigel/gc_lifetime.h>
#include <rigel/stackwalk_entry.h>

#if !RGC_THREADS || !RGC_LIFETIME || !RGC_STATISTICS
#error "The kernel host needs RGC_THREADS, RGC_LIFETIME and RGC_STATISTICS"
#endif

// The bits of RhpTrapThreads, which compiled code polls.
enum {
    RGC_WORLD_STOPPED = 1,   // no thread may leave its rest
    RGC_WORLD_GATHERING = 2, // threads run on to exact places, and wait there if they can
};
extern uint32_t RhpTrapThreads;

#define RGC_NOT_IN_MANAGED_CODE ((void *)STACKWALK_NO_MANAGED_FRAMES)

typedef struct rgc_kernel_state {
    rgc_kernel_config config;
    rgc_heap *heap;
    uint64_t start_nanoseconds;
    stackwalk_program program;
    rgc_kernel_thread *gatherer; // the thread that waits for the others to reach exact places
    uint64_t arrivals;           // grows whenever it is worth its while to look again
    bool is_hurried;             // the current collection could not wait
    rgc_kernel_scans scans;
} rgc_kernel_state;

extern RGC_ABI_HIDDEN rgc_kernel_state rgc_kernel;

// RhRegisterForGCReporting's record, in the caller's frame.
typedef struct rgc_reported_frame {
    void *reserved;
    struct rgc_reported_frame *next;
    void **slots;
    uint32_t count;
    uint32_t are_interior;
} rgc_reported_frame;

// Where hijacked methods return to. Its bounds include an instruction before it.
extern RGC_ABI_HIDDEN const char rgc_kernel_trampoline[];
extern RGC_ABI_HIDDEN const char rgc_kernel_trampoline_start[], rgc_kernel_trampoline_end[];

static inline rgc_kernel_thread *rgc_kernel_current(void)
{
    return (rgc_kernel_thread *)rgc_abi_thread();
}

static inline uint32_t rgc_kernel_world(void)
{
    return __atomic_load_n(&RhpTrapThreads, __ATOMIC_SEQ_CST);
}

static inline void *rgc_kernel_hook_argument(void)
{
    return rgc_kernel.config.heap.host;
}

static inline uint64_t rgc_kernel_now(void)
{
    return rgc_host_nanoseconds(rgc_kernel_hook_argument());
}

static inline uintptr_t rgc_kernel_enter(void)
{
    return rgc_host_enter_critical(rgc_kernel_hook_argument());
}

static inline void rgc_kernel_leave(uintptr_t entered)
{
    rgc_host_leave_critical(rgc_kernel_hook_argument(), entered);
}

static inline rgc_statistics rgc_kernel_statistics(void)
{
    rgc_statistics statistics;
    rgc_get_statistics(rgc_abi_thread(), &statistics);
    return statistics;
}

// Whether the thread's last interrupt came where GCInfo describes it.
static inline bool rgc_kernel_was_at_safe_stop(const rgc_kernel_thread *thread)
{
    uint64_t pc = __atomic_load_n(&thread->interrupted_pc, __ATOMIC_RELAXED);
    return stackwalk_is_safe_stop(&rgc_kernel.program.walker, pc);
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

// --- cpu.c

void rgc_kernel_relax(void);
void rgc_kernel_set_current(rgc_kernel_thread *thread);

// --- transitions.c

// Whether the thread may let others run, given the state of interrupts outside its critical region.
bool rgc_kernel_can_yield(const rgc_kernel_thread *thread);

// Whether the thread should wait for a gathering to end before it goes on.
bool rgc_kernel_is_held(const rgc_kernel_thread *thread);

// For both, the thread is at rest with interrupts masked. The first yields once, or else spins.
void rgc_kernel_pass_time(rgc_kernel_thread *thread);
void rgc_kernel_wait_while_held(rgc_kernel_thread *thread);

// Clears one of the two fields that put a thread at rest, as soon as no collector relies on it.
void rgc_kernel_end_rest(void **field);

// Makes a transition frame of the registers that an entry point has saved.
void rgc_kernel_save_caller(rgc_kernel_thread *thread, stackwalk_registers *caller,
                            stackwalk_transition *frame);

// --- critical.c

// In a critical region: calls `action` with the current thread at rest. The world must not be
// stopped by another thread when it returns.
typedef void (*rgc_kernel_action)(rgc_kernel_thread *thread, void *argument);
void rgc_kernel_at_rest(rgc_kernel_action action, void *argument);

#endif
