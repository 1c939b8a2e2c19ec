// Reads a heap through its description alone, as a debugger would.
#include "suites.h"
#include "test_host.h"

#include <rigel/gc_description.h>

#include <string.h>

// Version 1 is stored in core files, so nothing in it may move.
_Static_assert(RGC_DESCRIPTION_VERSION == 1 && offsetof(rgc_description, blocks) == 48 &&
                   offsetof(rgc_description, threads) == 96 &&
                   offsetof(rgc_description, handles) == 128 && sizeof(rgc_description) >= 176,
               "the stored format has changed");

typedef struct tally {
    size_t count;
    uint64_t sum; // of addresses
} tally;

static const rgc_description *described(void)
{
    return (const rgc_description *)rig.heap;
}

static uint64_t number_at(uint64_t address, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, (const void *)(uintptr_t)address, size);
    return number;
}

static uint64_t word_at(uint64_t address)
{
    return number_at(address, sizeof(uint64_t));
}

static bool bit_at(uint64_t bitmap, size_t index)
{
    return number_at(bitmap + index / 8, 1) >> index % 8 & 1;
}

static bool is_in_a_buffer(uint64_t start, uint64_t slot_size, size_t slot)
{
    const rgc_described_threads *threads = &described()->threads;
    uint64_t header = described()->object_header_size;
    for (uint64_t thread = word_at(threads->first_thread_at); thread != 0;
         thread = word_at(thread + threads->thread_next)) {
        for (uint64_t index = 0; index < threads->cursor_count; index++) {
            const rgc_cursor *cursor =
                (rgc_cursor *)(uintptr_t)(thread + threads->thread_cursors) + index;
            uint64_t buffer = thread + threads->thread_buffers + index * threads->buffer_size;
            if (cursor->limit != 0 && cursor->limit - header - 1 - start < RGC_BLOCK_SIZE &&
                slot >= number_at(buffer + threads->buffer_first, 2) &&
                slot < (cursor->next - start) / slot_size) {
                return true;
            }
        }
    }
    return false;
}

static void add_to(tally *found, uint64_t object)
{
    found->count++;
    found->sum += object;
}

static void read_block(uint64_t block, tally *all, tally *old)
{
    const rgc_described_blocks *blocks = &described()->blocks;
    uint64_t start = word_at(block + blocks->block_start);
    uint64_t slot_size = word_at(block + blocks->block_slot_size);
    uint64_t bitmaps = word_at(block + blocks->block_bitmaps);
    for (size_t slot = 0; slot < number_at(block + blocks->block_slot_count, 2); slot++) {
        uint64_t object = start + slot * slot_size + described()->object_header_size;
        if (bit_at(bitmaps + blocks->bitmaps_allocated, slot) ||
            is_in_a_buffer(start, slot_size, slot)) {
            add_to(all, object);
        }
        if (bit_at(bitmaps + blocks->bitmaps_marked, slot)) {
            add_to(old, object);
        }
    }
}

START_TEST(every_object_is_found)
{
    start_calmly((rgc_config){.smallest_budget = (size_t)64 * MIB});
    tally made = {0};
    for (uint32_t index = 0; index < ROOT_COUNT; index++) {
        make(BYTES, index * index * 30);
        add_to(&made, (uintptr_t)(rig.roots[index] = make(BYTES, index * index * 30)));
    }
    collect(RGC_FULL);
    tally kept = made;
    for (uint32_t index = 0; index < 3000; index++) {
        add_to(&made, (uintptr_t)make(index % 2 ? BYTES : REFERENCES, index % 200));
    }
    ck_assert_str_eq(described()->signature, RGC_DESCRIPTION_SIGNATURE);
    ck_assert(described()->version == RGC_DESCRIPTION_VERSION &&
              described()->self == (uintptr_t)rig.heap);
    ck_assert_uint_eq(described()->size, sizeof(rgc_description));

    const rgc_described_blocks *blocks = &described()->blocks;
    tally all = {0};
    tally old = {0};
    for (uint64_t zone = word_at(blocks->first_zone_at); zone != 0;
         zone = word_at(zone + blocks->zone_next)) {
        for (size_t index = 0; index < 64; index++) {
            if (bit_at(zone + blocks->zone_in_use, index)) {
                read_block(zone + blocks->zone_blocks + index * blocks->block_size, &all, &old);
            }
        }
    }
    ck_assert(all.count == made.count && all.sum == made.sum);
    ck_assert(old.count == kept.count && old.sum == kept.sum);
}
END_TEST

// With a `queue` of 0 or 1, only the entries that are in it.
static tally read_table(uint64_t kind, int queue)
{
    const rgc_described_handles *handles = &described()->handles;
    require(kind < handles->table_count);
    tally found = {0};
    uint64_t extent =
        word_at(handles->tables_at + kind * handles->table_size + handles->table_first_extent);
    for (; extent != 0; extent = word_at(extent + handles->page_next_extent)) {
        uint64_t end = extent + number_at(extent + handles->page_extent_length, 2) * RGC_PAGE_SIZE;
        for (uint64_t page = extent; page < end; page += RGC_PAGE_SIZE) {
            uint64_t size = number_at(page + handles->page_entry_size, 1);
            for (size_t index = 0; index < (RGC_PAGE_SIZE - handles->page_entries) / size;
                 index++) {
                uint64_t target = word_at(page + handles->page_entries + index * size);
                if (target != 0 &&
                    (queue < 0 || bit_at(page + handles->page_queued[queue], index))) {
                    add_to(&found, target);
                }
            }
        }
    }
    return found;
}

static void expect_stopped(const rgc_event *event)
{
    require(described()->is_stopped == (event->kind != RGC_EVENT_END));
}

START_TEST(handles_finalizers_and_ranges_are_found)
{
    start_calmly((rgc_config){0});
    rig.on_event = expect_stopped;
    void *target = rig.roots[0] = make(FINALIZABLE, 0);
    void *dead[] = {make(FINALIZABLE, 0), make(CRITICAL, 0)};
    for (size_t count = 0; count < 5000; count++) {
        make_handle(RGC_HANDLE_DEPENDENT, target, target);
    }
    static const uint64_t no_objects[1];
    rgc_range ranges[2] = {{.start = (void *)no_objects}};
    require(rgc_add_frozen(rig.heap, &ranges[0]));
    rgc_add_roots(rig.heap, &ranges[1]);
    collect(RGC_FULL);

    ck_assert_uint_eq(read_table(RGC_HANDLE_DEPENDENT, -1).count, 5000);
    uint32_t finalizers = described()->handles.finalizer_kind;
    ck_assert_uint_eq(read_table(finalizers, -1).count, 3);
    ck_assert(read_table(finalizers, 0).sum == (uintptr_t)dead[0]);
    ck_assert(read_table(finalizers, 1).sum == (uintptr_t)dead[1]);
    ck_assert(word_at(described()->first_frozen_at) == (uintptr_t)&ranges[0]);
    ck_assert(word_at(described()->first_roots_at) == (uintptr_t)&ranges[1]);
}
END_TEST

void add_description_tests(Suite *suite)
{
    if (RGC_HEAP != RGC_HEAP_BLOCKS || sizeof(void *) != sizeof(uint64_t)) {
        return;
    }
    TCase *tests = test_case(suite, "description");
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_add_test(tests, every_object_is_found);
    tcase_add_test(tests, handles_finalizers_and_ranges_are_found);
}
