#include "model.h"

enum {
    WORD = 8,
    ALL_HEADER_FLAGS = 0x3fd, // 0x2 has no meaning
    MAX_UNTRACKED = 20,
    RANDOM_RANGES = 6,
};

typedef struct maker {
    method_model *model;
    gcinfo_header *header;
    gcinfo_target target;
    seeded *random;
} maker;

static uint32_t below(const maker *make, uint32_t limit)
{
    return (uint32_t)seeded_below(make->random, limit);
}

static bool one_in(const maker *make, uint32_t odds)
{
    return below(make, odds) == 0;
}

// A number of up to `bits` bits, each length as likely as the next.
static uint32_t any_size(const maker *make, uint32_t bits)
{
    return below(make, 1U << below(make, bits + 1));
}

static int32_t stack_offset(const maker *make)
{
    int32_t words = (int32_t)any_size(make, 24);
    return (one_in(make, 2) ? words : -1 - words) * WORD;
}

static bool is_arm64(const maker *make)
{
    return make->target.cpu == GCINFO_ARM64;
}

static uint8_t stack_register(const maker *make)
{
    return is_arm64(make) ? GCINFO_ARM64_SP : GCINFO_X64_RSP;
}

static uint8_t register_count(const maker *make)
{
    return is_arm64(make) ? GCINFO_ARM64_REGISTERS : GCINFO_X64_REGISTERS;
}

static uint8_t any_register(const maker *make)
{
    uint32_t number = below(make, register_count(make) - 1);
    return number + (number >= stack_register(make));
}

static int32_t header_slot(const maker *make, uint32_t flags)
{
    return make->header->flags & flags ? stack_offset(make) : 0;
}

static void make_fat_fields(const maker *make)
{
    gcinfo_header *header = make->header;
    uint32_t unit = code_unit(make->target);
    if (header->flags & (GCINFO_HEADER_GS_COOKIE | GCINFO_HEADER_GENERICS_MASK)) {
        header->prolog_size = (1 + any_size(make, 11)) * unit;
    }
    if (header->flags & GCINFO_HEADER_GS_COOKIE) {
        header->epilog_size = below(make, header->code_length / unit) * unit;
    }
    header->gs_cookie_slot = header_slot(make, GCINFO_HEADER_GS_COOKIE);
    header->psp_sym_slot = header_slot(make, GCINFO_HEADER_PSP_SYM);
    header->generics_context_slot = header_slot(make, GCINFO_HEADER_GENERICS_MASK);
    header->reverse_pinvoke_slot = header_slot(make, GCINFO_HEADER_REVERSE_PINVOKE);
    if (header->flags & GCINFO_HEADER_EDIT_AND_CONTINUE) {
        header->edit_and_continue_size = any_size(make, 16);
        header->edit_and_continue_frame_size = is_arm64(make) ? any_size(make, 16) : 0;
    }
    if ((header->flags & GCINFO_HEADER_FRAME_REGISTER) && one_in(make, 3)) {
        header->frame_register = any_register(make);
    }
    header->outgoing_area_size = any_size(make, 8) * WORD;
}

static void make_header(const maker *make)
{
    gcinfo_header *header = make->header;
    bool is_old = make->target.version < GCINFO_NET10;
    header->is_fat = !one_in(make, 4);
    uint32_t allowed = header->is_fat ? ALL_HEADER_FLAGS : GCINFO_HEADER_FRAME_REGISTER;
    header->flags = seeded_next(make->random) & allowed & ~(is_old ? 0 : GCINFO_HEADER_PSP_SYM);
    header->return_kind = is_old ? below(make, header->is_fat ? 16 : 4) : 0;
    if (header->flags & GCINFO_HEADER_FRAME_REGISTER) {
        header->frame_register = is_arm64(make) ? GCINFO_ARM64_FP : GCINFO_X64_RBP;
    }
    if (header->is_fat) {
        make_fat_fields(make);
    }
}

static void make_ranges(const maker *make)
{
    uint32_t step = instruction_step(make->target);
    uint32_t longest = MODEL_RANGE_UNITS * code_unit(make->target) / RANDOM_RANGES / step;
    uint32_t end = 0;
    for (uint32_t left = 1 + below(make, RANDOM_RANGES); left > 0; left--) {
        uint32_t start = end + any_size(make, 8) * step;
        end = start + (1 + below(make, longest)) * step;
        end = end < make->header->code_length ? end : make->header->code_length;
        if (start < end) {
            add_range(&make->model->base.outline, start, end);
        }
    }
}

