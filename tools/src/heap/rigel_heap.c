// Rigel's blocks heap, through the description that it publishes: rigel/gc_description.h says what
// each field means. A block's objects all take slots of one size, so each row of taken slots is a
// run with that stride.
#include "heap/layout.h"

#include "support/input_limits.h"

#include <rigel/gc_description.h>

enum {
    PAGE_SIZE = 4096,
    BLOCKS_PER_ZONE = 64,
    MOST_SLOTS = UINT16_MAX,
    MOST_CURSORS = 1024,
    MOST_TABLES = 64,
    CURSOR_SIZE = 2 * WORD_SIZE,

    RANGE_START = 0,
    RANGE_SIZE = 8,
    RANGE_FLAGS = 16,
    RANGE_NEXT = 24,
};

// The slots that a thread has filled since the block's bitmap was last written.
typedef struct filled_slots {
    uint64_t inside; // an address in the block
    uint64_t next;
    uint16_t first;
} filled_slots;

typedef struct rigel_reader {
    const process *target;
    heap_layout *layout;
    rgc_description described;
    VECTOR(filled_slots) buffers;
    address_map seen; // the records that have been read
    uint64_t
        steps_left; // each slot and entry has memory of its own, so the core's size bounds them
} rigel_reader;

static bool points_to_description(const process *target, gcinfo_bytes variable)
{
    uint64_t address = bytes_u64(variable, 0);
    rgc_description described;
    return address != 0 && address % PAGE_SIZE == 0 &&
           bytes_read(process_bytes_from(target, address), 0, &described, sizeof described) &&
           memcmp(described.signature, RGC_DESCRIPTION_SIGNATURE, sizeof described.signature) ==
               0 &&
           described.self == address;
}

static uint64_t word_at(const rigel_reader *reader, uint64_t address)
{
    return process_word(reader->target, address);
}

// Whether a list goes on at this address. If it is missing or the list is a cycle, that is an
// error.
static bool has_record(rigel_reader *reader, uint64_t address, const char *what)
{
    if (address && (!process_bytes_from(reader->target, address).data ||
                    address_map_set(&reader->seen, address, true))) {
        report_error("the collector's list of %s breaks off at 0x%" PRIx64, what, address);
        reader->layout->lacks_runs = true;
        return false;
    }
    return address != 0;
}

static void spend(rigel_reader *reader, uint64_t steps)
{
    if (steps > reader->steps_left) {
        report_fatal(
            "the collector's records are damaged: they describe more than the core can hold");
    }
    reader->steps_left -= steps;
}

static bool bit_at(const uint8_t *bitmap, uint64_t index)
{
    return bitmap[index / 8] >> index % 8 & 1;
}

// --- Objects

static int compare_buffers(const void *left, const void *right)
{
    return compare_numbers(((const filled_slots *)left)->inside,
                           ((const filled_slots *)right)->inside);
}

static void read_buffers(rigel_reader *reader)
{
    const rgc_described_threads *threads = &reader->described.threads;
    for (uint64_t thread = word_at(reader, threads->first_thread_at);
         has_record(reader, thread, "threads");
         thread = word_at(reader, thread + threads->thread_next)) {
        spend(reader, threads->cursor_count);
        for (uint64_t i = 0; i < smaller(threads->cursor_count, MOST_CURSORS); i++) {
            uint64_t pair = thread + threads->thread_cursors + i * CURSOR_SIZE;
            uint64_t limit = word_at(reader, pair + WORD_SIZE);
            uint64_t buffer = thread + threads->thread_buffers + i * threads->buffer_size;
            if (limit != 0) {
                VECTOR_PUSH(
                    &reader->buffers,
                    (filled_slots){limit - reader->described.object_header_size - 1,
                                   word_at(reader, pair),
                                   (uint16_t)word_at(reader, buffer + threads->buffer_first)});
            }
        }
    }
    VECTOR_SORT(&reader->buffers, compare_buffers);
}

typedef struct block {
    uint64_t start;
    uint64_t slot_size;
    uint64_t slot_count;
    uint8_t taken[MOST_SLOTS / 8 + 1];
} block;

