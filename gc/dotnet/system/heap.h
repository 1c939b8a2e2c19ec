// The one heap of a .NET program, and the machine that it is on.
//
// This folder is System.GC, written once. The stock runtime reaches it through the tables in
// hosts/nativeaot, and a class library with no runtime through the functions in dotnet/exports.
// Unless a function is said to wait, it takes no lock, so a thread that has saved no transition
// frame may call it.
#ifndef RIGEL_GC_DOTNET_HEAP_H
#define RIGEL_GC_DOTNET_HEAP_H

#include <rigel/gc_abi.h>
#include <rigel/gc_host.h>

enum {
    RGC_PERCENT = 100,
    RGC_NANOSECONDS_PER_TICK = 100, // of a TimeSpan
    RGC_NANOSECONDS_PER_MILLISECOND = 1000 * 1000,
    RGC_FROZEN_GENERATION = INT32_MAX,
};

typedef struct rgc_dotnet_machine {
    uint64_t physical_memory;   // or the container's; zero if the host does not know
    uint32_t high_load_percent; // the share of it from which the class library trims its caches
} rgc_dotnet_machine;

enum {
    RGC_USUAL_HIGH_LOAD_PERCENT = 90
};

extern RGC_ABI_HIDDEN rgc_heap *rgc_dotnet_heap;

RGC_ABI_HIDDEN void rgc_dotnet_set_heap(rgc_heap *heap);
RGC_ABI_HIDDEN void rgc_dotnet_set_machine(rgc_dotnet_machine machine);

// The calling thread need not be attached.
RGC_ABI_HIDDEN rgc_statistics rgc_dotnet_statistics(void);

RGC_ABI_HIDDEN int32_t rgc_dotnet_generation_of(const void *object);

// Zero if there is none.
RGC_ABI_HIDDEN uint64_t rgc_dotnet_hard_limit(void);

// Where the host does not know it, the hard limit stands in, and failing that the address space.
RGC_ABI_HIDDEN uint64_t rgc_dotnet_physical_memory(void);

// The most that the heap could come to hold.
RGC_ABI_HIDDEN uint64_t rgc_dotnet_available_memory(void);

RGC_ABI_HIDDEN uint32_t rgc_dotnet_high_load_percent(void);

// For a call that a class library may make too early.
static inline rgc_heap *rgc_dotnet_started_heap(void)
{
    if (rgc_dotnet_heap == NULL) {
        rgc_host_panic(NULL, "the collector was called before the heap was started", NULL);
    }
    return rgc_dotnet_heap;
}

// rgc_config.host
static inline void *rgc_dotnet_host(void)
{
    return rgc_get_config(rgc_dotnet_started_heap())->host;
}

static inline uintptr_t rgc_dotnet_enter(void)
{
    return rgc_host_enter_critical(rgc_dotnet_host());
}

static inline void rgc_dotnet_leave(uintptr_t entered)
{
    rgc_host_leave_critical(rgc_dotnet_host(), entered);
}

static inline uint64_t rgc_dotnet_now(void)
{
    return rgc_host_nanoseconds(rgc_dotnet_host());
}

#endif
