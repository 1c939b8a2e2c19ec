// The two object models: what a type is, and how large its objects are.
//
// An object lies in a slot, a multiple of 8 bytes, that is laid out so that the address one past
// the object's end names no other object.
#ifndef RIGEL_GC_OBJECTS_H
#define RIGEL_GC_OBJECTS_H

#include <rigel/gc_config.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    RGC_GRANULE = 8, // objects are aligned to this
};

#if RGC_OBJECTS == RGC_OBJECTS_METHOD_TABLE

// The start of a NativeAOT MethodTable, in .NET 8 to 11. Its GCDesc lies just below it.
typedef struct rgc_method_table {
    uint32_t flags;     // with RGC_TYPE_HAS_ELEMENTS, the low 16 bits are an element's size
    uint32_t base_size; // counts the word before the object; at least 24
} rgc_method_table;

#define RGC_TYPE_HAS_ELEMENTS 0x80000000U
#define RGC_TYPE_HAS_REFERENCES 0x01000000U
#define RGC_TYPE_HAS_REFERENCES_IN_8 0x00200000U
#define RGC_TYPE_HAS_FINALIZER 0x00100000U
#define RGC_TYPE_HAS_CRITICAL_FINALIZER 0x00000002U

typedef const rgc_method_table *rgc_type;

enum {
    // The word before an object is zeroed with it and then belongs to the runtime. The collector
    // uses only the bit that the runtime sets aside to suppress finalization.
    RGC_HEADER_SIZE = 8,
    RGC_TRAILER_SIZE = 0,
    RGC_SMALLEST_SLOT = 24,
};

static inline uint64_t rgc_size_of(rgc_type type, uint32_t length)
{
    uint64_t element_size = type->flags & RGC_TYPE_HAS_ELEMENTS ? (uint16_t)type->flags : 0;
    return type->base_size + element_size * length;
}

static inline size_t rgc_slot_size(size_t object_size)
{
    return (object_size + RGC_GRANULE - 1) & -(size_t)RGC_GRANULE;
}

#else

typedef uint32_t rgc_type;

enum {
    RGC_HEADER_SIZE = 0,
    RGC_TRAILER_SIZE = 1, // the byte after an object is the collector's
    RGC_SMALLEST_SLOT = 16,
};

enum {
    RGC_LAYOUT_FINALIZER = 1,
    RGC_LAYOUT_CRITICAL_FINALIZER = 3, // runs after the others
};

// Offsets are in bytes, and references are aligned to their size.
typedef struct rgc_layout {
    uint32_t base_size;    // counts the type id and any length; the elements follow
    uint32_t element_size; // zero unless this is an array or a string
    uint32_t reference_count;
    uint32_t element_reference_count;
    const uint32_t *references;         // from the object's start
    const uint32_t *element_references; // from each element's start
    uint32_t flags;                     // RGC_LAYOUT_*
} rgc_layout;

// The host defines this. It is called while marking, from any marking thread.
const rgc_layout *rgc_host_layout(rgc_type type);

static inline uint64_t rgc_size_of(rgc_type type, uint32_t length)
{
    const rgc_layout *layout = rgc_host_layout(type);
    return layout->base_size + (uint64_t)layout->element_size * length;
}

static inline size_t rgc_slot_size(size_t object_size)
{
    size_t size = (object_size + RGC_TRAILER_SIZE + RGC_GRANULE - 1) & -(size_t)RGC_GRANULE;
    return size < RGC_SMALLEST_SLOT ? (size_t)RGC_SMALLEST_SLOT : size;
}

#endif

// How every object starts. Only arrays and strings have a length; others may put a field there.
typedef struct __attribute__((may_alias)) rgc_object {
    rgc_type type;
    uint32_t length;
} rgc_object;

#ifdef __cplusplus
}
#endif

#endif
