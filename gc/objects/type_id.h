// Objects without a header, which the host's layout function describes.
#ifndef RIGEL_GC_TYPE_ID_H
#define RIGEL_GC_TYPE_ID_H

#include "objects.h"

enum {
    RGC_SUPPRESSION_BIT = 1,
    RGC_INTERIOR_BIAS = 0, // one past the end is still inside the slot
};

static inline uint32_t rgc_type_flags(rgc_type type, uint32_t references_flag)
{
    (void)references_flag;
    const rgc_layout *layout = rgc_host_layout(type);
    return (layout->reference_count | layout->element_reference_count ? RGC_REFERENCES : 0) |
           (layout->flags & RGC_LAYOUT_FINALIZER ? RGC_FINALIZABLE : 0);
}

static inline bool rgc_type_is_critical(rgc_type type)
{
    uint32_t flags = rgc_host_layout(type)->flags;
    return (flags & RGC_LAYOUT_CRITICAL_FINALIZER) == RGC_LAYOUT_CRITICAL_FINALIZER;
}

static inline bool rgc_type_has_elements(rgc_type type)
{
    return rgc_host_layout(type)->element_size != 0;
}

static inline bool rgc_type_is_plausible(rgc_type type)
{
    (void)type;
    return true;
}

static inline uint32_t rgc_references_flag(uint32_t dotnet_version)
{
    (void)dotnet_version;
    return 0;
}

HOT_INLINE size_t rgc_object_size(const rgc_object *object)
{
    const rgc_layout *layout = rgc_host_layout(object->type);
    size_t length = layout->element_size != 0 ? object->length : 0;
    return layout->base_size + layout->element_size * length;
}

static inline uint8_t *rgc_suppression_byte(rgc_object *object)
{
    return (uint8_t *)object + rgc_object_size(object);
}

HOT_INLINE void rgc_each_word(uintptr_t from, uintptr_t to, rgc_place_visitor visit, void *context)
{
    for (uintptr_t place = from; place < to; place += sizeof(void *)) {
        visit(context, (rgc_reference *)place);
    }
}

// The two usual cases: all of a plain object, and an array of references. Returns false, visiting
// nothing, for any other.
HOT_INLINE bool rgc_each_usual_reference(const rgc_layout *layout, uintptr_t object, size_t size,
                                         uintptr_t from, uintptr_t to, rgc_place_visitor visit,
                                         void *context)
{
    const uint32_t *offsets = layout->references;
    uint32_t count = layout->reference_count;
    if (layout->element_size == 0 && from == 0 && to == UINTPTR_MAX) {
        for (uint32_t index = 0; index < count; index++) {
            visit(context, (rgc_reference *)(object + offsets[index]));
        }
        return true;
    }
    if (count == 0 && layout->element_size == sizeof(void *) &&
        layout->element_reference_count == 1) {
        uintptr_t first = object + layout->base_size;
        uintptr_t end = object + size;
        rgc_each_word(from > first ? from : first, to < end ? to : end, visit, context);
        return true;
    }
    return false;
}

// The object's own fields are visited first, and then each element's, by the same loop.
HOT_INLINE void rgc_each_reference(const rgc_object *object, size_t size, uintptr_t from,
                                   uintptr_t to, rgc_place_visitor visit, void *context)
{
    const rgc_layout *layout = rgc_host_layout(object->type);
    uintptr_t part = (uintptr_t)object;
#if RGC_FAST_PATHS
    if (rgc_each_usual_reference(layout, part, size, from, to, visit, context)) {
        return;
    }
#endif
    const uint32_t *offsets = layout->references;
    uint32_t count = layout->reference_count;
    uintptr_t end = part + size;
    uintptr_t element = part + layout->base_size;
    if (from > element && layout->element_size != 0) {
        element += (from - element) / layout->element_size * layout->element_size;
    }
    for (;;) {
        for (uint32_t index = 0; index < count; index++) {
            uintptr_t place = part + offsets[index];
            if (place >= from && place < to) {
                visit(context, (rgc_reference *)place);
            }
        }
        if (element >= end || element >= to || layout->element_reference_count == 0) {
            return;
        }
        offsets = layout->element_references;
        count = layout->element_reference_count;
        part = element;
        element += layout->element_size;
    }
}

#endif
