// Follows each run from object to object. The index gives an address its object's number in
// constant time, from a bit for each word of the heap and a running count for each 64 of them.
#include "heap/heap.h"

#include "support/input_limits.h"
#include "support/progress.h"
#include "support/utf16.h"

enum {
    SMALLEST_OBJECT = 24
};

typedef struct heap_walk {
    heap *objects;
    bool wants_index;
    uint64_t steps;
    uint64_t bytes_done;
    uint64_t bytes_in_all;
} heap_walk;

static void enter_area(heap *objects, const gcinfo_bytes *region)
{
    if (objects->areas.count == 0 || objects->recent_area.bytes.address != region->address) {
        size_t groups = region->size / WORD_SIZE / WORDS_PER_GROUP + 1;
        objects->recent_area = (heap_area){*region, allocate_zeroed(groups, sizeof(start_group))};
        VECTOR_PUSH(&objects->areas, objects->recent_area);
    }
}

static void number_object(heap *objects, uint64_t address)
{
    require_at_most(objects->addresses.count + 1, MOST_OBJECTS, "objects or more");
    uint64_t word = (address - objects->recent_area.bytes.address) / WORD_SIZE;
    start_group *group = &objects->recent_area.groups[word / WORDS_PER_GROUP];
    group->first = group->starts ? group->first : heap_object_count(objects);
    group->starts |= (uint64_t)1 << word % WORDS_PER_GROUP;
    VECTOR_PUSH(&objects->addresses, address);
}

// Moves the run's start past each object in `bytes`. Returns null, or why it stops before the end.
static const char *walk_objects(heap_walk *walk, heap_run *run, gcinfo_bytes bytes)
{
    heap *objects = walk->objects;
    for (uint64_t offset = 0, size; run->start < run->end; offset += size, run->start += size) {
        if (!bytes_hold(bytes, offset, SMALLEST_OBJECT - WORD_SIZE)) {
            return "the core does not hold this part of the heap";
        }
        uint64_t first_word = load_word(bytes.data + offset);
        heap_type *type = type_from_word(&objects->types, first_word);
        if (!type) {
            return run->is_frozen && first_word == 0
                       ? NULL
                       : "an object should start here, but this is no method table";
        }
        size = object_size(type, (uint32_t)load_word(bytes.data + offset + LENGTH_OFFSET));
        if (size > run->end - run->start + WORD_SIZE || (run->stride && size > run->stride)) {
            return "the object that starts here is larger than its space";
        }
        if (!bytes_hold(bytes, offset, size - WORD_SIZE)) {
            return "the core does not hold this part of the heap";
        }
        if (type->is_free) {
            objects->free_bytes += size;
        } else if (!run->is_frozen) {
            type->count++;
            type->bytes += size;
        }
        if (walk->wants_index && !type->is_free) {
            number_object(objects, run->start);
        }
        size = run->stride ? run->stride : size;
        if (++walk->steps % PROGRESS_INTERVAL == 0) {
            progress_show("Reading the heap", walk->bytes_done + offset, walk->bytes_in_all);
        }
    }
    return NULL;
}

// Returns the address at which it stops.
static uint64_t walk_run(heap_walk *walk, heap_run run)
{
    heap *objects = walk->objects;
    const region_list *regions = &objects->target->core.regions;
    const gcinfo_bytes *region =
        run.start % WORD_SIZE == 0 ? find_region(regions->items, regions->count, run.start) : NULL;
    if (region && walk->wants_index) {
        enter_area(objects, region);
    }
    uint32_t first = heap_object_count(objects);
    uint64_t size = run.end - run.start;
    const char *reason = walk_objects(
        walk, &run, region ? bytes_from(*region, run.start - region->address) : (gcinfo_bytes){0});
    if (reason) {
        VECTOR_PUSH(&objects->breaks, (heap_break){run.start, run.end - run.start, reason});
    }
    if (run.is_frozen) {
        VECTOR_PUSH(&objects->frozen, (number_range){first, heap_object_count(objects)});
    }
    walk->bytes_done += size;
    return run.start;
}

static int compare_runs(const void *left, const void *right)
{
    return compare_numbers(((const heap_run *)left)->start, ((const heap_run *)right)->start);
}