static void add_filled_slots(rigel_reader *reader, block *found)
{
    const filled_slots *buffer = reader->buffers.items;
    size_t left = reader->buffers.count;
    for (size_t count = left; count > 0;) {
        size_t step = buffer[count / 2].inside < found->start ? count / 2 + 1 : 0;
        buffer += step;
        left -= step;
        count = step ? count - step : count / 2;
    }
    for (; left > 0 && (buffer->inside - found->start) / found->slot_size < found->slot_count;
         left--, buffer++) {
        uint64_t end = smaller((buffer->next - found->start) / found->slot_size, found->slot_count);
        spend(reader, end - smaller(end, buffer->first) + 1);
        for (uint64_t slot = buffer->first; slot < end; slot++) {
            found->taken[slot / 8] |= 1U << slot % 8;
        }
    }
}

static void add_block_runs(rigel_reader *reader, const block *found)
{
    uint64_t first_object = found->start + reader->described.object_header_size;
    for (uint64_t slot = 0; slot < found->slot_count; slot++) {
        uint64_t first = slot;
        while (slot < found->slot_count && bit_at(found->taken, slot)) {
            slot++;
        }
        if (slot > first) {
            require_at_most(reader->layout->runs.count, MOST_HEAP_RUNS,
                            "stretches of objects or more");
            VECTOR_PUSH(&reader->layout->runs,
                        (heap_run){.start = first_object + first * found->slot_size,
                                   .end = first_object + slot * found->slot_size,
                                   .stride = found->slot_size});
        }
    }
}

static void read_block(rigel_reader *reader, uint64_t address)
{
    const rgc_described_blocks *blocks = &reader->described.blocks;
    block found;
    found.start = word_at(reader, address + blocks->block_start);
    found.slot_size = word_at(reader, address + blocks->block_slot_size);
    found.slot_count = (uint16_t)word_at(reader, address + blocks->block_slot_count);
    uint64_t bitmap = word_at(reader, address + blocks->block_bitmaps) + blocks->bitmaps_allocated;
    spend(reader, found.slot_count / 8 + 1);
    if (found.slot_size == 0 || found.slot_size % WORD_SIZE != 0 ||
        !bytes_read(process_bytes_from(reader->target, bitmap), 0, found.taken,
                    (found.slot_count + 7) / 8)) {
        reader->layout->lacks_runs = true;
        return;
    }
    add_filled_slots(reader, &found);
    add_block_runs(reader, &found);
}

static void read_zones(rigel_reader *reader)
{
    const rgc_described_blocks *blocks = &reader->described.blocks;
    for (uint64_t zone = word_at(reader, blocks->first_zone_at); has_record(reader, zone, "zones");
         zone = word_at(reader, zone + blocks->zone_next)) {
        uint64_t in_use = word_at(reader, zone + blocks->zone_in_use);
        for (uint64_t i = 0; i < BLOCKS_PER_ZONE; i++) {
            if (in_use >> i & 1) {
                read_block(reader, zone + blocks->zone_blocks + i * blocks->block_size);
            }
        }
    }
    for (uint64_t range = word_at(reader, reader->described.first_frozen_at);
         has_record(reader, range, "frozen objects"); range = word_at(reader, range + RANGE_NEXT)) {
        uint64_t start = word_at(reader, range + RANGE_START);
        VECTOR_PUSH(&reader->layout->runs,
                    (heap_run){.start = start,
                               .end = start + word_at(reader, range + RANGE_SIZE),
                               .is_frozen = true});
    }
}

// --- Handles and finalizers

static void add_handle(rigel_reader *reader, heap_handle handle)
{
    require_at_most(reader->layout->handles.count + 1, MOST_HANDLES, "handles or more");
    VECTOR_PUSH(&reader->layout->handles, handle);
}

static bool is_queued(const rgc_described_handles *handles, gcinfo_bytes page, uint64_t index)
{
    uint8_t bits = bytes_u8(page, handles->page_queued[0] + index / 8) |
                   bytes_u8(page, handles->page_queued[1] + index / 8);
    return bits >> index % 8 & 1;
}

