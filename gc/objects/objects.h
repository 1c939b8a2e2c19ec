// What the collector asks of an object model. Everything is inline, for the marker's inner loop.
//
//   rgc_type_flags          RGC_REFERENCES and RGC_FINALIZABLE, as they apply to a type
//   rgc_type_is_critical    whether its finalizer runs after the others
//   rgc_type_has_elements   whether its objects differ in size
//   rgc_type_is_plausible   whether a word that is not poison could be a type at all
//   rgc_object_size         an object's size, as rgc_size_of gives it
//   rgc_suppression_byte    where the bit RGC_SUPPRESSION_BIT is kept for an object
//   rgc_each_reference      visits the reference fields whose addresses lie in [from, to), in an
//                           object that has references
#ifndef RIGEL_GC_OBJECT_MODEL_H
#define RIGEL_GC_OBJECT_MODEL_H

#include "../../base/compiler.h"

#include <rigel/gc_host.h>

typedef void (*rgc_place_visitor)(void *context, rgc_reference *place);

#if RGC_OBJECTS == RGC_OBJECTS_METHOD_TABLE
#include "method_table.h"
#else
#include "type_id.h"
#endif

HOT_INLINE bool rgc_has_references(const rgc_object *object, uint32_t references_flag)
{
    return (rgc_type_flags(object->type, references_flag) & RGC_REFERENCES) != 0;
}

// Visits all the reference fields of any object.
HOT_INLINE void rgc_each_place(const rgc_object *object, uint32_t references_flag,
                               rgc_place_visitor visit, void *context)
{
    if (rgc_has_references(object, references_flag)) {
        rgc_each_reference(object, rgc_object_size(object), 0, UINTPTR_MAX, visit, context);
    }
}

// The least slot that would hold the object.
HOT_INLINE size_t rgc_object_slot_size(uintptr_t object)
{
    return rgc_slot_size(rgc_object_size((const rgc_object *)object));
}

// Whether an object's type can be read at all.
static inline bool rgc_has_plausible_type(uintptr_t object)
{
    rgc_type type = ((const rgc_object *)object)->type;
    rgc_type poison;
    __builtin_memset(&poison, RGC_POISON, sizeof(rgc_type));
    return type != poison && rgc_type_is_plausible(type);
}

// rgc_size_of, or for more than a size_t holds, a size that no allocation accepts.
static inline size_t rgc_clamped_size_of(rgc_type type, uint32_t length)
{
    uint64_t size = rgc_size_of(type, length);
    return size < SIZE_MAX ? (size_t)size : SIZE_MAX;
}

#endif
