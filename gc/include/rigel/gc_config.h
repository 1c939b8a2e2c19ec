// What is chosen when the collector is compiled. The collector and every file that includes its
// headers must see the same choices.
#ifndef RIGEL_GC_CONFIG_H
#define RIGEL_GC_CONFIG_H

#define RGC_HEAP_BLOCKS 1   // the fastest; the only one with generations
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

// Each feature below is 0 or 1. One that is off leaves no code in a link that drops unused
// functions, and needs none of its hooks. RGC_MINIMAL=1 turns off all that are not named.
#ifndef RGC_MINIMAL
#define RGC_MINIMAL 0
#endif

// Minor collections, once the host gives a card table.
#ifndef RGC_GENERATIONS
#define RGC_GENERATIONS (!RGC_MINIMAL && RGC_HEAP == RGC_HEAP_BLOCKS)
#endif

// More than one thread, interrupt handlers that allocate, and helper threads for marking.
#ifndef RGC_THREADS
#define RGC_THREADS (!RGC_MINIMAL)
#endif

// Handles and finalizers.
#ifndef RGC_LIFETIME
#define RGC_LIFETIME (!RGC_MINIMAL)
#endif

// Events, pause times and counts of objects.
#ifndef RGC_STATISTICS
#define RGC_STATISTICS (!RGC_MINIMAL)
#endif

// Stress mode, poisoning and verification at each collection.
#ifndef RGC_DEBUGGING
#define RGC_DEBUGGING (!RGC_MINIMAL)
#endif

// rgc_config.limit and the counts of bytes. Only a bump heap without statistics can do without
// them, and RGC_MINIMAL leaves them on. While they are off, rgc_create refuses a limit.
#ifndef RGC_ACCOUNTING
#define RGC_ACCOUNTING 1
#endif

// The card table has 2^RGC_CARD_BITS bytes, each for 512 bytes of memory. Addresses wrap around it,
// so any size is correct; minor collections slow down once the heap spans more than it covers.
#ifndef RGC_CARD_BITS
#define RGC_CARD_BITS 22
#endif
#define RGC_CARD_SHIFT 9
#define RGC_CARD_COUNT (1 << RGC_CARD_BITS)

// The root of the blocks heap's directory has 2^RGC_DIRECTORY_BITS pointers, each for 2 MiB.
// Addresses wrap around it in the same way.
#ifndef RGC_DIRECTORY_BITS
#define RGC_DIRECTORY_BITS 12
#endif

#if RGC_GENERATIONS && RGC_HEAP != RGC_HEAP_BLOCKS
#error "Only the blocks heap has generations"
#endif
#if !RGC_ACCOUNTING && (RGC_HEAP != RGC_HEAP_BUMP || RGC_STATISTICS)
#error "Collecting and statistics need RGC_ACCOUNTING"
#endif
#if RGC_CARD_BITS < 6
#error "The card table must cover at least one block"
#endif
#if RGC_OBJECTS == RGC_OBJECTS_METHOD_TABLE && __SIZEOF_POINTER__ != 8
#error "MethodTable objects need a 64-bit target"
#endif

#endif
