// Handles and finalizers, by .NET's rules. They need RGC_LIFETIME.
//
// Nothing here takes the heap's lock or collects, and only a growing table calls the host for
// memory. A collection may interrupt any of it, on the terms of rgc_try_allocate, except that
// entries are taken from the table and the queue inside a critical region.
#ifndef RIGEL_GC_LIFETIME_H
#define RIGEL_GC_LIFETIME_H

#include <rigel/gc.h>

#ifdef __cplusplus
extern "C" {
#endif

// Private: without the lifetime rules an entry would be accepted, and never looked at.
#if RGC_LIFETIME
#define RGC_NEEDS_LIFETIME
#else
#define RGC_NEEDS_LIFETIME __attribute__((unavailable("this needs -DRGC_LIFETIME=1")))
#endif

// The values are the runtime's.
typedef enum rgc_handle_kind {
    RGC_HANDLE_SHORT_WEAK = 0, // cleared before the target's finalizer runs
    RGC_HANDLE_LONG_WEAK = 1,  // cleared once the target cannot be resurrected
    RGC_HANDLE_STRONG = 2,
    RGC_HANDLE_PINNED = 3,
    RGC_HANDLE_COUNTED = 5,   // strong while rgc_config.is_counted says so, else long weak
    RGC_HANDLE_DEPENDENT = 6, // long weak, and keeps the secondary alive while the target is
} rgc_handle_kind;

// A handle's first word is its target, and may be read directly. When the target dies the handle
// is cleared; it stays allocated.
typedef struct rgc_handle rgc_handle;

// `secondary` is for dependent handles. Returns null if the table cannot grow.
RGC_NEEDS_LIFETIME
rgc_handle *rgc_handle_new(rgc_heap *heap, rgc_handle_kind kind, void *target, void *secondary);
void rgc_handle_free(rgc_heap *heap, rgc_handle *handle);

rgc_handle_kind rgc_handle_get_kind(const rgc_handle *handle);
void *rgc_handle_get(const rgc_handle *handle);
void *rgc_handle_get_secondary(const rgc_handle *handle);
void rgc_handle_set(rgc_heap *heap, rgc_handle *handle, void *target);
void rgc_handle_set_secondary(rgc_heap *heap, rgc_handle *handle, void *secondary);

// Sets the target if it is `expected`. Returns what it was.
void *rgc_handle_compare_exchange(rgc_heap *heap, rgc_handle *handle, void *target, void *expected);

// GC.SuppressFinalize: the object's next finalization is skipped, even if it is already queued.
void rgc_suppress_finalizer(void *object);

// GC.ReRegisterForFinalize: undoes a suppression, or else registers the object once more. Returns
// false if there is no memory for that.
RGC_NEEDS_LIFETIME
bool rgc_register_finalizer(rgc_heap *heap, void *object);

// Takes an object whose finalizer the caller should now run, or returns null. Critical finalizers
// come last. The queue keeps its objects alive; the caller must do so for this one.
void *rgc_next_finalizable(rgc_heap *heap);

#ifdef __cplusplus
}
#endif

#endif
