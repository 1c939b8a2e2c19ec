// The tables of handles and finalizers, and .NET's rules for them.
#ifndef RIGEL_GC_LIFETIME_RULES_H
#define RIGEL_GC_LIFETIME_RULES_H

#include "../objects/objects.h"
#include "ephemerons.h"
#include "finalizers.h"

#pragma GCC visibility push(hidden)

typedef struct rgc_lifetime {
    rgc_pages *pages;
    rgc_table tables[RGC_ENTRY_KINDS];
    size_t taken_before[RGC_ENTRY_KINDS]; // as the last collection began
    rgc_finalizer_queues queues;
    rgc_ephemerons ephemerons;
} rgc_lifetime;

// An entry that is all zeros, or null if there is no memory. It needs a critical region.
rgc_handle *rgc_new_entry(rgc_lifetime *lifetime, uint32_t kind);
void rgc_free_entry(rgc_lifetime *lifetime, rgc_handle *entry);

// To follow each store of `value` in an entry, as the write barrier does for a field.
HOT_INLINE void rgc_note_entry_store(const rgc_lifetime *lifetime, rgc_handle *entry, void *value)
{
    const rgc_config *config = lifetime->pages->config;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (rgc_has_generations(config)) {
        rgc_dirty_card(config->cards, entry);
    }
    // Until the card is dirty, only this register may show that the object is alive.
    __asm__ volatile("" : : "r"(value) : "memory");
}

HOT_INLINE void rgc_store_in_entry(const rgc_lifetime *lifetime, rgc_handle *entry,
                                   rgc_reference *place, void *value)
{
    RGC_PUBLISH(place, value);
    rgc_note_entry_store(lifetime, entry, value);
}

#if RGC_LIFETIME

// --- With the world stopped

// Takes over once the other roots have been marked, and leaves marking complete. Returns how many
// finalizers it queued.
size_t rgc_apply_lifetime_rules(rgc_lifetime *lifetime, rgc_marker *marker,
                                rgc_collection_kind kind);

// Visits each place in an entry that holds a reference, or null.
void rgc_each_entry_place(rgc_lifetime *lifetime, rgc_place_visitor visit, void *context);

void rgc_clean_entry_cards(rgc_lifetime *lifetime);

// Gives the host the tables' unused memory. With `keeps_recent`, they keep room for as many entries
// as there were when the collection began.
void rgc_trim_tables(rgc_lifetime *lifetime, bool keeps_recent);

void rgc_destroy_tables(rgc_lifetime *lifetime);

#else

static inline size_t rgc_apply_lifetime_rules(rgc_lifetime *lifetime, rgc_marker *marker,
                                              rgc_collection_kind kind)
{
    (void)lifetime, (void)marker, (void)kind;
    return 0;
}

static inline void rgc_each_entry_place(rgc_lifetime *lifetime, rgc_place_visitor visit,
                                        void *context)
{
    (void)lifetime, (void)visit, (void)context;
}

static inline void rgc_clean_entry_cards(rgc_lifetime *lifetime)
{
    (void)lifetime;
}

static inline void rgc_trim_tables(rgc_lifetime *lifetime, bool keeps_recent)
{
    (void)lifetime, (void)keeps_recent;
}

static inline void rgc_destroy_tables(rgc_lifetime *lifetime)
{
    (void)lifetime;
}

#endif

#pragma GCC visibility pop

#endif
