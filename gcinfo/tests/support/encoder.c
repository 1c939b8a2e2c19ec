// A plain GCInfo encoder. It shares no constant with the library, and the stock decoder checks it.
#include "bit_writer.h"
#include "model.h"

#include <string.h>

enum {
    WORD = 8,
    CHUNK_BITS = 6,
    CHUNK_UNITS = 1 << CHUNK_BITS,
    // The group sizes of numbers.
    LENGTH = 8,
    PROLOG = 5,
    EPILOG = 3,
    OFFSET = 6,
    OFFSET_DELTA = 4,
    REGISTER = 3,
    REGISTER_DELTA = 2,
    EDIT_SIZE = 4,
    OUTGOING = 3,
    RANGE = 6,
    RANGE_COUNT = 1,
    STACK_COUNT = 2,
    UNTRACKED_COUNT = 1,
    POINTER_WIDTH = 3,
    DEAD_RUN = 4,
    LIVE_RUN = 2,
};

typedef struct encoder {
    const method_model *model;
    const gcinfo_header *header;
    seeded *random;
    bool is_arm64;
    bool is_old;
    uint32_t unit;
    bit_writer out;
    bit_writer pool; // the sets and chunks that pointers lead to
} encoder;

static uint32_t bits_needed(uint64_t largest)
{
    return largest ? 64 - __builtin_clzll(largest) : 0;
}

static uint32_t count_base(const encoder *code)
{
    return code->is_arm64 ? 3 : 2;
}

static void put_header_slot(encoder *code, uint32_t flags, int32_t offset)
{
    if (code->header->flags & flags) {
        put_signed(&code->out, offset / WORD, OFFSET);
    }
}

static void put_fat_fields(encoder *code)
{
    const gcinfo_header *header = code->header;
    bit_writer *out = &code->out;
    if (header->flags & (GCINFO_HEADER_GS_COOKIE | GCINFO_HEADER_GENERICS_MASK)) {
        put_unsigned(out, header->prolog_size / code->unit - 1, PROLOG);
    }
    if (header->flags & GCINFO_HEADER_GS_COOKIE) {
        put_unsigned(out, header->epilog_size / code->unit, EPILOG);
    }
    put_header_slot(code, GCINFO_HEADER_GS_COOKIE, header->gs_cookie_slot);
    put_header_slot(code, GCINFO_HEADER_PSP_SYM, header->psp_sym_slot);
    put_header_slot(code, GCINFO_HEADER_GENERICS_MASK, header->generics_context_slot);
    if (header->flags & GCINFO_HEADER_FRAME_REGISTER) {
        uint32_t usual = code->is_arm64 ? GCINFO_ARM64_FP : GCINFO_X64_RBP;
        put_unsigned(out, header->frame_register ^ usual, code->is_arm64 ? 2 : 3);
    }
    if (header->flags & GCINFO_HEADER_EDIT_AND_CONTINUE) {
        put_unsigned(out, header->edit_and_continue_size, EDIT_SIZE);
        if (code->is_arm64) {
            put_unsigned(out, header->edit_and_continue_frame_size, EDIT_SIZE);
        }
    }
    put_header_slot(code, GCINFO_HEADER_REVERSE_PINVOKE, header->reverse_pinvoke_slot);
    put_unsigned(out, header->outgoing_area_size / WORD, OUTGOING);
}

static void put_header(encoder *code)
{
    const gcinfo_header *header = code->header;
    bit_writer *out = &code->out;
    put_bits(out, header->is_fat, 1);
    put_bits(out, header->is_fat ? header->flags : header->flags != 0, header->is_fat ? 10 : 1);
    if (code->is_old) {
        put_bits(out, header->return_kind, header->is_fat ? 4 : 2);
    }
    put_unsigned(out, header->code_length / instruction_step(code->model->base.target), LENGTH);
    if (header->is_fat) {
        put_fat_fields(code);
    }
    put_unsigned(out, header->safepoint_count, count_base(code));
    if (header->is_fat) {
        put_unsigned(out, header->range_count, RANGE_COUNT);
    }
}

