// The collector's question: what is live at this place?
#include "liveness.h"

#if defined(__x86_64__) && FAVOURS_SPEED
#define FAVOURED_CPU GCINFO_X64
#elif defined(__aarch64__) && FAVOURS_SPEED
#define FAVOURED_CPU GCINFO_ARM64
#else
#define FAVOURED_CPU 0
#endif

typedef struct frame_place {
    uint32_t state;
    uint32_t index; // of the safepoint, or the offset in the joined ranges
    uint32_t joined_length;
} frame_place;

// The stored offset that stands for the query, or NO_PLACE inside an arm64 instruction.
static inline uint32_t stored_offset(gcinfo_target target, uint32_t offset, uint32_t bias)
{
    uint32_t shift = code_unit_shift(target);
    return offset & low_bits(shift) ? NO_PLACE : (offset - bias) >> shift;
}

static inline bool may_use_safepoints(const gcinfo_header *header, gcinfo_target target,
                                      uint32_t frame)
{
    if (frame != GCINFO_FRAME_INTERRUPTED) {
        return frame == GCINFO_FRAME_CALLER;
    }
    // Safepoints of .NET 8 omit the value that the call has returned.
    return !has_old_layout(target) || (target.version == GCINFO_NET9 && header->range_count == 0);
}

// Moves the reader from the end of the header to the slot table.
HOT_INLINE frame_place find_place(bit_reader *bits, const gcinfo_header *header,
                                  gcinfo_target target, gcinfo_query query)
{
    bool is_caller = query.frame == GCINFO_FRAME_CALLER;
    uint32_t call_offset = stored_offset(target, query.offset, call_bias(target));
    uint32_t range_offset = is_caller ? call_offset : stored_offset(target, query.offset, 0);

    safepoint_table safepoints = open_safepoints(bits, header, target);
    range_search ranges = search_ranges(bits, header, target, range_offset);
    if (may_use_safepoints(header, target, query.frame)) {
        uint32_t index = find_safepoint(bits, &safepoints, call_offset);
        if (index != NO_PLACE) {
            return (frame_place){GCINFO_AT_SAFEPOINT, index, ranges.joined_length};
        }
    }
    if (ranges.joined_offset != NO_PLACE) {
        return (frame_place){GCINFO_IN_RANGE, ranges.joined_offset, ranges.joined_length};
    }
    bool is_unlisted = is_caller && header->range_count == 0;
    return (frame_place){is_unlisted ? GCINFO_UNLISTED_CALL : GCINFO_UNRECORDED, 0, 0};
}

typedef struct slot_reporter {
    slot_table *slots;
    gcinfo_slot_visitor visit;
    void *context;
    bool has_callee;
    // A callee owns the scratch registers and the outgoing arguments below `lowest_sp_offset`.
    uint32_t usable_registers;
    int32_t lowest_sp_offset;
} slot_reporter;

HOT_INLINE bool is_scratch(const slot_reporter *reporter, const gcinfo_slot *slot)
{
    // Registers and stack slots alternate unpredictably, so the rarely true tests come first.
    if (UNLIKELY(!(reporter->usable_registers >> slot->reg % GCINFO_ARM64_REGISTERS & 1)) &&
        slot->kind == GCINFO_SLOT_REGISTER) {
        return true;
    }
    return UNLIKELY((slot->kind == GCINFO_SLOT_SP) & (slot->offset < reporter->lowest_sp_offset));
}

HOT_INLINE void report_window(slot_reporter *reporter, uint32_t first, uint64_t window)
{
    if (window == 0) {
        return;
    }
    const packed_slot *slots = slots_from(reporter->slots, first);
    for (; window; window &= window - 1) {
        const gcinfo_slot *slot = &slots[lowest_bit(window)].slot;
        if (!reporter->has_callee || !is_scratch(reporter, slot)) {
            reporter->visit(reporter->context, *slot);
        }
    }
}

// Returns the position of the chunk's end.
NOT_INLINE uint64_t report_large_chunk(slot_reporter reporter, bit_reader bits, uint32_t slot_count,
                                       uint32_t offset)
{
    chunk_reader chunk = open_chunk(bits, slot_count, offset);
    for (uint32_t first = 0; first < slot_count; first += SLOT_WINDOW) {
        report_window(&reporter, first, next_chunk_window(&chunk));
    }
    return chunk.states.transitions.position;
}

// The two functions below leave `bits` where their reading ended, for the caller to check.
HOT_INLINE void report_safepoint(slot_reporter *reporter, bit_reader *bits,
                                 const liveness_tables *tables, uint32_t index)
{
    slot_set live = safepoint_set(bits, tables, index);
    for (uint32_t first = 0; first < tables->slot_count; first += SLOT_WINDOW) {
        report_window(reporter, first, next_set_window(&live));
    }
    bits->position = live.bits.position;
}

