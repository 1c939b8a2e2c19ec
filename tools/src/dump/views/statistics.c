// What the GC tables cost, by part and for the largest methods.
#include "dump/views/views.h"

#include "support/json.h"

#include <inttypes.h>

enum {
    LARGEST_SHOWN = 20
};

enum part {
    PART_HEADERS,
    PART_SAFEPOINTS,
    PART_RANGES,
    PART_SLOT_TABLES,
    PART_LIVENESS,
    PART_PADDING,
    PART_COUNT,
};

static const struct {
    const char *key;
    const char *label;
} part_names[PART_COUNT] = {
    {"headers", "headers"},         {"safepoints", "safepoints"}, {"ranges", "ranges"},
    {"slot_tables", "slot tables"}, {"liveness", "liveness"},     {"padding", "padding"},
};

typedef struct method_cost {
    uint64_t address;
    uint32_t bytes;
    uint32_t code_size;
    uint32_t safepoints;
    uint32_t slots;
} method_cost;

typedef struct statistics {
    program *app;
    const options *chosen;
    uint64_t funclets;
    uint64_t interruptible;
    uint64_t safepoints;
    uint64_t code_bytes;
    uint64_t unshared_bytes; // if each method had its own blob
    // These count a shared table once.
    uint64_t blobs;
    uint64_t blob_bytes;
    uint64_t bits[PART_COUNT];
    uint64_t record_bytes;
    uint64_t clause_bytes;
    address_map counted;
    clause_list clauses;
    VECTOR(method_cost) costs;
} statistics;

static bool is_first_use(statistics *totals, uint64_t address)
{
    return !address_map_set(&totals->counted, address, true);
}

static void count_blob(statistics *totals, const gcinfo_sizes *sizes)
{
    const uint64_t bits[] = {sizes->header_bits, sizes->safepoint_bits, sizes->range_bits,
                             sizes->slot_table_bits, sizes->liveness_bits};
    uint64_t padding = sizes->total_bytes * 8;
    for (size_t part = 0; part < COUNT_OF(bits); part++) {
        totals->bits[part] += bits[part];
        padding -= bits[part];
    }
    totals->bits[PART_PADDING] += padding;
    totals->blobs++;
    totals->blob_bytes += sizes->total_bytes;
}

// A record is a flags byte and its pointers. On Unix a funclet's has two.
static void count_records(statistics *totals, const method *counted)
{
    for (size_t i = 0; !totals->app->is_blob && i < counted->bodies.count; i++) {
        const gcinfo_function *body = &counted->bodies.items[i];
        uint64_t funclet_size =
            1 + (body->unwind_kind == GCINFO_UNWIND_WINDOWS ? 0 : 2 * sizeof(int32_t));
        if (is_first_use(totals, body->record)) {
            totals->record_bytes +=
                i == 0 ? counted->blob.bytes.address - body->record : funclet_size;
        }
    }
    const char *damage = read_clauses(totals->app, counted, &totals->clauses);
    if (damage) {
        show_damage(totals->app, totals->chosen, counted->address, damage);
    } else if (totals->clauses.size > 0 && is_first_use(totals, counted->bodies.items[0].eh_info)) {
        totals->clause_bytes += totals->clauses.size;
    }
}

static void count_method(void *context, method *counted, fault found)
{
    statistics *totals = context;
    if (found.message) {
        show_damage(totals->app, totals->chosen, counted->address, found.message);
        return;
    }
    totals->funclets += counted->bodies.count - 1;
    totals->interruptible += counted->ranges.count > 0;
    totals->safepoints += counted->safepoints.count;
    totals->code_bytes += counted->header.code_length;
    totals->unshared_bytes += counted->sizes.total_bytes;
    if (is_first_use(totals, counted->blob.bytes.address)) {
        count_blob(totals, &counted->sizes);
    }
    count_records(totals, counted);
    VECTOR_PUSH(&totals->costs,
                (method_cost){counted->address, (uint32_t)counted->sizes.total_bytes,
                              counted->header.code_length, (uint32_t)counted->safepoints.count,
                              (uint32_t)counted->slots.count});
}

