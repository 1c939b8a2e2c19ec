// What every space reports in the same terms.
#ifndef RIGEL_GC_SPACE_FACTS_H
#define RIGEL_GC_SPACE_FACTS_H

#include "../../base/assertion.h"
#include "../common/features.h"
#include "../objects/objects.h"
#include "../pages/pages.h"

#include <rigel/gc_debug.h>

typedef struct rgc_space rgc_space;

typedef enum rgc_marking {
    RGC_ALREADY_MARKED, // or outside the heap
    RGC_MARKED_LEAF,    // an object without references
    RGC_MARKED_TO_SCAN,
} rgc_marking;

enum {
    RGC_BATCH_SIZE = 32
};

typedef struct rgc_swept {
    size_t freed_objects;
    size_t freed_bytes;
    size_t idle_bytes; // free, but not offered for allocation before the next full collection
} rgc_swept;

typedef void (*rgc_deferred_visitor)(void *context, uintptr_t object);

// Takes a slot from a cursor. Returns its object, or zero if there is no room.
HOT_INLINE uintptr_t rgc_bump(rgc_cursor *cursor, size_t slot_size)
{
    uintptr_t object = cursor->next;
    if (slot_size > cursor->limit - object) {
        return 0;
    }
    cursor->next = object + slot_size;
    return object;
}

#endif
