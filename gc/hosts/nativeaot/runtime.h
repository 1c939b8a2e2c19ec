// What we use of Microsoft's NativeAOT runtime, under its C++ names. Unless a release is named,
// each is the same in .NET 8 to 11; package/layouts has the facts that a publish checks.
//
// The runtime keeps its threads, its suspension and its exceptions; allocation, barriers, stack
// walks, handles and the heap are ours. A thread is cooperative while it may touch objects, and
// preemptive otherwise; collections wait only for the first kind. The runtime calls in three ways:
// - cooperative with a transition frame (allocating, collecting), which may take the heap's lock;
// - preemptive, which may as well;
// - cooperative with no frame (handles, most queries), which must not, but sees no collection.
#ifndef RIGEL_GC_NATIVEAOT_RUNTIME_H
#define RIGEL_GC_NATIVEAOT_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SYMBOL(name) __asm__(name)
#define EE(name) SYMBOL("_ZN15GCToEEInterface" name)
#define OS(name) SYMBOL("_ZN15GCToOSInterface" name)
#define EVENT_SINK(name) SYMBOL("_ZN16GCToCLREventSink" name)

// A C++ object with virtual functions. Each takes the object first.
typedef void (*virtual_function)(void);
typedef struct virtual_object {
    virtual_function *functions;
} virtual_object;
#define VIRTUAL(function) ((virtual_function)(function))

enum {
    SUSPEND_FOR_GC = 1,
    WORKSTATION_HEAP = 1,
};

extern uint32_t g_heap_type;
extern uintptr_t g_lowest_address, g_highest_address;

// --- Threads

// Returns whether the thread was in cooperative mode. Its deferred transition frame must be set.
bool ee_enable_preemptive(void) EE("18EnablePreemptiveGCEv");
void ee_disable_preemptive(void) EE("19DisablePreemptiveGCEv");
void *ee_current_thread(void) EE("9GetThreadEv");
void ee_suspend(int reason) EE("9SuspendEEE14SUSPEND_REASON");
void ee_restart(bool finished) EE("9RestartEEEb");

// --- Roots

typedef struct scan_context {
    void *thread;
    int thread_number;
    int thread_count;
    uintptr_t stack_limit;
    bool is_marking;
    bool is_concurrent;
    void *unused[2];
    int root_kind;
} scan_context;

// The flags are STACKWALK_ROOT_INTERIOR and STACKWALK_ROOT_PINNED.
typedef void (*stock_visitor)(void **slot, scan_context *context, uint32_t flags);

// Reports each thread's statics, and calls Thread::GcScanRoots for its stack.
void ee_scan_roots(stock_visitor visit, int generation, int oldest, scan_context *context)
    EE("11GcScanRootsEPFvPP6ObjectP11ScanContextjEiiS4_");

// --- A collection's stages

void ee_collection_starts(int generation, int oldest) EE("11GcStartWorkEii");
void ee_marking_ended(int generation, int oldest, scan_context *context)
    EE("16AfterGcScanRootsEiiP11ScanContext");
void ee_collection_ended(int generation) EE("6GcDoneEi");
bool ee_finalize_eagerly(void *object) EE("14EagerFinalizedEP6Object");
bool ee_has_counted_references(void *object) EE("25RefCountedHandleCallbacksEP6Object");
void ee_wake_finalizer(bool has_work) EE("18EnableFinalizationEb");

// What the finalizer thread calls besides finalizers.
typedef struct finalizer_work {
    struct finalizer_work *next;
    void (*callback)(struct finalizer_work *work);
    bool is_scheduled;
    bool is_abandoned;
} finalizer_work;

typedef struct frozen_segment_info {
    char *memory;
    size_t first_object;
    size_t allocated;
} frozen_segment_info;

// --- Tracing. Each does nothing unless a session has asked for its event.

void *ee_event_sink(void) EE("9EventSinkEv");
void fire_triggered(void *sink, uint32_t reason) EVENT_SINK("15FireGCTriggeredEj");
void fire_start(void *sink, uint32_t number, uint32_t generation, uint32_t reason, uint32_t type)
    EVENT_SINK("14FireGCStart_V2Ejjjj");
void fire_end(void *sink, uint32_t number, uint32_t generation) EVENT_SINK("12FireGCEnd_V1Ejj");
void fire_heap_statistics(void *sink, uint64_t size_0, uint64_t promoted_0, uint64_t size_1,
                          uint64_t promoted_1, uint64_t size_2, uint64_t promoted_2,
                          uint64_t size_large, uint64_t promoted_large, uint64_t size_pinned,
                          uint64_t promoted_pinned, uint64_t finalizer_bytes,
                          uint64_t finalizer_count, uint32_t pinned_objects, uint32_t sync_blocks,
                          uint32_t handles) EVENT_SINK("18FireGCHeapStats_V2Emmmmmmmmmmmmjjj");

typedef struct traced_settings {
    size_t hard_limit;
    size_t large_object_threshold;
    size_t physical_memory;
    size_t smallest_budget;
    size_t largest_budget;
    uint32_t high_memory_percent;
    bool is_concurrent;
    bool has_large_pages;
    bool has_frozen_segments;
    bool is_limit_configured;
    bool has_no_affinity;
} traced_settings;

// --- Settings and the machine. These know of containers.

// Reads DOTNET_<name> from the environment, or else the program's runtime configuration.
bool ee_read_setting(const char *name, const char *configuration_key, int64_t *value)
    EE("17GetIntConfigValueEPKcS1_Pl");
uint32_t ee_processor_count(void) EE("25GetCurrentProcessCpuCountEv");

__attribute__((weak)) uint64_t os_physical_memory(bool *is_restricted)
    OS("22GetPhysicalMemoryLimitEPb");
__attribute__((weak)) uint64_t os_physical_memory_8(bool *is_restricted, bool refresh)
    OS("22GetPhysicalMemoryLimitEPbb");
void os_memory_status(uint64_t restricted_limit, uint32_t *load_percent, uint64_t *available,
                      uint64_t *available_swap) OS("15GetMemoryStatusEmPjPmS1_");

#endif
