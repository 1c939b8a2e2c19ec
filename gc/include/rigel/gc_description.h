// What a heap says of itself, so that a debugger can read it from a core file. This is a stored
// format: later versions only add fields at the end, unless they change `version`.
//
// The blocks heap has it on 64-bit targets, with RGC_DEBUGGING. It lies at the very start of the
// rgc_heap, which is aligned to 4 KiB. To find it in a stripped program, look in the program's data
// for a pointer to memory that starts with the signature and whose `self` is that pointer.
//
// Fields named `..._at` are addresses in the process. The others of type uint32_t are offsets
// within, or sizes of, the structures that these lead to. Pointers and sizes there have 64 bits.
#ifndef RIGEL_GC_DESCRIPTION_H
#define RIGEL_GC_DESCRIPTION_H

#include <stdint.h>

#define RGC_DESCRIPTION_SIGNATURE "RigelGC" // with its terminator, eight bytes

enum {
    RGC_DESCRIPTION_VERSION = 1
};

// Memory is described by a list of zones. A zone has an array of 64 blocks, and a word with a bit
// for each block that holds objects. Such a block has `slot_count` slots from `start` on, and a
// bitmap of those that hold an object. An object lies `object_header_size` into its slot.
typedef struct rgc_described_blocks {
    uint64_t first_zone_at; // a pointer to the first
    uint32_t zone_next;
    uint32_t zone_in_use;
    uint32_t zone_blocks;
    uint32_t block_size; // of an element of that array
    uint32_t block_start;
    uint32_t block_slot_size;
    uint32_t block_slot_count; // 16 bits
    uint32_t block_bitmaps;    // a pointer to them
    uint32_t bitmaps_allocated;
    uint32_t bitmaps_marked; // of the objects that are old
} rgc_described_blocks;

// The newest objects are not in the bitmaps yet. Each thread has an array of cursors, which are
// pairs of addresses, `next` and `limit`, and an array of as many buffers. Unless `limit` is zero,
// the cursor is in the block that holds `limit - object_header_size - 1`. There, every slot from
// the number in its buffer's `first` up to, but not including, that of `next` holds an object.
typedef struct rgc_described_threads {
    uint64_t first_thread_at; // a pointer to the first
    uint32_t thread_next;
    uint32_t thread_cursors;
    uint32_t thread_buffers;
    uint32_t cursor_count;
    uint32_t buffer_size;
    uint32_t buffer_first; // 16 bits
} rgc_described_threads;

// There is a table for each rgc_handle_kind, and one with the number `finalizer_kind` for objects
// that have a finalizer to run. A table is a list of extents, each of which is a row of 4 KiB pages
// and is known by its first. A page has entries up to its end. The first word of an entry is its
// target, which is null if it is free. A dependent handle's second word is its secondary.
typedef struct rgc_described_handles {
    uint64_t tables_at;
    uint32_t table_count;
    uint32_t table_size;
    uint32_t table_first_extent;
    uint32_t finalizer_kind;
    uint32_t page_next_extent;
    uint32_t page_extent_length; // 16 bits; a count of pages
    uint32_t page_entry_size;    // 8 bits
    uint32_t page_entries;
    // Two bitmaps of a page's finalizers that are queued, and so keep their objects alive: the
    // ordinary ones, and the critical ones.
    uint32_t page_queued[2];
} rgc_described_handles;

typedef struct rgc_description {
    char signature[8];
    uint32_t version;
    uint32_t size; // of this structure
    uint64_t self;
    // Not zero while the world is stopped, when objects may be half moved and bitmaps half made.
    uint32_t is_stopped;
    uint32_t object_header_size;
    // Pointers to the first of a list of rgc_range: start, size, flags and next, 8 bytes apart.
    uint64_t first_frozen_at;
    uint64_t first_roots_at;
    rgc_described_blocks blocks;
    rgc_described_threads threads;
    rgc_described_handles handles;
} rgc_description;

#endif