static void walk_runs(heap *objects, bool wants_index)
{
    heap_layout *layout = &objects->layout;
    heap_walk walk = {.objects = objects, .wants_index = wants_index};
    VECTOR_SORT(&layout->runs, compare_runs);
    for (size_t i = 0; i < layout->runs.count; i++) {
        walk.bytes_in_all += larger(layout->runs.items[i].end, layout->runs.items[i].start) -
                             layout->runs.items[i].start;
    }
    uint64_t reached = 0;
    for (size_t i = 0; i < layout->runs.count; i++) {
        heap_run run = layout->runs.items[i];
        if (run.start < run.end && run.start < reached) {
            VECTOR_PUSH(&objects->breaks,
                        (heap_break){run.start, run.end - run.start,
                                     "the collector lists this part of the heap twice"});
        } else if (run.start < run.end) {
            reached = walk_run(&walk, run);
        }
    }
    for (size_t i = 0; i < objects->types.all.count; i++) {
        objects->count += objects->types.all.items[i]->count;
        objects->bytes += objects->types.all.items[i]->bytes;
    }
}

static void report_trouble(const heap *objects)
{
    if (objects->layout.is_collecting) {
        report_warning(
            "the core was taken during a collection, so objects may be half moved or half "
            "swept: counts may be short, and bad references need not be damage");
    }
    uint64_t lost = 0;
    for (size_t i = 0; i < objects->breaks.count; i++) {
        lost += objects->breaks.items[i].bytes_lost;
    }
    if (objects->breaks.count > 0) {
        report_error("%" PRIu64
                     " bytes of the heap cannot be read, and are left out; first at 0x%" PRIx64
                     ": %s",
                     lost, objects->breaks.items[0].address, objects->breaks.items[0].reason);
    }
}

void heap_read(heap *objects, const process *target, const runtime_thread_list *threads,
               bool wants_index)
{
    static const heap_reader readers[] = {read_stock_heap, read_rigel_heap};
    objects->target = objects->types.target = target;
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (readers[i](target, threads, &objects->layout)) {
            walk_runs(objects, wants_index);
            report_trouble(objects);
            return;
        }
    }
}

void heap_free(heap *objects)
{
    for (size_t i = 0; i < objects->areas.count; i++) {
        free(objects->areas.items[i].groups);
    }
    free(objects->areas.items);
    free(objects->frozen.items);
    free(objects->addresses.items);
    free(objects->breaks.items);
    free(objects->layout.runs.items);
    free(objects->layout.handles.items);
    free(objects->layout.finalizer_queue.items);
    type_table_free(&objects->types);
}

// --- Look-ups

bool heap_find_area(heap *objects, uint64_t address)
{
    const heap_area *first = objects->areas.items;
    for (size_t count = objects->areas.count; count > 1; count -= count / 2) {
        first += first[count / 2].bytes.address <= address ? count / 2 : 0;
    }
    bool is_found = objects->areas.count > 0 && bytes_contain(first->bytes, address);
    if (is_found) {
        objects->recent_area = *first;
    }
    return is_found;
}

// An object's size counts the next one's header, so the address past its end is still inside it.
uint32_t heap_find_containing(heap *objects, uint64_t address)
{
    uint32_t number = 0;
    for (uint32_t count = heap_object_count(objects); count > 1; count -= count / 2) {
        number += objects->addresses.items[number + count / 2] <= address ? count / 2 : 0;
    }
    if (heap_object_count(objects) == 0) {
        return NO_OBJECT;
    }
    heap_object object = heap_object_at(objects, number);
    return address - object.address < heap_object_size(object) ? number : NO_OBJECT;
}

static bool may_be_unread(const heap *objects, uint64_t address)
{
    const heap_break *first = objects->breaks.items;
    for (size_t count = objects->breaks.count; count > 1; count -= count / 2) {
        first += first[count / 2].address <= address ? count / 2 : 0;
    }
    return !objects->layout.collector || objects->layout.lacks_runs ||
           (objects->breaks.count > 0 && address - first->address < first->bytes_lost);
}

bool heap_is_bad_reference(heap *objects, uint64_t value)
{
    return value != 0 && heap_find(objects, value) == NO_OBJECT && !may_be_unread(objects, value);
}

bool heap_is_frozen(const heap *objects, uint32_t number)
{
    const number_range *first = objects->frozen.items;
    for (size_t count = objects->frozen.count; count > 1; count -= count / 2) {
        first += first[count / 2].first <= number ? count / 2 : 0;
    }
    return objects->frozen.count > 0 && number >= first->first && number < first->end;
}

const char *string_text(heap_object string, uint32_t most_characters)
{
    uint32_t count = (uint32_t)smaller(string.length, most_characters);
    gcinfo_bytes all = {string.data, heap_object_size(string) - WORD_SIZE, 0};
    const char *text = keep_utf16(bytes_slice(all, STRING_TEXT_OFFSET, count * sizeof(uint16_t)));
    return count < string.length ? keep_format("%s...", text) : text;
}
