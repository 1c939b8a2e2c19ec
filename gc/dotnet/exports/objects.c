#include "objects.h"

#include "../../abi/exhaustion.h"
#include "../../objects/objects.h"
#include "../system/frozen.h"
#include "../system/heap.h"

enum {
    ALLOCATE_PINNED = 0x40 // the runtime's GC_ALLOC_PINNED_OBJECT_HEAP
};

// Null for no memory. `result` is in the caller's frame, and the object's only root from then on.
void RhAllocateNewArray(rgc_type type, uint32_t length, uint32_t flags, void **result)
{
    uintptr_t entered = rgc_dotnet_enter();
    uint32_t pinned = flags & ALLOCATE_PINNED ? RGC_PINNED : 0;
    *result =
        length <= INT32_MAX ? rgc_abi_allocate_array(rgc_abi_thread(), type, length, pinned) : NULL;
    rgc_dotnet_leave(entered);
}

void RhAllocateNewObject(rgc_type type, uint32_t flags, void **result)
{
    RhAllocateNewArray(type, 0, flags, result);
}

// By whole words, so that no collection sees half a reference.
void *RhpGcSafeZeroMemory(void *memory, size_t size)
{
    size_t words = (uintptr_t)memory % sizeof(void *) == 0 ? size / sizeof(void *) : 0;
    for (size_t index = 0; index < words; index++) {
        __atomic_store_n((rgc_reference *)memory + index, NULL, __ATOMIC_RELAXED);
    }
    __builtin_memset((void **)memory + words, 0, size - words * sizeof(void *));
    return memory;
}

// For the type loader, which copies a GCDesc. One for an array of structs has an offset too.
int32_t RhGetGCDescSize(rgc_type type)
{
    if (!(type->flags & rgc_abi_thread()->references_flag)) {
        return 0;
    }
    intptr_t count = ((const intptr_t *)type)[-1];
    size_t size = count > 0 ? (size_t)count * sizeof(rgc_series)
                            : sizeof(uintptr_t) + (size_t)-count * sizeof(rgc_element_step);
    return (int32_t)(sizeof count + size);
}

// --- Handles

// The other kinds serve COM and Java interop. The class library takes null for no memory.
rgc_handle *RhpHandleAlloc(void *object, uint32_t kind)
{
    return kind <= RGC_HANDLE_PINNED ? rgc_handle_new(rgc_dotnet_started_heap(), kind, object, NULL)
                                     : NULL;
}

rgc_handle *RhpHandleAllocDependent(void *primary, void *secondary)
{
    return rgc_handle_new(rgc_dotnet_started_heap(), RGC_HANDLE_DEPENDENT, primary, secondary);
}

void RhHandleFree(rgc_handle *handle)
{
    rgc_handle_free(rgc_dotnet_started_heap(), handle);
}

void *RhHandleGet(rgc_handle *handle)
{
    return rgc_handle_get(handle);
}

void *RhHandleGetDependent(rgc_handle *handle, void **secondary)
{
    void *primary = rgc_handle_get(handle);
    rgc_store(rgc_abi_cards, secondary, primary != NULL ? rgc_handle_get_secondary(handle) : NULL);
    return primary;
}

void RhHandleSet(rgc_handle *handle, void *object)
{
    rgc_handle_set(rgc_dotnet_started_heap(), handle, object);
}

void RhHandleSetDependentSecondary(rgc_handle *handle, void *secondary)
{
    rgc_handle_set_secondary(rgc_dotnet_started_heap(), handle, secondary);
}

// --- Frozen segments

rgc_range *RhRegisterFrozenSegment(char *start, size_t used, size_t committed, size_t reserved)
{
    (void)committed, (void)reserved;
    return rgc_dotnet_add_frozen(start + RGC_HEADER_SIZE, start + used);
}

void RhUpdateFrozenSegment(rgc_range *segment, char *used_end, char *committed_end)
{
    (void)committed_end;
    rgc_dotnet_grow_frozen(segment, used_end);
}

void RhUnregisterFrozenSegment(rgc_range *segment)
{
    rgc_dotnet_remove_frozen(segment);
}

// --- Finalizers

static bool is_finalizable_object(const rgc_object *object)
{
    return (object->type->flags & RGC_TYPE_HAS_FINALIZER) != 0;
}

void RhSuppressFinalize(void *object)
{
    if (is_finalizable_object(object)) {
        rgc_suppress_finalizer(object);
    }
}

bool RhReRegisterForFinalize(void *object)
{
    return !is_finalizable_object(object) ||
           rgc_register_finalizer(rgc_dotnet_started_heap(), object);
}