static void read_page(rigel_reader *reader, uint64_t address, uint32_t table)
{
    const rgc_described_handles *handles = &reader->described.handles;
    gcinfo_bytes page = bytes_slice(process_bytes_from(reader->target, address), 0, PAGE_SIZE);
    uint64_t size = larger(bytes_u8(page, handles->page_entry_size), WORD_SIZE);
    spend(reader, page.size / size + 1);
    for (uint64_t index = 0, offset = handles->page_entries; offset + size <= page.size;
         index++, offset += size) {
        heap_handle handle = {.address = address + offset, .target = bytes_u64(page, offset)};
        if (handle.target && table != handles->finalizer_kind) {
            handle.kind = handle_kind_of_type(table);
            handle.dependent =
                handle.kind == HANDLE_DEPENDENT ? bytes_u64(page, offset + WORD_SIZE) : 0;
            add_handle(reader, handle);
        } else if (handle.target && is_queued(handles, page, index)) {
            VECTOR_PUSH(&reader->layout->finalizer_queue, handle.target);
        }
    }
}

static void read_tables(rigel_reader *reader)
{
    const rgc_described_handles *handles = &reader->described.handles;
    for (uint32_t table = 0; table < smaller(handles->table_count, MOST_TABLES); table++) {
        uint64_t first = handles->tables_at + (uint64_t)table * handles->table_size +
                         handles->table_first_extent;
        for (uint64_t extent = word_at(reader, first); has_record(reader, extent, "handles");
             extent = word_at(reader, extent + handles->page_next_extent)) {
            uint16_t pages = (uint16_t)word_at(reader, extent + handles->page_extent_length);
            for (uint64_t i = 0; i < pages; i++) {
                read_page(reader, extent + i * PAGE_SIZE, table);
            }
        }
    }
}

// A host's own roots are much like strong handles. Those that are conservative may hold anything.
static void read_root_ranges(rigel_reader *reader)
{
    for (uint64_t range = word_at(reader, reader->described.first_roots_at);
         has_record(reader, range, "roots"); range = word_at(reader, range + RANGE_NEXT)) {
        gcinfo_bytes words =
            bytes_slice(process_bytes_from(reader->target, word_at(reader, range + RANGE_START)), 0,
                        word_at(reader, range + RANGE_SIZE));
        bool is_exact =
            !(process_u32(reader->target, range + RANGE_FLAGS) & STACKWALK_ROOT_INTERIOR);
        spend(reader, words.size / WORD_SIZE);
        for (uint64_t offset = 0; is_exact && offset < words.size; offset += WORD_SIZE) {
            if (bytes_u64(words, offset)) {
                add_handle(reader, (heap_handle){words.address + offset, bytes_u64(words, offset),
                                                 0, HANDLE_STRONG});
            }
        }
    }
}

bool read_rigel_heap(const process *target, const runtime_thread_list *threads, heap_layout *layout)
{
    (void)threads; // the collector has its own records of them
    uint64_t variable = find_variable(target, points_to_description);
    if (!variable) {
        return false;
    }
    static rigel_reader reader; // static, as in main.c
    reader = (rigel_reader){.target = target, .layout = layout};
    bytes_read(process_bytes_from(target, process_word(target, variable)), 0, &reader.described,
               sizeof reader.described);
    if (reader.described.version != RGC_DESCRIPTION_VERSION) {
        report_error("the heap is of another release of Rigel: its description has version %" PRIu32
                     ", and not %d",
                     reader.described.version, RGC_DESCRIPTION_VERSION);
        return false;
    }
    for (size_t i = 0; i < target->core.regions.count; i++) {
        reader.steps_left += target->core.regions.items[i].size;
    }
    layout->collector = "Rigel";
    layout->is_collecting = reader.described.is_stopped;
    read_buffers(&reader);
    read_zones(&reader);
    if (layout->lacks_runs) {
        report_error(
            "some of the collector's records of blocks are missing, and so are their objects");
    }
    read_tables(&reader);
    read_root_ranges(&reader);
    free(reader.buffers.items);
    address_map_free(&reader.seen);
    return true;
}
