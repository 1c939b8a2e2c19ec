#include "description.h"

#if RGC_DESCRIBES

_Static_assert(offsetof(rgc_heap, description) == 0, "a reader finds it from the heap's address");
_Static_assert(offsetof(rgc_range, next) == 3 * sizeof(void *), "the description says so");

static rgc_described_blocks describe_blocks(const rgc_heap *heap)
{
    return (rgc_described_blocks){
        .first_zone_at = (uintptr_t)&heap->space.zones,
        .zone_next = offsetof(rgc_zone, next),
        .zone_in_use = offsetof(rgc_zone, in_use),
        .zone_blocks = offsetof(rgc_zone, blocks),
        .block_size = sizeof(rgc_block),
        .block_start = offsetof(rgc_block, start),
        .block_slot_size = offsetof(rgc_block, slot_size),
        .block_slot_count = offsetof(rgc_block, slot_count),
        .block_bitmaps = offsetof(rgc_block, bits),
        .bitmaps_allocated = offsetof(rgc_bitmaps, allocated),
        .bitmaps_marked = offsetof(rgc_bitmaps, marked),
    };
}

static rgc_described_threads describe_threads(const rgc_heap *heap)
{
    return (rgc_described_threads){
        .first_thread_at = (uintptr_t)&heap->threads,
        .thread_next = offsetof(rgc_thread, next),
        .thread_cursors = offsetof(rgc_thread, cursors),
        .thread_buffers = offsetof(rgc_thread, buffers.of_cursor),
        .cursor_count = RGC_CURSOR_COUNT,
        .buffer_size = sizeof(rgc_buffer),
        .buffer_first = offsetof(rgc_buffer, first),
    };
}

static rgc_described_handles describe_handles(const rgc_heap *heap)
{
    return (rgc_described_handles){
        .tables_at = (uintptr_t)heap->lifetime.tables,
        .table_count = RGC_ENTRY_KINDS,
        .table_size = sizeof(rgc_table),
        .table_first_extent = offsetof(rgc_table, extents),
        .finalizer_kind = RGC_FINALIZER_ENTRY,
        .page_next_extent = offsetof(rgc_entry_page, next_extent),
        .page_extent_length = offsetof(rgc_entry_page, pages_left),
        .page_entry_size = offsetof(rgc_entry_page, entry_size),
        .page_entries = sizeof(rgc_entry_page),
        .page_queued = {offsetof(rgc_entry_page, queues[0].queued),
                        offsetof(rgc_entry_page, queues[1].queued)},
    };
}

void rgc_describe(rgc_heap *heap)
{
    heap->description = (rgc_description){
        .signature = RGC_DESCRIPTION_SIGNATURE,
        .version = RGC_DESCRIPTION_VERSION,
        .size = sizeof(rgc_description),
        .self = (uintptr_t)heap,
        .object_header_size = RGC_HEADER_SIZE,
        .first_frozen_at = (uintptr_t)&heap->frozen,
        .first_roots_at = (uintptr_t)&heap->roots,
        .blocks = describe_blocks(heap),
        .threads = describe_threads(heap),
        .handles = describe_handles(heap),
    };
}

#endif