static int compare_costs(const void *left, const void *right)
{
    const method_cost *first = left;
    const method_cost *second = right;
    int order = compare_numbers(second->bytes, first->bytes);
    return order ? order : compare_numbers(first->address, second->address);
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void put_cost(const statistics *totals, const char *label, uint64_t bytes)
{
    put_format("  %-20s %10" PRIu64 " %7.1f%%\n", label, bytes, percent(bytes, totals->code_bytes));
}

static void put_statistics(const statistics *totals)
{
    put_format("\n%zu methods (%" PRIu64 " with ranges), %" PRIu64 " funclets, %" PRIu64
               " safepoints, %" PRIu64 " bytes of code\n",
               totals->costs.count, totals->interruptible, totals->funclets, totals->safepoints,
               totals->code_bytes);
    put_format("%" PRIu64 " distinct blobs; sharing them saves %" PRIu64 " bytes\n", totals->blobs,
               totals->unshared_bytes - totals->blob_bytes);
    put_format("\n  %-20s %10s %8s\n", "", "bytes", "of code");
    put_cost(totals, "GCInfo", totals->blob_bytes);
    for (size_t part = 0; part < PART_COUNT; part++) {
        put_cost(totals, keep_format("  %s", part_names[part].label), (totals->bits[part] + 4) / 8);
    }
    put_cost(totals, "method records", totals->record_bytes);
    put_cost(totals, "exception clauses", totals->clause_bytes);
    put_cost(totals, "total", totals->blob_bytes + totals->record_bytes + totals->clause_bytes);

    put_format("\n  %8s %8s %10s %6s  %s\n", "GCInfo", "code", "safepoints", "slots", "method");
    for (size_t i = 0; i < smaller(totals->costs.count, LARGEST_SHOWN); i++) {
        const method_cost *cost = &totals->costs.items[i];
        put_format("  %8" PRIu32 " %8" PRIu32 " %10" PRIu32 " %6" PRIu32 "  ", cost->bytes,
                   cost->code_size, cost->safepoints, cost->slots);
        put_name(totals->app, cost->address);
        put_char('\n');
    }
}

static void json_statistics(const statistics *totals)
{
    json_begin_record("stats");
    json_number("methods", (int64_t)totals->costs.count);
    json_number("methods_with_ranges", (int64_t)totals->interruptible);
    json_number("funclets", (int64_t)totals->funclets);
    json_number("safepoints", (int64_t)totals->safepoints);
    json_number("code_bytes", (int64_t)totals->code_bytes);
    json_number("blobs", (int64_t)totals->blobs);
    json_number("gcinfo_bytes", (int64_t)totals->blob_bytes);
    json_number("unshared_gcinfo_bytes", (int64_t)totals->unshared_bytes);
    json_number("record_bytes", (int64_t)totals->record_bytes);
    json_number("clause_bytes", (int64_t)totals->clause_bytes);
    json_open("gcinfo_bits", '{');
    for (size_t part = 0; part < PART_COUNT; part++) {
        json_number(part_names[part].key, (int64_t)totals->bits[part]);
    }
    json_close('}');
    json_open("largest", '[');
    for (size_t i = 0; i < smaller(totals->costs.count, LARGEST_SHOWN); i++) {
        const method_cost *cost = &totals->costs.items[i];
        json_open(NULL, '{');
        json_address("address", cost->address);
        json_string("name", names_lookup(&totals->app->names, cost->address));
        json_number("gcinfo_bytes", cost->bytes);
        json_number("size", cost->code_size);
        json_number("safepoints", cost->safepoints);
        json_number("slots", cost->slots);
        json_close('}');
    }
    json_close(']');
    json_end_record();
}

void show_statistics(program *app, const options *chosen)
{
    statistics totals = {.app = app, .chosen = chosen};
    for_each_method(app, &chosen->patterns, count_method, &totals);
    VECTOR_SORT(&totals.costs, compare_costs);
    if (chosen->json) {
        json_statistics(&totals);
    } else {
        put_statistics(&totals);
    }
    address_map_free(&totals.counted);
    free(totals.clauses.clauses.items);
    free(totals.costs.items);
}
