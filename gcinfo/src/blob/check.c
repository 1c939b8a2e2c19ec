// Checks a whole blob and finds its end.
#include "outline.h"

// Of the sets that are reached by pointers. Each counts its bits or its slots, whichever are more.
#define MOST_SET_BITS ((uint64_t)1 << 28)

typedef struct pool_check {
    bit_reader furthest;
    uint64_t bits_read;
} pool_check;

static void ignore_safepoint(void *context, uint32_t offset)
{
    (void)context;
    (void)offset;
}

static void ignore_slot(void *context, gcinfo_slot slot)
{
    (void)context;
    (void)slot;
}

// A failed reader stands past every sound one, so the furthest position also carries any failure.
static void reach(pool_check *check, uint64_t start, uint64_t end, uint32_t slot_count)
{
    if (end > check->furthest.position) {
        check->furthest.position = end;
    }
    check->bits_read += end - start > slot_count ? end - start : slot_count;
    if (check->bits_read > MOST_SET_BITS) {
        bits_fail(&check->furthest, GCINFO_TOO_MANY_LIVE_SETS);
    }
}

static void reach_pooled_sets(pool_check *check, const blob_outline *outline)
{
    uint32_t count = outline->liveness.set_pointer_width ? outline->safepoints.count : 0;
    for (uint32_t index = 0; index < count && !bits_failed(&check->furthest); index++) {
        slot_set set = safepoint_set(&outline->bits, &outline->liveness, index);
        uint64_t start = set.bits.position;
        skip_set(&set);
        reach(check, start, set.bits.position, outline->liveness.slot_count);
    }
}

static void reach_chunks(pool_check *check, const blob_outline *outline)
{
    const liveness_tables *tables = &outline->liveness;
    for (uint32_t number = 0; number < tables->chunk_count && !bits_failed(&check->furthest);
         number++) {
        uint64_t start = chunk_position(&outline->bits, tables, number);
        if (start == 0) {
            continue;
        }
        chunk_reader chunk = open_chunk(bits_at(&outline->bits, start), tables->slot_count, 0);
        while (chunk.members.slots_left > 0) {
            next_chunk_window(&chunk);
        }
        reach(check, start, chunk.states.transitions.position, tables->slot_count);
    }
}

gcinfo_error gcinfo_check_blob(const gcinfo_blob *blob, gcinfo_sizes *sizes)
{
    blob_outline outline;
    gcinfo_error error = gcinfo_read_outline(blob, &outline);
    if (!error.status) {
        error = gcinfo_list_safepoints(blob, ignore_safepoint, NULL);
    }
    if (!error.status) {
        error = gcinfo_list_slots(blob, ignore_slot, NULL);
    }
    if (error.status) {
        return error;
    }
    pool_check check = {outline.bits, 0};
    reach_pooled_sets(&check, &outline);
    reach_chunks(&check, &outline);
    bit_reader end = check.furthest;
    *sizes = (gcinfo_sizes){
        .header_bits = outline.safepoints.position,
        .safepoint_bits = outline.ranges_position - outline.safepoints.position,
        .range_bits = outline.slots_position - outline.ranges_position,
        .slot_table_bits = outline.liveness_position - outline.slots_position,
        .liveness_bits = end.position - outline.liveness_position,
        .total_bytes = (end.position + 7) / 8,
    };
    return bits_error(&end, &blob->bytes);
}
