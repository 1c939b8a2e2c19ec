// What the collector asks of an object model. Everything is inline, for the marker's inner loop.
//
//   rgc_type_flags          RGC_REFERENCES and RGC_FINALIZABLE, as they apply to a type
//   rgc_type_is_critical    whether its finalizer runs after the others
//   rgc_type_has_elements   whether its objects differ in size
//   rgc_object_size         an object's size, as rgc_size_of gives it
//   rgc_suppression_byte    where the bit RGC_SUPPRESSION_BIT is kept for an object
//   rgc_each_reference      visits the reference fields whose addresses lie in [from, to), in an
//                           object that has references
#ifndef RIGEL_GC_OBJECT_MODEL_H
#define RIGEL_GC_OBJECT_MODEL_H

#include <rigel/gc.h>

#ifdef __OPTIMIZE_SIZE__
#define RGC_FOR_SIZE 1
#define RGC_INLINE static inline
#define RGC_OUT_OF_LINE static
#else
#define RGC_FOR_SIZE 0
#define RGC_INLINE static inline __attribute__((always_inline))
#define RGC_OUT_OF_LINE static __attribute__((noinline))
#endif

typedef void (*rgc_place_visitor)(void *context, rgc_reference *place);

#if RGC_OBJECTS == RGC_OBJECTS_METHOD_TABLE
#include "method_table.h"
#else
#include "type_id.h"
#endif

// rgc_size_of, or for more than a size_t holds, a size that no allocation accepts.
static inline size_t rgc_clamped_size_of(rgc_type type, uint32_t length)
{
    uint64_t size = rgc_size_of(type, length);
    return size < SIZE_MAX ? (size_t)size : SIZE_MAX;
}

#endif
