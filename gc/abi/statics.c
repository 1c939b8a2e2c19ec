// The collector's share of starting a module, which the runtime's own start-up code would do.
#include "statics.h"

#include <rigel/gc_lifetime.h>
#include <rigel/gcinfo_image.h>

enum {
    // In the low bits of a static base that has no object yet.
    BASE_IS_UNINITIALIZED = 1,
    BASE_HAS_INITIAL_DATA = 2,
};

static uintptr_t follow_offset(const void *place)
{
    int32_t offset = 0;
    __builtin_memcpy(&offset, place, sizeof offset);
    return (uintptr_t)place + (uintptr_t)(intptr_t)offset;
}

// A base starts as the offsets of its type and its initial data, and becomes the object's address.
static bool start_static_base(rgc_thread *thread, char *base)
{
    uintptr_t tagged_type = follow_offset(base);
    if (!(tagged_type & BASE_IS_UNINITIALIZED)) {
        return true;
    }
    rgc_type type =
        (rgc_type)(tagged_type & ~(uintptr_t)(BASE_IS_UNINITIALIZED | BASE_HAS_INITIAL_DATA));
    // The handle first: no collection may come between the allocation and the object's only root.
    rgc_handle *handle = rgc_handle_new(thread->heap, RGC_HANDLE_STRONG, NULL, NULL);
    void **object = handle != NULL ? rgc_new_array(thread, type, 0, RGC_PINNED) : NULL;
    if (object == NULL) {
        return false;
    }
    rgc_handle_set(thread->heap, handle, object);
    if (tagged_type & BASE_HAS_INITIAL_DATA) {
        // Its references are to frozen objects, so they need no barrier.
        __builtin_memcpy(object + 1, (const void *)follow_offset(base + sizeof(int32_t)),
                         type->base_size - RGC_HEADER_SIZE - sizeof(rgc_type));
    }
    *(void **)base = object;
    return true;
}

bool rgc_abi_add_frozen_objects(rgc_heap *heap, const void *header, rgc_range *frozen)
{
    gcinfo_section objects;
    if (gcinfo_find_loaded_section(header, GCINFO_SECTION_FROZEN_OBJECTS, &objects).status) {
        return false;
    }
    if (objects.size <= RGC_HEADER_SIZE) {
        return true;
    }
    *frozen = (rgc_range){.start = (char *)objects.address + RGC_HEADER_SIZE,
                          .size = objects.size - RGC_HEADER_SIZE};
    return rgc_add_frozen(heap, frozen);
}

bool rgc_abi_start_module(rgc_thread *thread, const void *header, rgc_range *frozen)
{
    gcinfo_section bases;
    if (gcinfo_find_loaded_section(header, GCINFO_SECTION_GC_STATICS, &bases).status ||
        !rgc_abi_add_frozen_objects(thread->heap, header, frozen)) {
        return false;
    }
    for (size_t offset = 0; offset < bases.size; offset += sizeof(int32_t)) {
        const char *entry = (const char *)bases.address + offset;
        if (!start_static_base(thread, (char *)follow_offset(entry))) {
            return false;
        }
    }
    return true;
}
