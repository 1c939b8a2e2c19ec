// Moves a walk to the registers in a context of the host's.
#include "context.h"

// Null for a field that is absent, or that lies outside the structure.
static uint8_t *layout_field(uint8_t *saved, const stackwalk_layout *layout, uint16_t field)
{
    bool is_inside = field > 0 && field - 1 + STACK_WORD <= layout->size;
    return is_inside ? saved + field - 1 : NULL;
}

static uint8_t *saved_register(uint8_t *saved, const stackwalk_layout *layout, uint32_t number)
{
    return layout ? layout_field(saved, layout, layout->general[number])
                  : saved + (size_t)number * STACK_WORD;
}

gcinfo_error stackwalk_enter_context(stackwalk_walk *walk, uint8_t *saved,
                                     const stackwalk_layout *layout, uint8_t stop,
                                     bool keeps_registers)
{
    gcinfo_target target = target_of(walk);
    uint64_t size = layout ? layout->size : register_count(target) * STACK_WORD;
    uint8_t *pc = layout ? layout_field(saved, layout, layout->pc)
                         : saved + offsetof(stackwalk_registers, pc);
    uint8_t *saved_sp = saved_register(saved, layout, stack_register(target));
    uint64_t stack_offset = (uintptr_t)saved - (uintptr_t)walk->stack.data;
    uint64_t sp = saved_sp ? load_u64(saved_sp) : walk->stack.address + stack_offset + size;
    gcinfo_error error = pc ? check_next_sp(walk, sp) : walk_error(walk, STACKWALK_BAD_CONFIG);
    if (error.status) {
        return error;
    }

    walk->known &= keeps_registers ? callee_saved_registers(target) : 0;
    for (uint32_t left = meaningful_registers(target, stop); left; left &= left - 1) {
        uint8_t *place = saved_register(saved, layout, lowest_bit(left));
        if (place) {
            set_location(walk, lowest_bit(left), place);
        }
    }
    walk->pc = load_u64(pc);
    walk->sp = sp;
    walk->stop = stop;
    walk->return_kind = 0;
    walk->link = LINK_CALL;
    if (stop == STACKWALK_INTERRUPTED || !keeps_registers) {
        note_stop(walk, saved, size);
    }
    return no_error();
}
