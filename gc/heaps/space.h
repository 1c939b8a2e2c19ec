// What the collector asks of a heap. Each heap defines `rgc_space`, the functions below, and two
// that are inline for the marker:
//
//   rgc_space_mark(space, object, shared)   marks an exact reference; `shared` if others mark too
//   rgc_space_is_marked(space, object)      true also for anything outside the heap
//
// All but rgc_space_carve run under the lock; those from rgc_space_find on, with every thread
// settled.
#ifndef RIGEL_GC_SPACE_H
#define RIGEL_GC_SPACE_H

#include "../objects/objects.h"

#include <rigel/gc_debug.h>
#include <rigel/gc_host.h>

#pragma GCC visibility push(hidden)

typedef enum rgc_marking {
    RGC_ALREADY_MARKED, // or outside the heap
    RGC_MARKED_LEAF,
    RGC_MARKED_WITH_REFERENCES,
} rgc_marking;

enum {
    RGC_BATCH_SIZE = 32
};

typedef struct rgc_marker rgc_marker;

#if RGC_HEAP == RGC_HEAP_BLOCKS
#include "blocks.h"
#elif RGC_HEAP == RGC_HEAP_SEGMENTS
#include "segments.h"
#else
#include "bump.h"
#endif

#if RGC_HEAP != RGC_HEAP_BLOCKS
// The quickest part of rgc_space_carve, where a heap has one.
RGC_INLINE uintptr_t rgc_space_hop(rgc_thread *thread, size_t slot_size, uint32_t flags)
{
    (void)thread, (void)slot_size, (void)flags;
    return 0;
}

// Takes a slot from the cursor. Returns its object, or zero if there is no room.
RGC_INLINE uintptr_t rgc_bump(rgc_cursor *cursor, size_t slot_size)
{
    uintptr_t object = cursor->next;
    if (slot_size > cursor->limit - object) {
        return 0;
    }
    if (object == 0) {
        __builtin_unreachable();
    }
    cursor->next = object + slot_size;
    return object;
}
#endif

// Takes a zeroed slot from memory that the thread already owns. Returns its object, or zero.
uintptr_t rgc_space_carve(rgc_thread *thread, size_t slot_size, uint32_t flags);

// Takes a slot from the heap, which grows if it must. The caller zeroes `*dirty_size` bytes from
// the slot's start, after letting go of the lock. Both functions add to `claimed_bytes`.
uintptr_t rgc_space_reserve(rgc_thread *thread, size_t slot_size, uint32_t flags,
                            size_t *dirty_size);

// Records how far the thread has allocated. It loses its buffers unless `keep`, in which case
// rgc_space_unsettle must follow before it runs again.
void rgc_space_settle(rgc_thread *thread, bool keep);
void rgc_space_unsettle(rgc_thread *thread);

bool rgc_space_contains(rgc_heap *heap, uintptr_t address);
size_t rgc_space_occupied_bytes(const rgc_heap *heap);
void rgc_space_destroy(rgc_heap *heap);

// The object whose slot holds `address`, if it survived the last collection or is newer; or zero.
uintptr_t rgc_space_find(rgc_heap *heap, uintptr_t address);
void rgc_space_walk(rgc_heap *heap, rgc_object_visitor visit, void *context);

// --- Collecting, which the bump heap leaves out

void rgc_space_forget_marks(rgc_heap *heap);

// Marks up to RGC_BATCH_SIZE objects while other threads mark too. Leaves in `objects` those that
// now need scanning, and returns their number. Only with RGC_BATCHES.
size_t rgc_space_mark_batch(rgc_space *space, uintptr_t *objects, size_t count);

// Remembers a marked object that the mark stack had no room for, and later hands all such objects,
// and perhaps other marked ones, to rgc_mark_again.
void rgc_space_defer(rgc_heap *heap, uintptr_t object);
void rgc_space_rescan(rgc_heap *heap, rgc_marker *marker);

// Frees what is unmarked, and counts it in `collection`.
void rgc_space_sweep(rgc_heap *heap, rgc_collection *collection);

// Follows each sweep. Gives the host the empty memory beyond `spare_bytes`.
void rgc_space_trim(rgc_heap *heap, size_t spare_bytes);

// --- Generations

// A bit for each card from `start` on.
typedef struct rgc_cards {
    uintptr_t start;
    uint64_t dirty;
} rgc_cards;

// After a rewind, each call takes the next cards that need scanning, until it returns false.
void rgc_space_rewind_cards(rgc_heap *heap);
bool rgc_space_take_cards(rgc_heap *heap, rgc_cards *cards);

// Hands the parts of old objects that lie in them to rgc_mark_fields, and returns how many cards
// were dirty. Several threads may do so at once.
size_t rgc_space_scan_cards(rgc_marker *marker, rgc_cards cards);

void rgc_space_clean_cards(rgc_heap *heap);

#pragma GCC visibility pop

#endif
