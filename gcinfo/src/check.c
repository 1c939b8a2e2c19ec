// Checks a whole blob and finds its end.
#include "outline.h"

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
static void reach(bit_reader *furthest, const bit_reader *reader)
{
    if (reader->position > furthest->position) {
        furthest->position = reader->position;
    }
}

static void reach_pooled_sets(bit_reader *furthest, const blob_outline *outline)
{
    uint32_t count = outline->liveness.set_pointer_width ? outline->safepoints.count : 0;
    for (uint32_t index = 0; index < count && !bits_failed(furthest); index++) {
        slot_set set = safepoint_set(&outline->bits, &outline->liveness, index);
        skip_set(&set);
        reach(furthest, &set.bits);
    }
}

static void reach_chunks(bit_reader *furthest, const blob_outline *outline)
{
    const liveness_tables *tables = &outline->liveness;
    for (uint32_t number = 0; number < tables->chunk_count && !bits_failed(furthest); number++) {
        uint64_t position = chunk_position(&outline->bits, tables, number);
        if (position == 0) {
            continue;
        }
        chunk_reader chunk = open_chunk(bits_at(furthest, position), tables->slot_count, 0);
        while (chunk.members.slots_left > 0) {
            next_chunk_window(&chunk);
        }
        reach(furthest, &chunk.states.transitions);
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
    bit_reader end = outline.bits;
    reach_pooled_sets(&end, &outline);
    reach_chunks(&end, &outline);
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
