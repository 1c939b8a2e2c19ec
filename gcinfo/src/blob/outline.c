// No part of a blob stores its length, so each is read in order to find the next.
#include "outline.h"

gcinfo_error gcinfo_read_outline(const gcinfo_blob *blob, blob_outline *outline)
{
    const gcinfo_header *header = &outline->header;
    bit_reader bits = read_header(blob, &outline->header);
    outline->safepoints = open_safepoints(&bits, header, blob->target);
    outline->ranges_position = bits.position;
    range_search ranges = search_ranges(&bits, header, blob->target, NO_PLACE);
    outline->joined_length = ranges.joined_length;
    outline->slots_position = bits.position;

    slot_table slots;
    open_slot_table(&bits, header, blob->target, &slots);
    outline->liveness_position = bits.position;
    outline->liveness =
        open_liveness(&bits, header->safepoint_count, ranges.joined_length, slots.counts.tracked);
    outline->bits = bits;
    return bits_error(&bits, &blob->bytes);
}