// The compiler lists no safepoint that a range covers.
static void make_safepoints(const maker *make)
{
    uint32_t step = instruction_step(make->target);
    uint32_t spacing = 1 + any_size(make, 7);
    uint32_t offset = 0;
    for (uint32_t left = below(make, MODEL_SAFEPOINTS); left > 0; left--) {
        offset += (1 + below(make, spacing)) * step;
        bool is_covered =
            joined_units(make->model, offset - step) != joined_units(make->model, offset + step);
        if (offset < make->header->code_length && !is_covered) {
            add_safepoint(&make->model->base.outline, offset);
        }
    }
}

// In each group of the slot table, slots with flags come first and the rest rise.
static void make_registers(const maker *make)
{
    method_model *model = make->model;
    for (uint32_t left = any_size(make, 3); left > 0; left--) {
        model->slots[model->slot_count++] =
            (gcinfo_slot){0, GCINFO_SLOT_REGISTER, any_register(make), 1 + below(make, 3)};
    }
    uint32_t odds = 1 + any_size(make, 6);
    for (uint8_t number = 0; number < register_count(make); number++) {
        if (number != stack_register(make) && one_in(make, odds)) {
            model->slots[model->slot_count++] = (gcinfo_slot){0, GCINFO_SLOT_REGISTER, number, 0};
        }
    }
}

static gcinfo_slot stack_slot(const maker *make, int32_t offset, uint16_t flags)
{
    if (make->header->frame_register != GCINFO_NO_REGISTER && one_in(make, 2)) {
        return (gcinfo_slot){offset, GCINFO_SLOT_FRAME, make->header->frame_register, flags};
    }
    return offset < 0 ? (gcinfo_slot){offset, GCINFO_SLOT_CALLER_SP, GCINFO_NO_REGISTER, flags}
                      : (gcinfo_slot){offset, GCINFO_SLOT_SP, stack_register(make), flags};
}

static void make_stack_slots(const maker *make, uint32_t limit, uint16_t flags)
{
    method_model *model = make->model;
    uint32_t count = one_in(make, 4) ? below(make, limit) : any_size(make, 4);
    uint32_t flagged = below(make, count + 1);
    int32_t offset = one_in(make, 2) ? stack_offset(make) : -WORD;
    for (uint32_t index = 0; index < count; index++) {
        offset += (int32_t)any_size(make, one_in(make, 8) ? 14 : 2) * WORD;
        model->slots[model->slot_count++] =
            index < flagged ? stack_slot(make, stack_offset(make), flags | (1 + below(make, 3)))
                            : stack_slot(make, offset, flags);
    }
}

static void make_slots(const maker *make)
{
    method_model *model = make->model;
    if (!one_in(make, 5)) {
        make_registers(make);
    }
    model->register_count = model->slot_count;
    make_stack_slots(make, MODEL_SLOTS - MAX_UNTRACKED - model->slot_count, 0);
    model->tracked_count = model->slot_count;
    make_stack_slots(make, MODEL_SLOTS - model->slot_count, GCINFO_SLOT_UNTRACKED);
}

// Each row is the one before it, at times with a run of slots flipped.
static void make_rows(const maker *make, bool (*rows)[MODEL_SLOTS], uint32_t count, uint32_t odds)
{
    uint32_t tracked = make->model->tracked_count;
    for (uint32_t row = 0; row < count && tracked > 0; row++) {
        uint32_t first = below(make, tracked);
        uint32_t end = one_in(make, odds) ? first + 1 + any_size(make, 7) : first;
        for (uint32_t slot = 0; slot < tracked; slot++) {
            rows[row][slot] = (row > 0 && rows[row - 1][slot]) != (slot >= first && slot < end);
        }
    }
}

void make_random_model(method_model *model, gcinfo_target target, seeded *random)
{
    maker make = {model, &model->base.outline.header, target, random};
    uint32_t instructions = one_in(&make, 8) ? 1U << below(&make, 12) : 1 + below(&make, 400);
    start_model(model, target, instructions * instruction_step(target));
    make_header(&make);
    if (make.header->is_fat && !one_in(&make, 3)) {
        make_ranges(&make);
    }
    if (make.header->range_count == 0 || one_in(&make, 2)) {
        make_safepoints(&make);
    }
    make_slots(&make);
    model->has_set_pointers = one_in(&make, 2);
    make_rows(&make, model->live_at_safepoint, make.header->safepoint_count, 1);
    make_rows(&make, model->live_in_ranges, joined_units(model, make.header->code_length),
              1 + any_size(&make, 9));
}
