// A plain model of the heap: a graph of numbered objects, and .NET's rules applied naively.
#ifndef RIGEL_GC_TEST_MODEL_H
#define RIGEL_GC_TEST_MODEL_H

#include "test_host.h"

enum {
    MODEL_OBJECTS = 600,
    MODEL_HANDLES = 150,
    NONE = 0, // no object has this number
};

typedef struct model_object {
    void *address; // null while the number is unused
    shape shape;
    uint32_t length;
    uint8_t filling;  // of every byte that is neither type, length, number nor reference
    bool is_pinned;   // from its allocation
    bool is_anchored; // it had to stay in place through the last collection
    bool old;
    bool marked;
    bool suppressed;
    uint32_t registrations;
    uint32_t queued;
    uint16_t *children;
} model_object;

typedef struct model_handle {
    rgc_handle *handle; // null while unused
    rgc_handle_kind kind;
    uint16_t target;
    uint16_t secondary;
} model_handle;

typedef struct heap_model {
    model_object objects[MODEL_OBJECTS];
    model_handle handles[MODEL_HANDLES];
    uint16_t roots[ROOT_COUNT];
    uint64_t freed_objects;
    uint64_t collections;
    uint64_t moves;
} heap_model;

extern heap_model model;

// Records a new object under an unused number, checks that it is zeroed, and fills it.
void model_add(uint16_t number, void *address, shape of, uint32_t length, uint8_t filling);

// Does to the model what a collection of this kind must do.
void model_collect(rgc_collection_kind kind);

// Finds where the objects are after a collection, and checks that only those moved that might.
void model_follow_moves(void);

// Checks that exactly the model's objects exist, with its contents, and that its handles agree.
void model_compare(void);

void model_clear(void);

#endif
