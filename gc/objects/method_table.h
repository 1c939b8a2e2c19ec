// NativeAOT's objects. A GCDesc grows downwards from its MethodTable and starts with a count.
// A positive count is of series; a negative one is of the steps that make up one array element.
#ifndef RIGEL_GC_METHOD_TABLE_H
#define RIGEL_GC_METHOD_TABLE_H

#include "objects.h"

typedef struct rgc_series {
    uintptr_t size_less_object_size;
    uintptr_t offset;
} rgc_series;

typedef struct rgc_element_step {
    uint32_t references;
    uint32_t skipped_bytes;
} rgc_element_step;

enum {
    // Bit 30 of the 32 bits before the object, which is the runtime's "finalizer has run".
    RGC_SUPPRESSION_BIT = 0x40,
    // An interior pointer is looked up this far back: one past the end is the next slot's start.
    RGC_INTERIOR_BIAS = 1,
};

static inline uint32_t rgc_type_flags(rgc_type type, uint32_t references_flag)
{
    return (type->flags & references_flag ? RGC_REFERENCES : 0) |
           (type->flags & RGC_TYPE_HAS_FINALIZER ? RGC_FINALIZABLE : 0);
}

static inline bool rgc_type_is_critical(rgc_type type)
{
    uint32_t relevant = RGC_TYPE_HAS_ELEMENTS | RGC_TYPE_HAS_CRITICAL_FINALIZER;
    return (type->flags & relevant) == RGC_TYPE_HAS_CRITICAL_FINALIZER;
}

static inline bool rgc_type_has_elements(rgc_type type)
{
    return (type->flags & RGC_TYPE_HAS_ELEMENTS) != 0;
}

static inline bool rgc_type_is_plausible(rgc_type type)
{
    return (uintptr_t)type >= RGC_PAGE_SIZE && (uintptr_t)type % RGC_GRANULE == 0;
}

static inline uint32_t rgc_references_flag(uint32_t dotnet_version)
{
    return dotnet_version == 8 ? RGC_TYPE_HAS_REFERENCES_IN_8 : RGC_TYPE_HAS_REFERENCES;
}

HOT_INLINE size_t rgc_object_size(const rgc_object *object)
{
    rgc_type type = object->type;
    return rgc_type_has_elements(type) ? rgc_size_of(type, object->length) : type->base_size;
}

static inline uint8_t *rgc_suppression_byte(rgc_object *object)
{
    return (uint8_t *)object - 1;
}

HOT_INLINE void rgc_each_word(uintptr_t start, uintptr_t end, uintptr_t from, uintptr_t to,
                              rgc_place_visitor visit, void *context)
{
    end = end < to ? end : to;
    for (uintptr_t place = start > from ? start : from; place < end; place += sizeof(void *)) {
        visit(context, (rgc_reference *)place);
    }
}

HOT_INLINE void rgc_each_element_reference(const rgc_object *object, size_t size, uintptr_t from,
                                           uintptr_t to, rgc_place_visitor visit, void *context)
{
    const intptr_t *description = (const intptr_t *)object->type;
    const rgc_element_step *steps = (const rgc_element_step *)&description[-2];
    intptr_t last_step = description[-1];
    uintptr_t place = (uintptr_t)object + (uintptr_t)description[-2];
    uintptr_t end = (uintptr_t)object + size - RGC_HEADER_SIZE;
    if (from > place) {
        size_t element_size = (uint16_t)object->type->flags;
        place += (from - place) / element_size * element_size;
    }
    while (place < end && place < to) {
        for (intptr_t step = -1; step >= last_step; step--) {
            uintptr_t stop = place + steps[step].references * sizeof(void *);
            rgc_each_word(place, stop, from, to, visit, context);
            place = stop + steps[step].skipped_bytes;
        }
    }
}

HOT_INLINE void rgc_each_reference(const rgc_object *object, size_t size, uintptr_t from,
                                   uintptr_t to, rgc_place_visitor visit, void *context)
{
    const intptr_t *count = (const intptr_t *)object->type - 1;
    if (*count < 0) {
        rgc_each_element_reference(object, size, from, to, visit, context);
        return;
    }
    const rgc_series *series = (const rgc_series *)count;
    const rgc_series *last = series - *count;
    do {
        series--;
        uintptr_t start = (uintptr_t)object + series->offset;
        uintptr_t end = start + series->size_less_object_size + size;
        rgc_each_word(start, end, from, to, visit, context);
    } while (series > last);
}

#endif
