// Usage: decode FILE RETURN_ADDRESSES INSTRUCTIONS
// Times gcinfo and the stock runtime on the same shuffled queries, in alternating passes, and
// prints each one's best pass. The two lists are arrays of 64-bit addresses.
#include "fixture.h"
#include "seeded.h"
#include "stock_decoder.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    PASSES = 15,
    MAX_QUERIES = 1 << 22,
};

typedef struct our_query {
    gcinfo_blob blob;
    gcinfo_query query;
} our_query;

typedef struct stock_query {
    stock_method method;
    const uint8_t *address;
} stock_query;

static fixture file;
static stock_decoder stock;

// The work of one case.
static uint8_t frame_kind;
static size_t query_count;
static uint64_t addresses[MAX_QUERIES];
static our_query our_queries[MAX_QUERIES];
static stock_query stock_queries[MAX_QUERIES];

// --- What is timed. Each pass returns a total on which the two sides must agree.

static void count_our_slot(void *count, gcinfo_slot slot)
{
    (void)slot;
    ++*(uint64_t *)count;
}

static uint64_t our_decode_pass(void)
{
    uint64_t count = 0;
    for (const our_query *next = our_queries; next < our_queries + query_count; next++) {
        uint32_t state;
        if (gcinfo_live_slots(&next->blob, next->query, count_our_slot, &count, &state).status) {
            errx(EXIT_FAILURE, "a query failed");
        }
    }
    return count;
}

typedef struct stock_counter {
    stock_visitor visitor;
    uint64_t count;
} stock_counter;

static void count_stock_slot(stock_visitor *counter, uint64_t *slot, uint32_t flags)
{
    (void)slot;
    (void)flags;
    ((stock_counter *)counter)->count++;
}

static uint64_t stock_decode_pass(void)
{
    stock_counter counter = {{count_stock_slot}, 0};
    for (const stock_query *next = stock_queries; next < stock_queries + query_count; next++) {
        stock_live_slots(&stock.manager, &next->method, next->address, &stock.registers,
                         &counter.visitor, frame_kind == GCINFO_FRAME_INTERRUPTED);
    }
    return counter.count;
}

static uint64_t our_look_up_pass(void)
{
    uint64_t total = 0;
    for (size_t index = 0; index < query_count; index++) {
        gcinfo_function method;
        gcinfo_find_method(&file.image, addresses[index] - 1, &method);
        total += method.method_start + method.main_record;
    }
    return total;
}

static uint64_t stock_look_up_pass(void)
{
    uint64_t total = 0;
    for (size_t index = 0; index < query_count; index++) {
        stock_method method;
        stock_find_method(&stock.manager, (uint8_t *)(addresses[index] - 1 + stock.load_bias),
                          &method);
        total += (uintptr_t)method.start + (uintptr_t)method.main_record - 2 * stock.load_bias;
    }
    return total;
}

// --- Timing

static double cpu_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static uint64_t time_pass(uint64_t (*pass)(void), double *best)
{
    double start = cpu_nanoseconds();
    uint64_t total = pass();
    double each = (cpu_nanoseconds() - start) / (double)query_count;
    *best = *best == 0 || each < *best ? each : *best;
    return total;
}

// Leaves the row open for more fields.
static void race(const char *name, uint64_t (*our_pass)(void), uint64_t (*stock_pass)(void))
{
    double our_time = 0;
    double stock_time = 0;
    for (int pass = 0; pass < PASSES; pass++) {
        if (time_pass(our_pass, &our_time) != time_pass(stock_pass, &stock_time)) {
            errx(EXIT_FAILURE, "%s: the results differ", name);
        }
    }
    printf("{\"case\":\"%s\",\"peer\":\"stock .NET %d\",\"speedup\":%.3f,\"queries\":%zu,"
           "\"ns\":%.1f,\"peer_ns\":%.1f",
           name, STOCK_RELEASE, stock_time / our_time, query_count, our_time, stock_time);
}

