#include "weak_references.h"

#include "../system/heap.h"

#include <rigel/gc_lifetime.h>

enum {
    // ILC sets this MethodTable flag for System.WeakReference and WeakReference<T> alone.
    TYPE_HAS_EAGER_FINALIZER = 0x1,
    // In the low bits of the handle.
    WEAK_TRACKS_RESURRECTION = 0x1,
    WEAK_TAGS = 0x3,
};

typedef struct weak_reference {
    rgc_type type;
    uintptr_t tagged_handle;
} weak_reference;

// A private class library may give that name to a class with other fields.
static bool is_weak_reference(rgc_type type)
{
    return (type->flags & (RGC_TYPE_HAS_ELEMENTS | TYPE_HAS_EAGER_FINALIZER)) ==
               TYPE_HAS_EAGER_FINALIZER &&
           type->base_size == RGC_HEADER_SIZE + sizeof(weak_reference);
}

bool rgc_dotnet_finalize_weak_reference(void *object)
{
    weak_reference *weak = object;
    if (!is_weak_reference(weak->type)) {
        return false;
    }
    // There is none if the constructor threw, or never ran.
    rgc_handle *handle = (rgc_handle *)(weak->tagged_handle & ~(uintptr_t)WEAK_TAGS);
    if (handle != NULL) {
        rgc_handle_free(rgc_dotnet_heap, handle);
    }
    weak->tagged_handle &= WEAK_TRACKS_RESURRECTION;
    return true;
}