static void put_safepoints(encoder *code)
{
    uint32_t width = bits_needed(code->header->code_length / code->unit - 1);
    for (uint32_t index = 0; index < code->header->safepoint_count; index++) {
        uint32_t offset = code->model->base.outline.safepoints[index];
        put_bits(&code->out, (offset - code->is_old) / code->unit, width);
    }
}

static void put_ranges(encoder *code)
{
    uint32_t end = 0;
    for (uint32_t index = 0; index < code->header->range_count; index++) {
        offset_range range = code->model->base.outline.ranges[index];
        put_unsigned(&code->out, (range.start - end) / code->unit, RANGE);
        put_unsigned(&code->out, (range.end - range.start) / code->unit - 1, RANGE);
        end = range.end;
    }
}

static void put_slot_group(encoder *code, uint32_t first, uint32_t end)
{
    bit_writer *out = &code->out;
    for (uint32_t index = first; index < end; index++) {
        const gcinfo_slot *slot = &code->model->slots[index];
        bool is_whole = index == first || (slot[-1].flags & ~GCINFO_SLOT_UNTRACKED);
        if (index < code->model->register_count) {
            put_unsigned(out, is_whole ? slot->reg : slot->reg - slot[-1].reg - 1,
                         is_whole ? REGISTER : REGISTER_DELTA);
        } else if (is_whole) {
            put_bits(out, slot->kind, 2);
            put_signed(out, slot->offset / WORD, OFFSET);
        } else {
            put_bits(out, slot->kind, 2);
            put_unsigned(out, (slot->offset - slot[-1].offset) / WORD, OFFSET_DELTA);
        }
        put_bits(out, slot->flags, is_whole ? 2 : 0);
    }
}

static void put_slot_table(encoder *code)
{
    const method_model *model = code->model;
    put_bits(&code->out, model->register_count > 0, 1);
    if (model->register_count > 0) {
        put_unsigned(&code->out, model->register_count, count_base(code));
    }
    put_bits(&code->out, model->slot_count > model->register_count, 1);
    if (model->slot_count > model->register_count) {
        put_unsigned(&code->out, model->tracked_count - model->register_count, STACK_COUNT);
        put_unsigned(&code->out, model->slot_count - model->tracked_count, UNTRACKED_COUNT);
    }
    put_slot_group(code, 0, model->register_count);
    put_slot_group(code, model->register_count, model->tracked_count);
    put_slot_group(code, model->tracked_count, model->slot_count);
}

static void put_plain_set(bit_writer *out, const bool *members, uint32_t count)
{
    for (uint32_t index = 0; index < count; index++) {
        put_bits(out, members[index], 1);
    }
}

static void put_pooled_set(encoder *code, const bool *members)
{
    uint32_t count = code->model->tracked_count;
    bool is_run_length = seeded_below(code->random, 3) > 0;
    put_bits(&code->pool, is_run_length, 1);
    if (!is_run_length) {
        put_plain_set(&code->pool, members, count);
        return;
    }
    bool swaps_bases = seeded_below(code->random, 2);
    put_bits(&code->pool, swaps_bases, 1);
    for (uint32_t run = 0, index = 0; index < count; run++) {
        bool is_live = run % 2;
        uint32_t start = index;
        while (index < count && members[index] == is_live) {
            index++;
        }
        put_unsigned(&code->pool, index - start - (run > 0),
                     is_live != swaps_bases ? LIVE_RUN : DEAD_RUN);
    }
}

static void put_pointers(encoder *code, const uint64_t *pointers, uint32_t count, uint32_t bias)
{
    uint64_t all = bias;
    for (uint32_t index = 0; index < count; index++) {
        all |= pointers[index];
    }
    put_unsigned(&code->out, bits_needed(all) - bias, POINTER_WIDTH);
    for (uint32_t index = 0; index < count; index++) {
        put_bits(&code->out, pointers[index], bits_needed(all));
    }
}

