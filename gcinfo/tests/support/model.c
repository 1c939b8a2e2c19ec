#include "model.h"

#include <string.h>

gcinfo_target target_number(uint32_t number)
{
    return (gcinfo_target){GCINFO_X64 + number % 2, GCINFO_SYSTEM_V + number / 2 % 2,
                           GCINFO_NET8 + number / 4};
}

uint32_t code_unit(gcinfo_target target)
{
    return target.version >= GCINFO_NET10 ? instruction_step(target) : 1;
}

uint32_t joined_units(const method_model *model, uint32_t offset)
{
    uint32_t bytes = 0;
    for (uint32_t index = 0; index < model->base.outline.header.range_count; index++) {
        offset_range range = model->base.outline.ranges[index];
        if (offset > range.start) {
            bytes += (offset < range.end ? offset : range.end) - range.start;
        }
    }
    return bytes / code_unit(model->base.target);
}

static bool survives_call(const method_model *model, gcinfo_slot slot)
{
    gcinfo_target target = model->base.target;
    if (slot.kind != GCINFO_SLOT_REGISTER) {
        return slot.kind != GCINFO_SLOT_SP ||
               slot.offset >= (int32_t)model->base.outline.header.outgoing_area_size;
    }
    if (target.cpu == GCINFO_ARM64) {
        return slot.reg >= 18 && slot.reg <= 28;
    }
    bool is_rsi_or_rdi = slot.reg == 6 || slot.reg == 7;
    return slot.reg == 3 || slot.reg == GCINFO_X64_RBP || slot.reg >= 12 ||
           (is_rsi_or_rdi && target.abi == GCINFO_WINDOWS);
}

static const bool *live_row(const method_model *model, gcinfo_query query, uint32_t state)
{
    static const bool none[MODEL_SLOTS];
    if (state == GCINFO_IN_RANGE) {
        bool is_biased =
            query.frame == GCINFO_FRAME_CALLER && model->base.target.version < GCINFO_NET10;
        return model->live_in_ranges[joined_units(model, query.offset - is_biased)];
    }
    for (uint32_t index = 0; state == GCINFO_AT_SAFEPOINT; index++) {
        if (model->base.outline.safepoints[index] == query.offset) {
            return model->live_at_safepoint[index];
        }
    }
    return none;
}

static void ask(decoder *self, gcinfo_query query, live_answer *answer)
{
    const method_model *model = (method_model *)self;
    bool is_interrupted = query.frame == GCINFO_FRAME_INTERRUPTED;
    answer->state = state_by_outline(self, query);
    answer->can_scan = is_interrupted && answer->state != GCINFO_UNRECORDED;
    answer->count = 0;
    const bool *is_live = live_row(model, query, answer->state);
    for (uint32_t index = 0; answer->state != GCINFO_UNRECORDED && index < model->slot_count;
         index++) {
        gcinfo_slot slot = model->slots[index];
        if (index >= model->tracked_count
                ? query.body != GCINFO_BODY_FILTER
                : is_live[index] && (is_interrupted || survives_call(model, slot))) {
            add_slot(answer, slot);
        }
    }
}

static void keep_outline(decoder *self)
{
    (void)self;
}

void start_model(method_model *model, gcinfo_target target, uint32_t code_length)
{
    memset(model, 0, sizeof *model);
    model->base.target = target;
    model->base.read_outline = keep_outline;
    model->base.ask = ask;
    model->base.outline.header.code_length = code_length;
    model->base.outline.header.frame_register = GCINFO_NO_REGISTER;
}
