// A table of entries of one kind: handles, or the registrations of finalizers. An entry is a word
// that names its target; a dependent handle has two more.
//
// Entries lie in aligned pages, each of which starts with a header, so an entry's address leads to
// its kind and to the bit that says whether it is free. The pages that the host gave at once are an
// extent, and go back to it once they are all free.
//
// Nothing here takes a lock. A thread takes an entry inside a critical region, so no collection can
// release an extent that it is looking at. Giving one back needs none: setting its bit is the last
// thing that the thread does to the page.
#ifndef RIGEL_GC_TABLE_H
#define RIGEL_GC_TABLE_H

#include "../../base/assertion.h"
#include "../common/features.h"
#include "../pages/pages.h"

#include <rigel/gc_lifetime.h>

#pragma GCC visibility push(hidden)

// The kinds are those of handles, with this one in a gap between their numbers.
enum {
    RGC_FINALIZER_ENTRY = 4,
    RGC_ENTRY_KINDS = RGC_HANDLE_DEPENDENT + 1,
};

struct rgc_handle {
    rgc_reference target;
};

typedef struct rgc_ephemeron {
    rgc_handle key;
    rgc_reference secondary;
    struct rgc_ephemeron *next; // only during a collection
} rgc_ephemeron;

enum {
    RGC_ENTRY_BITMAP_WORDS = RGC_PAGE_SIZE / sizeof(rgc_handle) / RGC_WORD_BITS,
    RGC_QUEUE_COUNT = 2,
};

// A page's part in one queue of finalizers; see finalizers.h.
typedef struct rgc_queue_link {
    struct rgc_entry_page *next;
    bool is_linked;
    uint64_t queued[RGC_ENTRY_BITMAP_WORDS];
} rgc_queue_link;

typedef struct rgc_entry_page {
    struct rgc_entry_page *next_extent; // the same in each page of an extent
    uint16_t pages_left;                // in the extent, this one included
    uint8_t kind;
    uint8_t entry_size;
    uint64_t free[RGC_ENTRY_BITMAP_WORDS];
    rgc_queue_link queues[RGC_QUEUE_COUNT];
} rgc_entry_page;

typedef struct rgc_table {
    rgc_entry_page *extents; // newest first
    rgc_entry_page *current; // where the search for a free entry starts
    size_t capacity;
    size_t taken;
} rgc_table;

HOT_INLINE rgc_entry_page *rgc_page_of(const rgc_handle *entry)
{
    return (rgc_entry_page *)((uintptr_t)entry & -(uintptr_t)RGC_PAGE_SIZE);
}

HOT_INLINE rgc_handle *rgc_entry_at(const rgc_entry_page *page, size_t index)
{
    return (rgc_handle *)((uintptr_t)(page + 1) + index * page->entry_size);
}

HOT_INLINE uint32_t rgc_entry_index(const rgc_handle *entry)
{
    const rgc_entry_page *page = rgc_page_of(entry);
    return (uint32_t)((uintptr_t)entry - (uintptr_t)(page + 1)) / page->entry_size;
}

// Takes a set bit out of one of a page's bitmaps, and returns its entry; or null.
rgc_handle *rgc_take_from_bitmap(const rgc_entry_page *page, uint64_t *bitmap);

// An entry that is all zeros, or null if the table cannot grow. It needs a critical region.
rgc_handle *rgc_take_entry(rgc_table *table, uint32_t kind, rgc_pages *pages);

// Clears the entry and frees it.
void rgc_give_entry(rgc_table *table, rgc_handle *entry);

// --- With the world stopped

typedef void (*rgc_entry_visitor)(void *context, rgc_handle *entry);

// Visits the entries that are taken. If `cards` is not null, only those under a dirty card: an
// entry's card is that of its first word. The visitor may give entries back.
void rgc_each_entry(const rgc_table *table, uint8_t *cards, rgc_entry_visitor visit, void *context);

void rgc_clean_table_cards(const rgc_table *table, uint8_t *cards);

// Releases the extents that are all free, as long as `kept_capacity` entries remain.
void rgc_trim_table(rgc_table *table, rgc_pages *pages, size_t kept_capacity);

void rgc_destroy_table(rgc_table *table, rgc_pages *pages);

// Asserts the table's invariants.
void rgc_check_table(const rgc_table *table);

#pragma GCC visibility pop

#endif
