#include "compare.h"

#include "transcript.h"

#include <inttypes.h>
#include <string.h>

static bool same_outline(const decoder *first, const decoder *second)
{
    gcinfo_header headers[] = {comparable_header(first), comparable_header(second)};
    return same_header(&headers[0], &headers[1]) &&
           memcmp(first->outline.safepoints, second->outline.safepoints,
                  headers[0].safepoint_count * sizeof(uint32_t)) == 0 &&
           memcmp(first->outline.ranges, second->outline.ranges,
                  headers[0].range_count * sizeof(offset_range)) == 0;
}

bool compare_outlines(comparison *pair)
{
    pair->bodies++;
    pair->reference->read_outline(pair->reference);
    pair->tested->read_outline(pair->tested);
    if (same_outline(pair->reference, pair->tested)) {
        return true;
    }
    fputs("The outlines differ. Expected, then found:\n", stderr);
    print_outline(stderr, pair->reference);
    print_outline(stderr, pair->tested);
    return false;
}

static bool compare_query(comparison *pair, gcinfo_query query)
{
    static live_answer expected;
    static live_answer found;
    pair->reference->ask(pair->reference, query, &expected);
    pair->tested->ask(pair->tested, query, &found);
    pair->queries++;
    pair->slots += expected.count;
    if (same_answer(&expected, &found)) {
        return true;
    }
    print_outline(stderr, pair->reference);
    fprintf(stderr, "Offset %x differs for frame kind %u, body kind %u. Expected, then found:\n",
            query.offset, query.frame, query.body);
    print_answer(stderr, &expected);
    print_answer(stderr, &found);
    return false;
}

bool compare_offset(comparison *pair, uint32_t offset, uint32_t body_kind)
{
    uint32_t next = offset + instruction_step(pair->tested->target);
    return compare_query(pair, (gcinfo_query){offset, GCINFO_FRAME_INTERRUPTED, body_kind}) &&
           compare_query(pair, (gcinfo_query){offset, GCINFO_FRAME_FAULTED, body_kind}) &&
           compare_query(pair, (gcinfo_query){next, GCINFO_FRAME_CALLER, body_kind});
}

bool compare_method(comparison *pair, uint32_t body_kind)
{
    bool same = compare_outlines(pair);
    uint32_t length = pair->reference->outline.header.code_length;
    uint32_t step = instruction_step(pair->tested->target);
    for (uint32_t offset = 0; same && offset < length; offset += step) {
        same = compare_offset(pair, offset, body_kind);
    }
    return same;
}

// `body` is all zeros where there is none.
static bool compare_look_ups(comparison *pair, uint64_t address, body_place *body)
{
    body_place found = *body = (body_place){0};
    pair->reference->find(pair->reference, address, body);
    pair->tested->find(pair->tested, address, &found);
    if (memcmp(body, &found, sizeof found) == 0) {
        return true;
    }
    fputs("The look-ups differ. Expected, then found:\n", stderr);
    print_body(stderr, body);
    print_body(stderr, &found);
    return false;
}

static bool compare_address(comparison *pair, uint64_t address, body_place *body)
{
    uint64_t previous = body->start;
    if (!compare_look_ups(pair, address, body)) {
        return false;
    }
    return body->start == 0 || ((body->start == previous || compare_outlines(pair)) &&
                                compare_offset(pair, address - body->method_start, body->kind));
}

bool compare_addresses(comparison *pair, uint64_t start, uint64_t end)
{
    body_place body = {0};
    uint32_t step = instruction_step(pair->tested->target);
    for (uint64_t address = start; address < end; address += step) {
        if (!compare_address(pair, address, &body)) {
            fprintf(stderr, "At address 0x%" PRIx64 ".\n", address);
            return false;
        }
    }
    return true;
}
