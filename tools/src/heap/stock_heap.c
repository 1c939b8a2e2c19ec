// Microsoft's collector publishes the addresses of its variables in one structure, GcDacVars. It
// has one heap, or as a server one for each processor. A heap has five generations, each a list of
// regions. Objects fill a region from `mem` to `allocated`, except where a thread is allocating.
//
// Offsets are those in the DWARF of libRuntime.WorkstationGC.a, and the same in .NET 8 to 11 unless
// a comment says otherwise.
#include "heap/layout.h"

#include "support/input_limits.h"

enum {
    // In GcDacVars. Each but the first three holds the address of a variable.
    VARS_VERSION = 0,
    VARS_GENERATION_SIZE = 8,
    VARS_GENERATION_COUNT = 16,
    VARS_GENERATIONS = 48,
    VARS_BACKGROUND_STATE = 72,
    VARS_EPHEMERAL_REGION = 80,
    VARS_ALLOCATED = 120,
    VARS_FINALIZER_QUEUE = 144,
    VARS_HEAP_COUNT = 176,
    VARS_HEAPS = 184,
    VARS_COLLECTIONS_RUNNING = 192,
    VARS_HANDLE_MAP = 232,
    VARS_HEAP_OFFSETS = 240,

    KNOWN_VERSION = 2,
    GENERATIONS = 5,
    BACKGROUND_SWEEPING = 1,

    // Positions among the offsets of a server heap's fields.
    HEAP_ALLOCATED = 0,
    HEAP_EPHEMERAL_REGION = 1,
    HEAP_FINALIZER_QUEUE = 2,
    HEAP_GENERATIONS = 18,

    GENERATION_FIRST_REGION = 56,
    REGION_ALLOCATED = 0,
    REGION_START = 32,
    REGION_FLAGS = 40,
    REGION_NEXT = 48,
    REGION_IS_FROZEN = 1,

    // The collector keeps room for a free object after each allocation limit.
    SMALLEST_OBJECT = 24,

    // The queue is one array, in parts that each end at a fill pointer. Those that are due follow
    // one part for each generation: first the critical ones, and then the others.
    QUEUE_DUE_START = (GENERATIONS - 1) * WORD_SIZE,
    QUEUE_DUE_END = (GENERATIONS + 1) * WORD_SIZE,

    MOST_HEAPS = 1024,
};

// Where a thread is allocating.
typedef struct allocation_gap {
    uint64_t start;
    uint64_t end;
} allocation_gap;

// The addresses of one heap's variables.
typedef struct heap_variables {
    uint64_t generations;
    uint64_t ephemeral_region;
    uint64_t allocated; // the end of the objects in that region
    uint64_t finalizer_queue;
} heap_variables;

typedef struct stock_reader {
    const process *target;
    heap_layout *layout;
    gcinfo_bytes vars;
    VECTOR(allocation_gap) gaps;
    address_map seen; // the regions, tables and segments that have been read
} stock_reader;

static bool is_stock_vars(const process *target, gcinfo_bytes vars)
{
    return bytes_u8(vars, VARS_VERSION) == KNOWN_VERSION &&
           bytes_u64(vars, VARS_GENERATION_COUNT) == GENERATIONS &&
           is_in_program(target, bytes_u64(vars, VARS_COLLECTIONS_RUNNING)) &&
           is_in_program(target, bytes_u64(vars, VARS_HANDLE_MAP));
}

// The bytes of a record in a list. None, with an error, if they are missing or the list is a cycle.
static gcinfo_bytes next_record(stock_reader *reader, uint64_t address, uint64_t size,
                                const char *what)
{
    gcinfo_bytes record = bytes_slice(process_bytes_from(reader->target, address), 0, size);
    if (address && (!record.data || address_map_set(&reader->seen, address, true))) {
        report_error("the collector's list of %s breaks off at 0x%" PRIx64, what, address);
        return (gcinfo_bytes){0};
    }
    return address ? record : (gcinfo_bytes){0};
}

// --- Regions

static void add_gap(stock_reader *reader, uint64_t pointer, uint64_t limit)
{
    if (pointer != 0 && pointer <= limit) {
        VECTOR_PUSH(&reader->gaps, (allocation_gap){pointer, limit + SMALLEST_OBJECT});
    }
}

static int compare_gaps(const void *left, const void *right)
{
    return compare_numbers(((const allocation_gap *)left)->start,
                           ((const allocation_gap *)right)->start);
}

static void add_runs(stock_reader *reader, heap_run run)
{
    size_t low = 0;
    for (size_t high = reader->gaps.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        bool is_before = reader->gaps.items[middle].start < run.start;
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
    }
    for (; low < reader->gaps.count && reader->gaps.items[low].start < run.end; low++) {
        require_at_most(reader->layout->runs.count, MOST_HEAP_RUNS, "stretches of objects or more");
        VECTOR_PUSH(&reader->layout->runs,
                    (heap_run){.start = run.start, .end = reader->gaps.items[low].start});
        run.start = reader->gaps.items[low].end;
    }
    VECTOR_PUSH(&reader->layout->runs, run);
}

