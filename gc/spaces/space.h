// A space holds the objects. There are three, of which one is compiled: blocks, segments and bump.
// A space sees its own state, its pages and the buffers of the thread that it is given. It decides
// nothing about collections: it is told what to do, and returns facts.
//
// Besides the functions below, each defines `rgc_space`, which starts as zeros but for its member
// `pages`, and these inline ones:
//
//   rgc_space_is_marked(space, object)      true also for anything outside the heap
//   rgc_space_mark(space, object, shared)   marks an exact reference; `shared` if others mark too
//   rgc_space_needs_scan(object, flag)      false if an object that marking sent to be scanned
//                                           turns out to have no references
//   rgc_space_tied_bytes(space)             the memory that can serve only one size of object
//   rgc_space_hop(thread, size, flags)      the quickest part of rgc_space_carve, or zero
//
// All but hopping and carving run under the heap's lock. Those from rgc_space_find on also need the
// world stopped and every thread settled.
#ifndef RIGEL_GC_SPACE_H
#define RIGEL_GC_SPACE_H

#include "facts.h"

#if RGC_HEAP == RGC_HEAP_BLOCKS
#include "blocks/marking.h"
#include "blocks/runs.h"
#elif RGC_HEAP == RGC_HEAP_SEGMENTS
#include "segments/marking.h"
#else
#include "bump/bump.h"
#endif

#pragma GCC visibility push(hidden)

// --- Allocating

// Takes a zeroed slot from memory that the thread already has. Returns its object, or zero.
uintptr_t rgc_space_carve(const rgc_space *space, rgc_thread *thread, size_t slot_size,
                          uint32_t flags);

// Takes a slot from the space, which grows if it must. The caller zeroes `*dirty_size` bytes from
// the slot's start, after letting go of the lock. Both functions add to `claimed_bytes`.
uintptr_t rgc_space_claim(rgc_space *space, rgc_thread *thread, size_t slot_size, uint32_t flags,
                          size_t *dirty_size);

// Records how far the thread has allocated, and takes its buffers back.
void rgc_space_settle(rgc_space *space, rgc_thread *thread);

// The same for a thread that may be in the middle of an allocation, and so keeps its buffers.
// rgc_space_unsettle must follow before it runs again.
void rgc_space_settle_in_place(rgc_space *space, rgc_thread *thread);
void rgc_space_unsettle(rgc_space *space, rgc_thread *thread);

bool rgc_space_contains(rgc_space *space, uintptr_t address);

// The memory that holds an object, or is tied to one by lying in the same block or segment.
size_t rgc_space_occupied_bytes(const rgc_space *space);

// The memory that it holds, has not discarded, and could use for an object of any size.
size_t rgc_space_empty_bytes(const rgc_space *space);

void rgc_space_destroy(rgc_space *space);

// --- Finding objects

// The object whose slot holds `address`, if it survived the last collection or is newer; or zero.
uintptr_t rgc_space_find(rgc_space *space, uintptr_t address);
void rgc_space_walk(rgc_space *space, rgc_object_visitor visit, void *context);

// --- Collecting, which the bump heap leaves out

void rgc_space_forget_marks(rgc_space *space);

// Marks up to RGC_BATCH_SIZE objects while other threads mark too. Leaves in `objects` those that
// now need scanning, and returns their number.
size_t rgc_space_mark_batch(rgc_space *space, uintptr_t *objects, size_t count);

// Remembers a marked object that a work list had no room for. Several threads may do so at once.
void rgc_space_defer(rgc_space *space, uintptr_t object);

// Visits and forgets the deferred objects, and perhaps other marked ones. Those that the visitor
// defers in turn may be left for the next call.
void rgc_space_take_deferred(rgc_space *space, rgc_deferred_visitor visit, void *context);

// Frees what is unmarked: all of it, or after a minor collection what is young.
rgc_swept rgc_space_sweep(rgc_space *space, rgc_collection_kind kind);

// Follows each sweep, once. Gives the host the empty memory beyond `spare_bytes`. With
// `keeps_recent`, a space may also keep what it has used lately.
void rgc_space_trim(rgc_space *space, size_t spare_bytes, bool keeps_recent);

// Asserts the space's invariants. It takes time in step with the heap.
void rgc_space_check(rgc_space *space);

#pragma GCC visibility pop

#endif
