// The records that Microsoft's runtime keeps of its threads, whichever collector it runs on.
#ifndef TOOL_RUNTIME_H
#define TOOL_RUNTIME_H

#include "process/process.h"

typedef struct runtime_thread {
    uint64_t address; // of its record
    uint64_t id;      // the kernel's, or in some releases the C library's
    uint64_t stack_low;
    uint64_t stack_high;
    // It allocates from the first to the second, so no object lies there yet.
    uint64_t allocation_pointer;
    uint64_t allocation_limit;
    uint64_t transition_frame; // zero while it runs managed code or the runtime's own
    uint64_t deferred_frame;   // the one that it left when it last called into the runtime
    uint64_t newest_exception; // the one that it is throwing or handling, or zero
    uint64_t statics;          // an array that holds other modules' thread statics, or zero
    uint64_t inlined_statics;  // a list, of which each node holds an object and then the next node
} runtime_thread;

typedef VECTOR(runtime_thread) runtime_thread_list;

// Lists the threads that have run managed code, oldest first. Reports an error if it cannot.
void list_runtime_threads(const process *target, runtime_thread_list *threads);

#endif
