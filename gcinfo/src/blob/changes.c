// Lists liveness changes, by comparing the live sets on either side of each transition.
#include "outline.h"

// An offset within a chunk. Position zero stands for the start, where nothing is live.
typedef struct chunk_point {
    uint64_t position;
    uint32_t offset;
} chunk_point;

typedef struct change_lister {
    blob_outline outline;
    gcinfo_target target;
    gcinfo_change_visitor visit;
    void *context;
    bit_reader ranges;
    code_range range;
    chunk_point previous;
} change_lister;

// Joined offsets must not fall from one call to the next.
static uint32_t code_offset_of(change_lister *lister, uint32_t joined_offset)
{
    uint32_t units = code_units(&lister->outline.header, lister->target);
    while (joined_offset >= joined_end(&lister->range)) {
        next_range(&lister->ranges, units, &lister->range);
    }
    uint32_t offset = lister->range.start + (joined_offset - lister->range.joined_start);
    return offset << code_unit_shift(lister->target);
}

static chunk_reader open_point(const change_lister *lister, chunk_point point)
{
    return open_chunk(bits_at(&lister->outline.bits, point.position),
                      lister->outline.liveness.slot_count, point.offset);
}

// Reports how `point` differs from the one before it, and returns its finished reader.
static chunk_reader report_changes(change_lister *lister, chunk_point point, uint32_t code_offset)
{
    bool is_first = lister->previous.position == 0;
    chunk_reader before = open_point(lister, is_first ? point : lister->previous);
    chunk_reader after = open_point(lister, point);
    for (uint32_t first = 0; first < lister->outline.liveness.slot_count; first += SLOT_WINDOW) {
        uint64_t live = next_chunk_window(&after);
        uint64_t changed = is_first ? live : live ^ next_chunk_window(&before);
        for (; changed; changed &= changed - 1) {
            uint32_t bit = lowest_bit(changed);
            lister->visit(lister->context, code_offset, first + bit, live >> bit & 1);
        }
    }
    lister->previous = point;
    return after;
}

static gcinfo_error list_chunk(change_lister *lister, const gcinfo_blob *blob, uint32_t number)
{
    const blob_outline *outline = &lister->outline;
    uint64_t position = chunk_position(&outline->bits, &outline->liveness, number);
    // A change at a chunk's first offset is not stored, so that offset is always compared.
    for (uint64_t pending = position ? 1 : 0; pending;) {
        uint32_t offset = lowest_bit(pending);
        uint32_t joined_offset = number * CHUNK_LENGTH + offset;
        if (joined_offset >= outline->joined_length) {
            break;
        }
        chunk_point point = {position, offset};
        chunk_reader read = report_changes(lister, point, code_offset_of(lister, joined_offset));
        if (bits_failed(&read.states.transitions)) {
            return bits_error(&read.states.transitions, &blob->bytes);
        }
        pending = read.states.transition_offsets & ~(uint64_t)1 << offset;
    }
    return no_error();
}

gcinfo_error gcinfo_list_changes(const gcinfo_blob *blob, gcinfo_change_visitor visit,
                                 void *context)
{
    change_lister lister = {.target = blob->target, .visit = visit, .context = context};
    gcinfo_error error = gcinfo_read_outline(blob, &lister.outline);
    lister.ranges = bits_at(&lister.outline.bits, lister.outline.ranges_position);
    const liveness_tables *tables = &lister.outline.liveness;
    for (uint32_t number = 0; number < tables->chunk_count && !error.status; number++) {
        error = list_chunk(&lister, blob, number);
    }
    return error;
}
