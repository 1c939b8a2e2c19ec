// What is chosen when the collector is compiled. The collector and every file that includes its
// headers must see the same choices, or the program fails to link.
#ifndef RIGEL_GC_CONFIG_H
#define RIGEL_GC_CONFIG_H

#define RGC_HEAP_BLOCKS 1   // the fastest; the only one with generations and compaction
#define RGC_HEAP_SEGMENTS 2 // little code, for small or scattered memory
#define RGC_HEAP_BUMP 3     // never collects
#ifndef RGC_HEAP
#define RGC_HEAP RGC_HEAP_BLOCKS
#endif

#define RGC_OBJECTS_METHOD_TABLE 1 // NativeAOT's objects, on 64-bit targets
#define RGC_OBJECTS_TYPE_ID 2      // a 32-bit type id, which rgc_host_layout explains
#ifndef RGC_OBJECTS
#define RGC_OBJECTS RGC_OBJECTS_METHOD_TABLE
#endif

// Each switch below is 0 or 1. One that is off removes a module, and needs none of its hooks.
// RGC_MINIMAL=1 turns off all that are not named.
#ifndef RGC_MINIMAL
#define RGC_MINIMAL 0
#endif

// Private: the switches' defaults.
#if RGC_MINIMAL
#define RGC_BY_DEFAULT 0
#else
#define RGC_BY_DEFAULT 1
#endif
#if RGC_HEAP == RGC_HEAP_BLOCKS
#define RGC_WITH_BLOCKS RGC_BY_DEFAULT
#else
#define RGC_WITH_BLOCKS 0
#endif

// Minor collections, once the host gives a card table.
#ifndef RGC_GENERATIONS
#define RGC_GENERATIONS RGC_WITH_BLOCKS
#endif

// Moving objects together, once the host allows it.
#ifndef RGC_COMPACTION
#define RGC_COMPACTION RGC_WITH_BLOCKS
#endif

// More than one thread, interrupt handlers that allocate, and helper threads for marking.
#ifndef RGC_THREADS
#define RGC_THREADS RGC_BY_DEFAULT
#endif

// Handles and finalizers.
#ifndef RGC_LIFETIME
#define RGC_LIFETIME RGC_BY_DEFAULT
#endif

// Events, pause times and counts of objects.
#ifndef RGC_STATISTICS
#define RGC_STATISTICS RGC_BY_DEFAULT
#endif

// Stress mode, poisoning and verification at each collection.
#ifndef RGC_DEBUGGING
#define RGC_DEBUGGING RGC_BY_DEFAULT
#endif

// Care for scarce memory: the reserve, discarding pages, and collecting sooner near a limit.
#ifndef RGC_RATIONING
#define RGC_RATIONING RGC_BY_DEFAULT
#endif

// Short cuts that give the same results as the general code, sooner.
#ifndef RGC_FAST_PATHS
#define RGC_FAST_PATHS RGC_BY_DEFAULT
#endif

// The card table has 2^RGC_CARD_BITS bytes, each for 512 bytes of memory. Addresses wrap around it,
// so any size is correct; minor collections slow down once the heap spans more than it covers.
#ifndef RGC_CARD_BITS
#define RGC_CARD_BITS 22
#endif
#define RGC_CARD_SHIFT 9
#define RGC_CARD_SIZE (1 << RGC_CARD_SHIFT)
#define RGC_CARD_COUNT (1 << RGC_CARD_BITS)

// The root of the blocks heap's directory has 2^RGC_DIRECTORY_BITS pointers, each for 2 MiB.
// Addresses wrap around it in the same way.
#ifndef RGC_DIRECTORY_BITS
#define RGC_DIRECTORY_BITS 12
#endif

#if (RGC_GENERATIONS || RGC_COMPACTION) && RGC_HEAP != RGC_HEAP_BLOCKS
#error "Only the blocks heap has generations and compaction"
#endif
#if RGC_CARD_BITS < 6
#error "The card table must cover at least one block"
#endif
#if RGC_OBJECTS == RGC_OBJECTS_METHOD_TABLE && __SIZEOF_POINTER__ != 8
#error "MethodTable objects need a 64-bit target"
#endif

// Private: the collector defines one symbol whose name spells out its choices, and each file that
// includes this header refers to the name that its own choices give. A linker that cannot find it
// is telling you that the two differ.
#define RGC_PASTE4(first, second, third, fourth) first##second##third##fourth
#define RGC_JOIN4(first, second, third, fourth) RGC_PASTE4(first, second, third, fourth)
#define RGC_CHOICES                                                                  \
    RGC_JOIN4(                                                                       \
        RGC_JOIN4(rgc_built_with_heap, RGC_HEAP, _objects, RGC_OBJECTS),             \
        RGC_JOIN4(_generations, RGC_GENERATIONS, _compaction, RGC_COMPACTION),       \
        RGC_JOIN4(_threads, RGC_THREADS, _lifetime, RGC_LIFETIME),                   \
        RGC_JOIN4(RGC_JOIN4(_statistics, RGC_STATISTICS, _debugging, RGC_DEBUGGING), \
                  RGC_JOIN4(_rationing, RGC_RATIONING, _fast_paths, RGC_FAST_PATHS), \
                  RGC_JOIN4(_card_bits, RGC_CARD_BITS, _directory_bits, RGC_DIRECTORY_BITS), ))

#ifdef __cplusplus
extern "C" {
#endif

extern const char RGC_CHOICES;

// An ELF linker that drops unused sections does not report what those lack, unless it retains them.
#if defined(__ELF__) && __has_attribute(retain)
__attribute__((retain))
#endif
__attribute__((used)) static const char *const rgc_expected_choices = &RGC_CHOICES;

#ifdef __cplusplus
}
#endif

#endif
