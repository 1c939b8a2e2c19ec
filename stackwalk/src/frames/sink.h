// Where a step's roots go.
#ifndef STACKWALK_FRAMES_SINK_H
#define STACKWALK_FRAMES_SINK_H

#include "../../../base/assertion.h"
#include "../../../base/compiler.h"

#include <rigel/stackwalk.h>

// A visitor if there is one, and otherwise a buffer. A backtrace skips every root.
typedef struct stackwalk_sink {
    stackwalk_visitor visit;
    void *context;
    stackwalk_root *roots;
    size_t count;
    size_t capacity;
    uint64_t skip; // roots that an earlier try at this step has delivered
    bool has_overflowed;
    stackwalk_slot_visitor visit_slot; // if not null, takes the roots that GCInfo names
    stackwalk_frame *frame;            // receives a description of the frame, if not null
} stackwalk_sink;

static inline void sink_root(stackwalk_sink *sink, uint8_t *place, uint32_t flags)
{
    RIGEL_ASSERT(place != NULL && sink->count <= sink->capacity);
    if (LIKELY(sink->visit)) {
        sink->visit(sink->context, (void **)place, flags);
    } else if (sink->skip > 0) {
        sink->skip--;
    } else if (sink->count < sink->capacity) {
        sink->roots[sink->count++] = (stackwalk_root){(void **)place, flags};
    } else {
        sink->has_overflowed = true;
    }
}

static inline uint32_t root_flags_of(gcinfo_slot slot)
{
    _Static_assert((int)GCINFO_SLOT_INTERIOR == STACKWALK_ROOT_INTERIOR &&
                       (int)GCINFO_SLOT_PINNED == STACKWALK_ROOT_PINNED,
                   "slot flags are passed on as root flags");
    return slot.flags & (GCINFO_SLOT_INTERIOR | GCINFO_SLOT_PINNED);
}

#endif
