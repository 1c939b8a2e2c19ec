// For hunting a bug. Each function waits, and stops the world while it runs.
#ifndef RIGEL_GC_DEBUG_H
#define RIGEL_GC_DEBUG_H

#include <rigel/gc.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rgc_fault {
    const char *message; // null if all is well
    const void *object;  // or the handle
    const void *place;   // the field at fault, if it is one
} rgc_fault;

// Checks that each object fits its slot, that each reference and handle leads to a heap object or
// a frozen one, that the write barrier saw each reference from an old object to a young one, and
// that no frozen object refers to the heap. Returns the first fault.
rgc_fault rgc_verify(rgc_thread *thread);

typedef void (*rgc_object_visitor)(void *context, void *object, size_t slot_size);

// Visits every object that has not been freed. The visitor must not call a function that waits.
void rgc_walk(rgc_thread *thread, rgc_object_visitor visit, void *context);

// The object that a conservative root with this value would keep alive, or null.
void *rgc_find_object(rgc_thread *thread, const void *address);

// Visits each reference field of an object. This one does not wait.
void rgc_walk_references(const rgc_heap *heap, void *object,
                         void (*visit)(void *context, void **place), void *context);

#ifdef __cplusplus
}
#endif

#endif
