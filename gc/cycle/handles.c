// The functions of rigel/gc_lifetime.h.
#include "heap.h"

#if RGC_LIFETIME

rgc_handle *rgc_handle_new(rgc_heap *heap, rgc_handle_kind kind, void *target, void *secondary)
{
    uintptr_t entered = rgc_enter(heap);
    rgc_handle *handle = rgc_new_entry(&heap->lifetime, kind);
    if (handle != NULL) {
        rgc_handle_set(heap, handle, target);
        if (kind == RGC_HANDLE_DEPENDENT) {
            rgc_handle_set_secondary(heap, handle, secondary);
        }
    }
    rgc_leave(heap, entered);
    return handle;
}

bool rgc_register_finalizer(rgc_heap *heap, void *object)
{
    if (rgc_take_suppression(object)) {
        return true;
    }
#if RGC_COLLECTS
    return rgc_handle_new(heap, (rgc_handle_kind)RGC_FINALIZER_ENTRY, object, NULL) != NULL;
#else
    (void)heap;
    return true;
#endif
}

#endif

void rgc_handle_free(rgc_heap *heap, rgc_handle *handle)
{
    rgc_free_entry(&heap->lifetime, handle);
}

rgc_handle_kind rgc_handle_get_kind(const rgc_handle *handle)
{
    return (rgc_handle_kind)rgc_page_of(handle)->kind;
}

void *rgc_handle_get(const rgc_handle *handle)
{
    return RGC_ACQUIRE(&handle->target);
}

void *rgc_handle_get_secondary(const rgc_handle *handle)
{
    if (rgc_handle_get_kind(handle) != RGC_HANDLE_DEPENDENT) {
        return NULL;
    }
    return RGC_ACQUIRE(&((const rgc_ephemeron *)handle)->secondary);
}

void rgc_handle_set(rgc_heap *heap, rgc_handle *handle, void *target)
{
    rgc_store_in_entry(&heap->lifetime, handle, &handle->target, target);
}

void rgc_handle_set_secondary(rgc_heap *heap, rgc_handle *handle, void *secondary)
{
    if (rgc_handle_get_kind(handle) == RGC_HANDLE_DEPENDENT) {
        rgc_store_in_entry(&heap->lifetime, handle, &((rgc_ephemeron *)handle)->secondary,
                           secondary);
    }
}

void *rgc_handle_compare_exchange(rgc_heap *heap, rgc_handle *handle, void *target, void *expected)
{
    if (RGC_REPLACE(&handle->target, &expected, target)) {
        rgc_note_entry_store(&heap->lifetime, handle, target);
    }
    return expected;
}

// Returns null if the queues are empty, and otherwise the object, suppressed or not.
static void *take_queued_object(rgc_heap *heap)
{
    uintptr_t entered = rgc_enter(heap);
    rgc_handle *entry = rgc_dequeue_finalizer(&heap->lifetime.queues);
    void *object = NULL;
    if (entry != NULL) {
        object = rgc_handle_get(entry);
        rgc_free_entry(&heap->lifetime, entry);
    }
    rgc_leave(heap, entered);
    return object;
}

void *rgc_next_finalizable(rgc_heap *heap)
{
    void *object = take_queued_object(heap);
    while (object != NULL && rgc_take_suppression(object)) {
        object = take_queued_object(heap);
    }
    return object;
}
