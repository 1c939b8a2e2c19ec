// The same few types in either object model.
#ifndef RIGEL_GC_TEST_TYPES_H
#define RIGEL_GC_TEST_TYPES_H

#include <rigel/gc.h>

typedef enum shape {
    LEAF,
    NODE,
    FINALIZABLE, // a node with a finalizer
    CRITICAL,    // with a critical one
    BYTES,
    REFERENCES,
    RECORDS,
    SHAPE_COUNT,
} shape;

// The first word of each is the type, with or without a length.
typedef struct leaf {
    uint64_t type;
    uint64_t value;
} leaf;

typedef struct node {
    uint64_t type;
    uint64_t value;
    struct node *left;
    uintptr_t integer;
    struct node *right;
} node;

typedef struct record {
    uintptr_t integer;
    void *first;
    void *second;
    uintptr_t other_integer;
    void *third;
} record;

enum {
    ELEMENTS_OFFSET = 16,
    NODE_REFERENCES = 2,
    RECORD_REFERENCES = 3,
};

// As that release of .NET would lay the type out.
rgc_type type_in_release(shape of, uint32_t dotnet_version);
rgc_type type_of(shape of);

static inline bool is_array(shape of)
{
    return of >= BYTES;
}

static inline void *elements(void *array)
{
    return (char *)array + ELEMENTS_OFFSET;
}

// From the object's address to one past its end.
size_t extent_of(shape of, uint32_t length);

size_t reference_count(shape of, uint32_t length);
void **reference_at(void *object, shape of, size_t index);

#endif
