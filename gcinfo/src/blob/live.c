// The collector's question: what is live at this place?
//
// A query reads the blob once, from its start. The header gives the counts. The place is looked for
// among the safepoints, which are calls, and then among the interruptible ranges. The slot table is
// decoded, and last comes the one live set or chunk that speaks for the place. Tracked slots are
// those that it names; untracked ones are live everywhere.
//
// The readers are inlined into the query so that their state stays in registers, which is why they
// are in headers. Each checks its bounds lazily (bit_reader.h), and no slot is reported before the
// part that holds it has been checked.
#include "liveness.h"

// The CPU that this code runs on.
#if defined(__aarch64__)
#define FAVOURED_CPU GCINFO_ARM64
#else
#define FAVOURED_CPU GCINFO_X64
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
    gcinfo_slot_visitor visit;
    void *context;
    bool has_callee;
    bool wants_untracked;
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
    return UNLIKELY((slot->kind == GCINFO_SLOT_SP) & (slot->offset < reporter->lowest_sp_offset)) &&
           !(slot->flags & GCINFO_SLOT_UNTRACKED);
}

HOT_INLINE void report_window(const slot_reporter *reporter, const packed_slot *slots,
                              uint64_t window)
{
    for (; window; window &= window - 1) {
        const gcinfo_slot *slot = &slots[lowest_bit(window)].slot;
        if (!reporter->has_callee || !is_scratch(reporter, slot)) {
            reporter->visit(reporter->context, *slot);
        }
    }
}

// Where the chunk that speaks for a joined offset lies, or zero if nothing is live there yet.
HOT_INLINE uint64_t find_chunk(const bit_reader *bits, const liveness_tables *tables,
                               uint32_t joined_offset, uint32_t *offset)
{
    uint32_t number = joined_offset / CHUNK_LENGTH;
    *offset = joined_offset % CHUNK_LENGTH;
    if (tables->chunk_pointer_width == 0) {
        return 0;
    }
    // A chunk without changes continues the end state of the one before.
    uint64_t position;
    while ((position = chunk_position(bits, tables, number)) == 0 && number-- > 0) {
        *offset = CHUNK_LENGTH - 1;
    }
    return position;
}

// The functions below leave `bits` where their reading ended, for the caller to check.

HOT_INLINE uint64_t read_small_set(bit_reader *bits, const liveness_tables *tables,
                                   frame_place place)
{
    if (place.state == GCINFO_AT_SAFEPOINT) {
        slot_set live = safepoint_set(bits, tables, place.index);
        uint64_t window = next_set_window(&live);
        bits->position = live.bits.position;
        return window;
    }
    uint32_t offset;
    uint64_t position = find_chunk(bits, tables, place.index, &offset);
    if (position == 0) {
        return 0;
    }
    bits->position = position;
    return read_small_chunk(bits, tables->slot_count, offset);
}

// A table of one batch takes one loop for tracked and untracked slots alike. The end of each loop
// is a mispredicted branch.
HOT_INLINE void report_small_table(const slot_reporter *reporter, bit_reader *bits,
                                   slot_table *slots, const liveness_tables *tables,
                                   frame_place place)
{
    RIGEL_ASSERT(slots->counts.all <= SLOT_BATCH && slots->batch_end == SLOT_BATCH);
    uint64_t live = tables->slot_count > 0 ? read_small_set(bits, tables, place) : 0;
    uint64_t untracked = low_bits(slots->counts.all) - low_bits(slots->counts.tracked);
    if (!bits_failed(bits)) {
        report_window(reporter, slots->batch, live | (reporter->wants_untracked ? untracked : 0));
    }
}

HOT_INLINE void report_tracked(const slot_reporter *reporter, bit_reader *bits, slot_table *slots,
                               const liveness_tables *tables, frame_place place)
{
    chunk_reader chunk;
    bool is_safepoint = place.state == GCINFO_AT_SAFEPOINT;
    if (is_safepoint) {
        chunk.members = safepoint_set(bits, tables, place.index);
    } else {
        uint32_t offset;
        uint64_t position = find_chunk(bits, tables, place.index, &offset);
        if (position == 0) {
            return;
        }
        chunk = open_chunk(bits_at(bits, position), tables->slot_count, offset);
    }
    for (uint32_t first = 0; first < tables->slot_count; first += SLOT_WINDOW) {
        uint64_t live = is_safepoint ? next_set_window(&chunk.members) : next_chunk_window(&chunk);
        if (live) {
            report_window(reporter, slots_from(slots, first), live);
        }
    }
    bits->position = (is_safepoint ? chunk.members.bits : chunk.states.transitions).position;
}

HOT_INLINE void report_any_table(const slot_reporter *reporter, bit_reader *bits, slot_table *slots,
                                 const liveness_tables *tables, frame_place place)
{
    if (tables->slot_count > 0) {
        report_tracked(reporter, bits, slots, tables, place);
    }
    if (bits_failed(bits) || !reporter->wants_untracked) {
        return;
    }
    for (uint32_t index = slots->counts.tracked; index < slots->counts.all;) {
        const packed_slot *next = slots_from(slots, index);
        for (uint32_t end = smaller(slots->batch_end, slots->counts.all); index < end; index++) {
            reporter->visit(reporter->context, next++->slot);
        }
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
    uint32_t tracked = place.state == GCINFO_UNLISTED_CALL ? 0 : slots.counts.tracked;
    liveness_tables tables =
        open_liveness(&bits, header.safepoint_count, place.joined_length, tracked);
    if (bits_failed(&bits)) {
        return bits_error(&bits, &blob->bytes);
    }
    slot_reporter reporter = {
        .visit = visit,
        .context = context,
        .has_callee = query.frame != GCINFO_FRAME_INTERRUPTED,
        .wants_untracked = query.body != GCINFO_BODY_FILTER,
        .usable_registers = preserved_registers(blob->target) | 1U << stack_register(blob->target),
        .lowest_sp_offset = (int32_t)header.outgoing_area_size,
    };
    if (LIKELY(slots.counts.all <= SLOT_BATCH)) {
        report_small_table(&reporter, &bits, &slots, &tables, place);
    } else {
        report_any_table(&reporter, &bits, &slots, &tables, place);
    }
    return bits_error(&bits, &blob->bytes);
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

// The live sets lie some cache lines past the header. Fetching them now overlaps their cache miss
// with the header's.
HOT_INLINE void prefetch_blob(const gcinfo_blob *blob)
{
    enum {
        LINE = 64,
        LINES = 4
    };
    UNROLLED
    for (uintptr_t line = 1; line <= LINES; line++) {
        __builtin_prefetch((const void *)((uintptr_t)blob->bytes.data + line * LINE));
    }
}

gcinfo_error gcinfo_live_slots(const gcinfo_blob *blob, gcinfo_query query,
                               gcinfo_slot_visitor visit, void *context, uint32_t *state)
{
    gcinfo_target target = blob->target;
    prefetch_blob(blob);
    if (target.cpu == FAVOURED_CPU && !has_old_layout(target) && target.version <= GCINFO_NET11) {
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