static void read_regions(stock_reader *reader, heap_variables heap, uint64_t generation)
{
    const process *target = reader->target;
    uint64_t address = process_word(target, generation + GENERATION_FIRST_REGION);
    reader->layout->lacks_runs |= address == 0; // each always has a region
    for (gcinfo_bytes region;
         (region = next_record(reader, address, REGION_NEXT + WORD_SIZE, "regions")).data;
         address = bytes_u64(region, REGION_NEXT)) {
        bool is_ephemeral = address == process_word(target, heap.ephemeral_region);
        add_runs(reader, (heap_run){
                             .start = bytes_u64(region, REGION_START),
                             .end = is_ephemeral ? process_word(target, heap.allocated)
                                                 : bytes_u64(region, REGION_ALLOCATED),
                             .is_frozen = bytes_u64(region, REGION_FLAGS) & REGION_IS_FROZEN,
                         });
    }
}

static void read_finalizer_queue(stock_reader *reader, heap_variables heap)
{
    const process *target = reader->target;
    gcinfo_bytes queue = next_record(reader, process_word(target, heap.finalizer_queue),
                                     QUEUE_DUE_END + WORD_SIZE, "finalizers");
    uint64_t start = bytes_u64(queue, QUEUE_DUE_START);
    gcinfo_bytes due =
        bytes_slice(process_bytes_from(target, start), 0, bytes_u64(queue, QUEUE_DUE_END) - start);
    for (uint64_t offset = 0; offset < due.size; offset += WORD_SIZE) {
        VECTOR_PUSH(&reader->layout->finalizer_queue, bytes_u64(due, offset));
    }
}

// --- Heaps

static uint64_t heap_count(const stock_reader *reader)
{
    uint64_t variable = bytes_u64(reader->vars, VARS_HEAP_COUNT);
    return variable ? smaller(process_u32(reader->target, variable), MOST_HEAPS) : 1;
}

static bool is_server(const stock_reader *reader)
{
    return bytes_u64(reader->vars, VARS_HEAPS) != 0;
}

static uint64_t server_field(const stock_reader *reader, uint64_t heap, uint64_t position)
{
    return heap + process_u32(reader->target, bytes_u64(reader->vars, VARS_HEAP_OFFSETS) +
                                                  position * sizeof(uint32_t));
}

static heap_variables variables_of(const stock_reader *reader, uint64_t number)
{
    gcinfo_bytes vars = reader->vars;
    if (!is_server(reader)) {
        return (heap_variables){
            bytes_u64(vars, VARS_GENERATIONS), bytes_u64(vars, VARS_EPHEMERAL_REGION),
            bytes_u64(vars, VARS_ALLOCATED), bytes_u64(vars, VARS_FINALIZER_QUEUE)};
    }
    uint64_t heaps = process_word(reader->target, bytes_u64(vars, VARS_HEAPS));
    uint64_t heap = process_word(reader->target, heaps + number * WORD_SIZE);
    return (heap_variables){server_field(reader, heap, HEAP_GENERATIONS),
                            server_field(reader, heap, HEAP_EPHEMERAL_REGION),
                            server_field(reader, heap, HEAP_ALLOCATED),
                            server_field(reader, heap, HEAP_FINALIZER_QUEUE)};
}

static void read_heaps(stock_reader *reader, const runtime_thread_list *threads)
{
    for (size_t i = 0; i < threads->count; i++) {
        add_gap(reader, threads->items[i].allocation_pointer, threads->items[i].allocation_limit);
    }
    VECTOR_SORT(&reader->gaps, compare_gaps);
    uint64_t generation_size = bytes_u64(reader->vars, VARS_GENERATION_SIZE);
    for (uint64_t number = 0; number < heap_count(reader); number++) {
        heap_variables heap = variables_of(reader, number);
        for (uint64_t generation = 0; generation < GENERATIONS; generation++) {
            read_regions(reader, heap, heap.generations + generation * generation_size);
        }
        read_finalizer_queue(reader, heap);
    }
    reader->layout->lacks_runs |= heap_count(reader) == 0;
    if (reader->layout->lacks_runs) {
        report_error("the collector's list of regions is missing, and so are their objects; "
                     "createdump needs --full");
    }
}

// --- Handles
//
// A map leads to a bucket, and that to a table for each processor. A table is a list of segments,
// which hold blocks of handles of one type each.