// --- Preparing the queries

static size_t read_shuffled_addresses(const char *path)
{
    FILE *list = fopen(path, "rb");
    if (!list) {
        err(EXIT_FAILURE, "%s", path);
    }
    size_t count = fread(addresses, sizeof addresses[0], MAX_QUERIES, list);
    fclose(list);
    seeded random = seeded_start(0);
    for (size_t left = count; left > 1; left--) {
        size_t other = seeded_below(&random, left);
        uint64_t last = addresses[left - 1];
        addresses[left - 1] = addresses[other];
        addresses[other] = last;
    }
    return count;
}

// Leaves out padding, and instructions outside the ranges. Checks that both give the same slots.
static void add_query(uint64_t address)
{
    static live_answer ours;
    static live_answer expected;
    uint64_t inside = address - (frame_kind == GCINFO_FRAME_CALLER);
    gcinfo_function method;
    body_place body;
    if (!stock.base.find(&stock.base, inside, &body)) {
        return;
    }
    gcinfo_query query = {address - body.method_start, frame_kind, body.kind};
    stock.base.read_outline(&stock.base);
    stock.base.ask(&stock.base, query, &expected);
    if (frame_kind == GCINFO_FRAME_INTERRUPTED && expected.state != GCINFO_IN_RANGE) {
        return;
    }
    ours.count = 0;
    ours.can_scan = expected.can_scan;
    if (gcinfo_find_method(&file.image, inside, &method).status ||
        gcinfo_live_slots(&method.blob, query, add_slot, &ours, &ours.state).status ||
        !same_answer(&ours, &expected)) {
        errx(EXIT_FAILURE, "the answers differ at %#lx", (unsigned long)address);
    }
    our_queries[query_count] = (our_query){method.blob, query};
    stock_queries[query_count] = (stock_query){stock.method, stock.method.start + query.offset};
    addresses[query_count++] = address;
}

static void prepare(const char *path, uint8_t frame)
{
    size_t count = read_shuffled_addresses(path);
    frame_kind = frame;
    query_count = 0;
    for (size_t index = 0; index < count; index++) {
        add_query(addresses[index]);
    }
}

static uint32_t count_methods(void)
{
    uint32_t methods = 0;
    for (uint32_t position = 0; position < gcinfo_function_count(&file.image); position++) {
        gcinfo_function function;
        gcinfo_function_at(&file.image, position, &function);
        methods += function.is_managed && function.body == GCINFO_BODY_MAIN;
    }
    return methods;
}

static void race_look_up(const char *name)
{
    size_t size = gcinfo_index_size(&file.image);
    free(file.index);
    if (fixture_build_index(&file).status) {
        errx(EXIT_FAILURE, "cannot build an index");
    }
    race(name, our_look_up_pass, stock_look_up_pass);
    printf(",\"index_bytes_a_method\":%.2f}\n", (double)size / count_methods());
}

int main(int argc, char **argv)
{
    if (argc != 4 || fixture_open(&file, argv[1]).status) {
        errx(2, "usage: decode FILE RETURN_ADDRESSES INSTRUCTIONS");
    }
    stock_open_elf(&stock, &file.elf);

    prepare(argv[3], GCINFO_FRAME_INTERRUPTED);
    race("interrupted", our_decode_pass, stock_decode_pass);
    puts("}");
    prepare(argv[2], GCINFO_FRAME_CALLER);
    race("return-addresses", our_decode_pass, stock_decode_pass);
    puts("}");

    race_look_up("look-up");
    // As in a kernel. The stock runtime keeps the search table, without which it is linear.
    file.tables.eh_frame_hdr = (gcinfo_bytes){0};
    gcinfo_open_elf(&file.image, file.image.target, &file.tables);
    race_look_up("look-up-without-eh-frame-hdr");
    return EXIT_SUCCESS;
}