HOT_INLINE void report_range(slot_reporter *reporter, bit_reader *bits,
                             const liveness_tables *tables, uint32_t joined_offset)
{
    if (tables->chunk_pointer_width == 0) {
        return;
    }
    uint32_t number = joined_offset / CHUNK_LENGTH;
    uint32_t offset = joined_offset % CHUNK_LENGTH;
    uint64_t position;
    // A chunk without changes continues the end state of the one before.
    while ((position = chunk_position(bits, tables, number)) == 0) {
        if (number-- == 0) {
            return;
        }
        offset = CHUNK_LENGTH - 1;
    }
    bits->position = position;
    if (FAVOURS_SPEED && LIKELY(tables->slot_count <= SLOT_WINDOW)) {
        report_window(reporter, 0, read_small_chunk(bits, tables->slot_count, offset));
    } else {
        bits->position = report_large_chunk(*reporter, *bits, tables->slot_count, offset);
    }
}

HOT_INLINE void report_tracked(slot_reporter *reporter, bit_reader *bits,
                               const gcinfo_header *header, frame_place place)
{
    uint32_t tracked = reporter->slots->counts.tracked;
    liveness_tables tables =
        open_liveness(bits, header->safepoint_count, place.joined_length, tracked);
    if (bits_failed(bits) || tracked == 0) {
        return;
    }
    if (place.state == GCINFO_AT_SAFEPOINT) {
        report_safepoint(reporter, bits, &tables, place.index);
    } else {
        report_range(reporter, bits, &tables, place.index);
    }
}

HOT_INLINE gcinfo_error locate_query(const gcinfo_blob *blob, gcinfo_query query, bit_reader *bits,
                                     gcinfo_header *header, frame_place *place)
{
    *bits = read_header(blob, header);
    if (!bits_failed(bits) && UNLIKELY(query.offset > header->code_length)) {
        return error_at(GCINFO_OUTSIDE_METHOD, query.offset);
    }
    *place = find_place(bits, header, blob->target, query);
    return bits_error(bits, &blob->bytes);
}

HOT_INLINE gcinfo_error live_slots(const gcinfo_blob *blob, gcinfo_query query,
                                   gcinfo_slot_visitor visit, void *context, uint32_t *state)
{
    bit_reader bits;
    gcinfo_header header;
    frame_place place;
    gcinfo_error error = locate_query(blob, query, &bits, &header, &place);
    *state = error.status ? GCINFO_UNRECORDED : place.state;
    if (error.status || place.state == GCINFO_UNRECORDED) {
        return error;
    }

    slot_table slots;
    open_slot_table(&bits, &header, blob->target, &slots);
    slot_reporter reporter = {
        .slots = &slots,
        .visit = visit,
        .context = context,
        .has_callee = query.frame != GCINFO_FRAME_INTERRUPTED,
        .usable_registers = preserved_registers(blob->target) | 1U << stack_register(blob->target),
        .lowest_sp_offset = (int32_t)header.outgoing_area_size,
    };
    if (place.state != GCINFO_UNLISTED_CALL) {
        report_tracked(&reporter, &bits, &header, place);
    }
    if (bits_failed(&bits)) {
        return bits_error(&bits, &blob->bytes);
    }
    if (query.body != GCINFO_BODY_FILTER) {
        for (uint32_t index = slots.counts.tracked; index < slots.counts.all; index++) {
            visit(context, slots_from(&slots, index)->slot);
        }
    }
    return no_error();
}

NOT_INLINE gcinfo_error live_slots_of_any(const gcinfo_blob *blob, gcinfo_query query,
                                          gcinfo_slot_visitor visit, void *context, uint32_t *state)
{
    return live_slots(blob, query, visit, context, state);
}

// A collector asks about the CPU that it runs on. In this copy, that CPU and the newer layout are
// constants.
NOT_INLINE gcinfo_error live_slots_of_favoured(const gcinfo_blob *blob, gcinfo_query query,
                                               gcinfo_slot_visitor visit, void *context,
                                               uint32_t *state)
{
    gcinfo_blob favoured = {blob->bytes, {FAVOURED_CPU, blob->target.abi, GCINFO_NET10}};
    return live_slots(&favoured, query, visit, context, state);
}

// The live sets lie some lines past the header, and would miss the cache only after it has.
HOT_INLINE void prefetch_blob(const gcinfo_blob *blob)
{
    enum {
        LINE = 64,
        LINES = 4
    };
    UNROLLED
    for (uintptr_t line = 1; FAVOURS_SPEED && line <= LINES; line++) {
        __builtin_prefetch((const void *)((uintptr_t)blob->bytes.data + line * LINE));
    }
}

gcinfo_error gcinfo_live_slots(const gcinfo_blob *blob, gcinfo_query query,
                               gcinfo_slot_visitor visit, void *context, uint32_t *state)
{
    gcinfo_target target = blob->target;
    prefetch_blob(blob);
    if (FAVOURED_CPU != 0 && target.cpu == FAVOURED_CPU && !has_old_layout(target) &&
        target.version <= GCINFO_NET11) {
        return live_slots_of_favoured(blob, query, visit, context, state);
    }
    return live_slots_of_any(blob, query, visit, context, state);
}

gcinfo_error gcinfo_can_scan(const gcinfo_blob *blob, uint32_t offset, bool *can_scan)
{
    bit_reader bits;
    gcinfo_header header;
    frame_place place;
    gcinfo_query query = {offset, GCINFO_FRAME_INTERRUPTED, GCINFO_BODY_MAIN};
    gcinfo_error error = locate_query(blob, query, &bits, &header, &place);
    *can_scan = !error.status && place.state != GCINFO_UNRECORDED;
    return error;
}
