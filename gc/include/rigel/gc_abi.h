// The helpers that ILC's code calls, for x64 (System V) and arm64 with an ELF assembler. A host
// compiles the files of gc/abi that it needs; each stands alone.
//
// barriers.c     RhpAssignRef, RhpCheckedAssignRef, RhpByRefAssignRef (each ending in Arm64
//                there), RhpCheckedLockCmpXchg, RhpCheckedXchg and the card table. They keep the
//                stock register contracts and define the stock labels, so they can stand in for the
//                runtime's WriteBarriers object. The store barriers fault on their first
//                instruction.
// bulk_move.c    RhBulkMoveWithWriteBarrier.
// allocators.c   RhpNewFast, RhNewString, RhpNewArray, RhpNewArrayFast and RhpNewPtrArrayFast. When
//                its cursor has no room, each jumps to its miss routine with the arguments, the
//                stack and the return address as it found them.
// entries.c      For a host with no .NET runtime: the miss routines, RhpNewFinalizable and
//                RhpCollect, with a weak RhCollect. They set rgc_thread.caller, and need
//                rigel-stackwalk's headers.
// statics.c      For the same: rgc_abi_start_module. It needs rigel-gcinfo.
//
// Barriers and allocators are leaves that never move the stack pointer. A collection may interrupt
// them, and the bulk move, at any instruction if it scans the thread's registers conservatively.
// An interrupt handler that allocates needs an rgc_thread of its own.
#ifndef RIGEL_GC_ABI_H
#define RIGEL_GC_ABI_H

#include <rigel/gc.h>

#ifdef __cplusplus
extern "C" {
#endif

// --- Choices, made when gc/abi is compiled

// Where the current rgc_thread is. The initial-exec thread-local variable rgc_current_thread:
#define RGC_ABI_THREAD_IN_TLS 1
// Where the global variable rgc_abi_thread_pointer points, for one CPU whose scheduler sets it:
#define RGC_ABI_THREAD_IN_VARIABLE 2
// Where the word at %gs:RGC_ABI_GS_OFFSET points on x64, or TPIDR_EL1 does on arm64:
#define RGC_ABI_THREAD_IN_CPU 3
#ifndef RGC_ABI_THREAD
#define RGC_ABI_THREAD RGC_ABI_THREAD_IN_TLS
#endif
#ifndef RGC_ABI_GS_OFFSET
#define RGC_ABI_GS_OFFSET 0
#endif
// For any other place, define RGC_ABI_LOAD_THREAD as a string of assembly that leaves the address
// in r11 or x9. It may also change the flags, and r10 or x10.

// What goes before the names of the allocators and the bulk move, such as __wrap_.
#ifndef RGC_ABI_PREFIX
#define RGC_ABI_PREFIX
#endif

// What goes before an allocator's name to give its miss routine's, such as __real_.
#ifndef RGC_ABI_MISS_PREFIX
#define RGC_ABI_MISS_PREFIX rgc_miss_
#endif

// The release whose array allocators to define: RhpNewArray up to 9, the other two from 10.
// Zero means all of them.
#ifndef RGC_ABI_RELEASE
#define RGC_ABI_RELEASE 0
#endif

// --- What gc/abi defines

#define RGC_ABI_HIDDEN __attribute__((visibility("hidden")))

// For rgc_config.cards. Without RGC_GENERATIONS it has one byte and is never used.
extern RGC_ABI_HIDDEN uint8_t rgc_abi_cards[];

// The bounds of the code, for a stackwalk_stub of kind STACKWALK_STUB_LEAF.
extern RGC_ABI_HIDDEN const char rgc_abi_barriers_start[], rgc_abi_barriers_end[];
extern RGC_ABI_HIDDEN const char rgc_abi_allocators_start[], rgc_abi_allocators_end[];

// The current thread, found as the allocators find it.
rgc_thread *rgc_abi_thread(void);

// Allocates the objects that hold a module's GC statics, holds each by a strong handle, and
// registers its frozen objects with `frozen`, which must stay in place. `header` is the module's
// ReadyToRun header; the module must not be dehydrated. Returns false if memory runs out, or if
// that is no such header.
bool rgc_abi_start_module(rgc_thread *thread, const void *header, rgc_range *frozen);

// --- What a host that uses entries.c defines
//
// This, and rgc_host_panic of rigel/gc_host.h.

typedef enum rgc_abi_failure {
    RGC_ABI_OUT_OF_MEMORY,
    RGC_ABI_OVERFLOW, // an array's length is negative or above INT32_MAX
} rgc_abi_failure;

// Throws, or ends the program. `caller` is the stackwalk_registers of the code that allocated.
// What the thread allocates while it throws may draw on rgc_config.reserve. If the throw keeps
// failing for lack of memory, the collector panics.
__attribute__((noreturn)) void rgc_host_allocation_failed(rgc_abi_failure failure, void *caller);

// For that hook: drops every frame below `caller` and calls `thrower`, as if the code that
// allocated had called it instead. So a C# method can throw from there, with no C frame in the way.
typedef void (*rgc_abi_thrower)(rgc_abi_failure failure);
__attribute__((noreturn)) void rgc_abi_throw_from(void *caller, rgc_abi_thrower thrower,
                                                  rgc_abi_failure failure);

// The bounds of that function, for a stackwalk_stub of kind STACKWALK_STUB_OPAQUE.
extern RGC_ABI_HIDDEN const char rgc_abi_throw_start[], rgc_abi_throw_end[];

#ifdef __cplusplus
}
#endif

#endif