static void put_safepoint_sets(encoder *code)
{
    const method_model *model = code->model;
    uint64_t pointers[MODEL_SAFEPOINTS];
    put_bits(&code->out, model->has_set_pointers, 1);
    for (uint32_t index = 0; index < code->header->safepoint_count; index++) {
        pointers[index] = code->pool.position;
        if (model->has_set_pointers) {
            put_pooled_set(code, model->live_at_safepoint[index]);
        } else {
            put_plain_set(&code->out, model->live_at_safepoint[index], model->tracked_count);
        }
    }
    if (model->has_set_pointers) {
        put_pointers(code, pointers, code->header->safepoint_count, 1);
    }
}

static bool flips_at(const method_model *model, uint32_t row, uint32_t slot)
{
    return model->live_in_ranges[row][slot] != (row > 0 && model->live_in_ranges[row - 1][slot]);
}

// Returns the chunk's pointer.
static uint64_t put_chunk(encoder *code, uint32_t first, uint32_t end)
{
    const method_model *model = code->model;
    bool members[MODEL_SLOTS] = {0};
    bool has_changes = false;
    for (uint32_t row = first; row < end; row++) {
        for (uint32_t slot = 0; slot < model->tracked_count; slot++) {
            members[slot] |= model->live_in_ranges[row][slot] || flips_at(model, row, slot);
            has_changes |= flips_at(model, row, slot);
        }
    }
    if (!has_changes) {
        return 0;
    }
    uint64_t pointer = code->pool.position + 1;
    put_pooled_set(code, members);
    for (uint32_t slot = 0; slot < model->tracked_count; slot++) {
        put_bits(&code->pool, model->live_in_ranges[end - 1][slot], members[slot]);
    }
    for (uint32_t slot = 0; slot < model->tracked_count; slot++) {
        for (uint32_t row = first + 1; row < end; row++) {
            if (flips_at(model, row, slot)) {
                put_bits(&code->pool, (row - first) << 1 | 1, 1 + CHUNK_BITS);
            }
        }
        put_bits(&code->pool, 0, members[slot]);
    }
    return pointer;
}

static void put_chunks(encoder *code)
{
    uint64_t pointers[MODEL_RANGE_UNITS / CHUNK_UNITS];
    uint32_t count = 0;
    uint32_t rows = joined_units(code->model, code->header->code_length);
    for (uint32_t first = 0; first < rows; first += CHUNK_UNITS) {
        uint32_t end = first + CHUNK_UNITS;
        pointers[count++] = put_chunk(code, first, end < rows ? end : rows);
    }
    put_pointers(code, pointers, count, 0);
}

static void put_liveness(encoder *code)
{
    if (code->model->tracked_count > 0 && code->header->safepoint_count > 0) {
        put_safepoint_sets(code);
    }
    if (code->model->tracked_count > 0 && code->header->range_count > 0) {
        put_chunks(code);
    }
    if (code->pool.position > 0) {
        uint64_t start = (code->out.position + 7) / 8;
        memcpy(code->out.bytes + start, code->pool.bytes, (code->pool.position + 7) / 8);
        code->out.position = start * 8 + code->pool.position;
    }
}

static uint64_t measure(encoder *code, void (*put_part)(encoder *))
{
    uint64_t start = code->out.position;
    put_part(code);
    return code->out.position - start;
}

gcinfo_blob encode_model(const method_model *model, seeded *random, uint8_t *bytes,
                         gcinfo_sizes *sizes)
{
    static uint8_t pool[MODEL_BLOB_SIZE];
    gcinfo_target target = model->base.target;
    encoder code = {
        .model = model,
        .header = &model->base.outline.header,
        .random = random,
        .is_arm64 = target.cpu == GCINFO_ARM64,
        .is_old = target.version < GCINFO_NET10,
        .unit = code_unit(target),
        .out = {bytes, 0},
        .pool = {pool, 0},
    };
    sizes->header_bits = measure(&code, put_header);
    sizes->safepoint_bits = measure(&code, put_safepoints);
    sizes->range_bits = measure(&code, put_ranges);
    sizes->slot_table_bits = measure(&code, put_slot_table);
    sizes->liveness_bits = measure(&code, put_liveness);
    sizes->total_bytes = (code.out.position + 7) / 8;
    return (gcinfo_blob){{bytes, sizes->total_bytes, 0}, target};
}