enum {
    SEGMENT_FREE_MASKS = 600, // a bit for each handle
    SEGMENT_BLOCK_TYPES = 1560,
    SEGMENT_DATA_BLOCKS = 1680, // for each block, the one that has its handles' second words
    SEGMENT_TYPE_ROWS = 1920,   // six bytes for each type, and then the fields below
    SEGMENT_HANDLES = 4096,
    BYTES_PER_TYPE = 6,
    AFTER_ROWS_NEXT = 0,
    AFTER_ROWS_TABLE = 8,
    AFTER_ROWS_BLOCKS_USED = 18,
    BLOCKS_PER_SEGMENT = 120,
    HANDLES_PER_BLOCK = 64,
    BLOCK_SIZE = HANDLES_PER_BLOCK * WORD_SIZE,
};

// .NET 10 has added a type.
static uint64_t handle_type_count(const stock_reader *reader)
{
    return reader->target->app->image.target.version < GCINFO_NET10 ? 12 : 13;
}

static uint64_t after_rows(const stock_reader *reader)
{
    return SEGMENT_TYPE_ROWS + BYTES_PER_TYPE * handle_type_count(reader);
}

static void read_handle_block(stock_reader *reader, gcinfo_bytes header, uint64_t block)
{
    // The last type is that of the blocks of second words.
    uint8_t type = bytes_u8(header, SEGMENT_BLOCK_TYPES + block);
    if (type >= handle_type_count(reader) - 1) {
        return;
    }
    uint64_t handles = header.address + SEGMENT_HANDLES;
    gcinfo_bytes targets = process_bytes_from(reader->target, handles + block * BLOCK_SIZE);
    gcinfo_bytes dependents = process_bytes_from(
        reader->target,
        handles + (uint64_t)bytes_u8(header, SEGMENT_DATA_BLOCKS + block) * BLOCK_SIZE);
    uint64_t free_mask = bytes_u64(header, SEGMENT_FREE_MASKS + block * sizeof free_mask);
    for (uint64_t i = 0; i < HANDLES_PER_BLOCK; i++) {
        heap_handle handle = {.address = targets.address + i * WORD_SIZE,
                              .target = bytes_u64(targets, i * WORD_SIZE),
                              .kind = handle_kind_of_type(type)};
        handle.dependent =
            handle.kind == HANDLE_DEPENDENT ? bytes_u64(dependents, i * WORD_SIZE) : 0;
        if (handle.target && !(free_mask >> i & 1)) {
            require_at_most(reader->layout->handles.count + 1, MOST_HANDLES, "handles or more");
            VECTOR_PUSH(&reader->layout->handles, handle);
        }
    }
}

// Returns false for what is no table, or has been read.
static bool read_handle_table(stock_reader *reader, uint64_t table)
{
    // The list follows four bytes for each type.
    uint64_t list = (handle_type_count(reader) + 1) / 2 * WORD_SIZE;
    uint64_t address = process_word(reader->target, table + list);
    uint64_t fields = after_rows(reader);
    if (!table || process_word(reader->target, address + fields + AFTER_ROWS_TABLE) != table ||
        address_map_set(&reader->seen, table, true)) {
        return false;
    }
    for (gcinfo_bytes header;
         (header = next_record(reader, address, SEGMENT_HANDLES, "handles")).data;
         address = bytes_u64(header, fields + AFTER_ROWS_NEXT)) {
        uint64_t used =
            smaller(bytes_u8(header, fields + AFTER_ROWS_BLOCKS_USED), BLOCKS_PER_SEGMENT);
        for (uint64_t block = 0; block < used; block++) {
            read_handle_block(reader, header, block);
        }
    }
    return true;
}

// The number of tables is not published before .NET 11. But a table's first segment points back to
// it, which whatever follows the last table does not.
static void read_handles(stock_reader *reader)
{
    const process *target = reader->target;
    uint64_t buckets = process_word(target, bytes_u64(reader->vars, VARS_HANDLE_MAP));
    uint64_t tables = process_word(target, process_word(target, buckets));
    uint64_t count = 0;
    while (count < (is_server(reader) ? MOST_HEAPS : 1) &&
           read_handle_table(reader, process_word(target, tables + count * WORD_SIZE))) {
        count++;
    }
    if (count == 0) {
        report_error("the collector's handles are missing");
    }
}

bool read_stock_heap(const process *target, const runtime_thread_list *threads, heap_layout *layout)
{
    uint64_t address = find_variable(target, is_stock_vars);
    if (!address) {
        return false;
    }
    static stock_reader reader; // static, as in main.c
    reader = (stock_reader){
        .target = target, .layout = layout, .vars = process_bytes_from(target, address)};
    layout->collector = is_server(&reader) ? "server" : "workstation";
    layout->is_collecting =
        process_u32(target, bytes_u64(reader.vars, VARS_COLLECTIONS_RUNNING)) != 0 ||
        process_u32(target, bytes_u64(reader.vars, VARS_BACKGROUND_STATE)) == BACKGROUND_SWEEPING;
    read_heaps(&reader, threads);
    read_handles(&reader);
    free(reader.gaps.items);
    address_map_free(&reader.seen);
    return true;
}
