// The collector's share of starting a module, which the runtime's own start-up code would do.
#include <rigel/gc_abi.h>
#include <rigel/gc_lifetime.h>

typedef struct module_header {
    uint32_t signature;
    uint16_t major;
    uint16_t minor;
    uint32_t flags;
    uint16_t section_count;
    uint8_t section_size;
    uint8_t section_type;
} module_header;

typedef struct module_section {
    uint32_t id;
    uint32_t length; // from .NET 11; flags before
    char *start;
    char *end; // up to .NET 10
} module_section;

enum {
    GC_STATICS_SECTION = 201,
    FROZEN_OBJECTS_SECTION = 206,
    // In the low bits of a static base that has no object yet.
    BASE_IS_UNINITIALIZED = 1,
    BASE_HAS_INITIAL_DATA = 2,
};

static char *find_section(const module_header *header, uint32_t id, size_t *size)
{
    for (size_t index = 0; index < header->section_count; index++) {
        const module_section *section =
            (const module_section *)((const char *)(header + 1) + index * header->section_size);
        if (section->id == id) {
            bool has_end = header->section_size >= sizeof *section;
            *size = has_end ? (size_t)(section->end - section->start) : section->length;
            return section->start;
        }
    }
    *size = 0;
    return NULL;
}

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

bool rgc_abi_start_module(rgc_thread *thread, const void *header, rgc_range *frozen)
{
    size_t size = 0;
    char *objects = find_section(header, FROZEN_OBJECTS_SECTION, &size);
    if (size > RGC_HEADER_SIZE) {
        *frozen = (rgc_range){.start = objects + RGC_HEADER_SIZE, .size = size - RGC_HEADER_SIZE};
        if (!rgc_add_frozen(thread->heap, frozen)) {
            return false;
        }
    }
    const char *bases = find_section(header, GC_STATICS_SECTION, &size);
    for (size_t offset = 0; offset < size; offset += sizeof(int32_t)) {
        if (!start_static_base(thread, (char *)follow_offset(bases + offset))) {
            return false;
        }
    }
    return true;
}
