// Lists the parts of a blob, for tools.
#include "places.h"
#include "slot_table.h"

gcinfo_error gcinfo_read_header(const gcinfo_blob *blob, gcinfo_header *header)
{
    bit_reader bits = read_header(blob, header);
    return bits_error(&bits, &blob->bytes);
}

gcinfo_error gcinfo_list_safepoints(const gcinfo_blob *blob, gcinfo_safepoint_visitor visit,
                                    void *context)
{
    gcinfo_header header;
    bit_reader bits = read_header(blob, &header);
    safepoint_table table = open_safepoints(&bits, &header, blob->target);
    uint32_t least = 0;
    for (uint32_t index = 0; index < table.count && !bits_failed(&bits); index++) {
        uint32_t stored = safepoint_at(&bits, &table, index);
        uint32_t offset = (stored << code_unit_shift(blob->target)) + call_bias(blob->target);
        if (stored < least || offset > header.code_length) {
            uint64_t position = table.position + (uint64_t)index * table.width;
            return error_at(GCINFO_BAD_SAFEPOINT, blob->bytes.address + position / 8);
        }
        visit(context, offset);
        least = stored + 1;
    }
    return bits_error(&bits, &blob->bytes);
}

gcinfo_error gcinfo_list_ranges(const gcinfo_blob *blob, gcinfo_range_visitor visit, void *context)
{
    gcinfo_header header;
    bit_reader bits = read_header(blob, &header);
    open_safepoints(&bits, &header, blob->target);
    uint32_t units = code_units(&header, blob->target);
    uint32_t shift = code_unit_shift(blob->target);
    code_range range = {0, 0, 0};
    for (uint32_t left = header.range_count; left > 0; left--) {
        if (!next_range(&bits, units, &range) || bits_failed(&bits)) {
            break;
        }
        visit(context, range.start << shift, range.end << shift);
    }
    return bits_error(&bits, &blob->bytes);
}

gcinfo_error gcinfo_list_slots(const gcinfo_blob *blob, gcinfo_slot_visitor visit, void *context)
{
    gcinfo_header header;
    bit_reader bits = read_header(blob, &header);
    open_safepoints(&bits, &header, blob->target);
    search_ranges(&bits, &header, blob->target, NO_PLACE);
    slot_table slots;
    open_slot_table(&bits, &header, blob->target, &slots);
    for (uint32_t index = 0; index < slots.counts.all && !bits_failed(&bits); index++) {
        visit(context, slots_from(&slots, index)->slot);
    }
    return bits_error(&bits, &blob->bytes);
}
