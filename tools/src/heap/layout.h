// What a collector's own records say of its heap. This is all that a reader of one kind of heap has
// to give: everything else works from objects, whose form is the compiler's.
#ifndef TOOL_HEAP_LAYOUT_H
#define TOOL_HEAP_LAYOUT_H

#include "process/runtime.h"

// Objects that follow each other with nothing between them but free ones.
typedef struct heap_run {
    uint64_t start;
    uint64_t end;
    uint64_t stride; // from one object to the next, or zero if that is each object's size
    bool is_frozen;  // they are the compiler's or the runtime's, and are never collected
} heap_run;

typedef enum handle_kind {
    HANDLE_WEAK,
    HANDLE_WEAK_LONG,
    HANDLE_STRONG,
    HANDLE_PINNED,
    HANDLE_COUNTED, // strong while native code holds a count
    HANDLE_DEPENDENT,
    HANDLE_KINDS,
} handle_kind;

// By the runtime's number for a type of handle, which every collector keeps.
static inline handle_kind handle_kind_of_type(uint32_t type)
{
    static const handle_kind kinds[] = {HANDLE_WEAK,      HANDLE_WEAK_LONG, HANDLE_STRONG,
                                        HANDLE_PINNED,    HANDLE_STRONG,    HANDLE_COUNTED,
                                        HANDLE_DEPENDENT, HANDLE_PINNED,    HANDLE_STRONG,
                                        HANDLE_WEAK,      HANDLE_WEAK,      HANDLE_COUNTED};
    return type < COUNT_OF(kinds) ? kinds[type] : HANDLE_STRONG;
}

typedef struct heap_handle {
    uint64_t address;
    uint64_t target;
    uint64_t dependent; // what a dependent handle keeps alive for as long as its target is
    handle_kind kind;
} heap_handle;

typedef struct heap_layout {
    const char *collector; // its name, or null if no reader knows the heap
    bool is_collecting;    // so objects may be half moved or half swept
    bool lacks_runs;       // some of the records that list them are missing
    VECTOR(heap_run) runs;
    VECTOR(heap_handle) handles;  // those that hold something
    address_list finalizer_queue; // the objects whose finalizers are due
} heap_layout;

// A reader returns false, having added nothing, if the process does not have its collector. It
// reports records that are damaged or missing as errors, and gives the rest.
typedef bool (*heap_reader)(const process *target, const runtime_thread_list *threads,
                            heap_layout *layout);

// Microsoft's workstation and server collectors.
bool read_stock_heap(const process *target, const runtime_thread_list *threads,
                     heap_layout *layout);

bool read_rigel_heap(const process *target, const runtime_thread_list *threads,
                     heap_layout *layout);

#endif
