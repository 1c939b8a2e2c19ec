// The handle table, which also holds the registrations and queues of finalizers.
#ifndef RIGEL_GC_HANDLES_H
#define RIGEL_GC_HANDLES_H

#include "marker.h"

#include <rigel/gc_lifetime.h>

#pragma GCC visibility push(hidden)

// Kinds that only the collector sees. An entry that was never used reads as a cleared weak handle.
enum {
    RGC_ENTRY_FREE = 16,
    RGC_ENTRY_FINALIZABLE,
    RGC_ENTRY_QUEUED, // strong, until its finalizer is handed out
};

// Entries name each other by number, which starts from 1, so no link ever reads as a target.
struct __attribute__((aligned(32))) rgc_handle {
    rgc_reference target;
    rgc_reference secondary;
    uint32_t kind;
    uint32_t number;
    uint32_t next;   // in the free list, a queue or a list of dependent handles
    uint32_t bucket; // during a collection: the first dependent handle whose target hashes here
};

// The first entry's number, below a count of changes that defeats ABA.
typedef uint64_t rgc_handle_stack;

enum {
    RGC_FIRST_CHUNK_LOG = 7, // a page of handles; each further chunk is twice the one before
    RGC_HANDLE_CHUNKS = 24,
};

typedef struct rgc_lifetime {
    rgc_handle_stack free;
    rgc_handle_stack queues[2]; // ordinary and critical
    uint32_t used;              // entries ever handed out
    uint32_t bucket_mask;
    uint32_t woken; // dependent handles whose targets have just been marked
    size_t handle_count;
    size_t pinned_count;
    size_t queued_count;
    rgc_handle *chunks[RGC_HANDLE_CHUNKS];
} rgc_lifetime;

static inline size_t rgc_chunk_capacity(size_t chunk)
{
    return (size_t)1 << (RGC_FIRST_CHUNK_LOG + chunk);
}

rgc_handle *rgc_handle_at(const rgc_lifetime *lifetime, uint32_t number);
void rgc_push_handle(rgc_handle_stack *stack, rgc_handle *handle);

// An entry with no target, or null.
rgc_handle *rgc_take_handle(rgc_heap *heap);
void rgc_give_handle(rgc_heap *heap, rgc_handle *handle);

// Registers the object with an entry from rgc_take_handle, or gives that back if `object` is null.
void rgc_fill_finalizer_entry(rgc_heap *heap, rgc_handle *entry, void *object);

// Clears the object's suppression, and returns whether there was one.
bool rgc_take_suppression(void *object);

void rgc_destroy_handles(rgc_heap *heap);

// Visits the entries that have a target or a secondary: all, or only those in dirty cards.
void rgc_each_handle(rgc_heap *heap, bool only_dirty, void (*visit)(void *, rgc_handle *),
                     void *context);
void rgc_clean_handle_cards(rgc_heap *heap);

// --- lifetime.c

// Takes over once the other roots have been reported, and leaves marking complete.
void rgc_apply_lifetime_rules(rgc_heap *heap);

// The marker calls this for each object that it marks while it is watching.
void rgc_wake_dependents(rgc_heap *heap, uintptr_t object);

#pragma GCC visibility pop

#endif
