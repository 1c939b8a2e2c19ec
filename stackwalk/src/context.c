// Moves a walk to saved registers: the host's context, or a P/Invoke transition frame.
#include "walk.h"

// Of the scratch registers, those that our trampoline saves: rax, rcx and rdx, or x0 to x2.
enum {
    RETURN_REGISTERS = 0x7
};

static uint32_t meaningful_registers(gcinfo_target target, uint8_t stop)
{
    if (stop == STACKWALK_INTERRUPTED || stop == STACKWALK_FAULTED) {
        return (uint32_t)low_bits(register_count(target)) & ~register_bit(stack_register(target));
    }
    return callee_saved_registers(target) | (stop == STACKWALK_RETURNED ? RETURN_REGISTERS : 0);
}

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

// A walk starts with an SP of zero, so any first SP is progress.
static gcinfo_error check_next_sp(const stackwalk_walk *walk, uint64_t sp)
{
    if (!stack_bytes(walk, sp, 0)) {
        return walk_error(walk, STACKWALK_OUTSIDE_STACK);
    }
    return sp > walk->sp ? no_error() : walk_error(walk, STACKWALK_NO_PROGRESS);
}

static void note_stop(stackwalk_walk *walk, void *memory, uint64_t size)
{
    walk->stop_sp = walk->sp;
    walk->stop_memory[0] = (stackwalk_memory){memory, size};
    walk->stop_memory[1] = (stackwalk_memory){NULL, 0};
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

// --- Transition frames, as the stock runtime's helpers write them: the return address and the
// frame pointer (the other way round on arm64), the thread, flags, then the registers they select.

enum {
    TRANSITION_FLAGS = 24,
    TRANSITION_REGISTERS = 32,
    X64_RETURN_KIND_SHIFT = 16,
    ARM64_RETURN_KIND_SHIFT = 32,
    X64_HIJACK_BIT = 21,
    ARM64_HIJACK_BIT = 33,
    RETURN_KINDS_MASK = 0xf,
};

typedef struct transition_field {
    uint8_t flag_bit;
    uint8_t number;
} transition_field;

// The `index`th register that a frame may hold.
static transition_field transition_field_at(gcinfo_target target, uint32_t index)
{
    enum {
        ARM64_PRESERVED = 10,
        ARM64_FIRST_PRESERVED = 19,
        ARM64_FIRST_SCRATCH_BIT = 11,
        ARM64_FP_BIT = 30
    };
    static const transition_field x64[GCINFO_X64_REGISTERS] = {
        {0, 3},  {1, 6}, {2, 7}, {3, 5},  {4, 12}, {5, 13}, {6, 14},  {7, 15},
        {15, 4}, {8, 0}, {9, 1}, {10, 2}, {11, 8}, {12, 9}, {13, 10}, {14, 11},
    };
    if (!is_arm64(target)) {
        return x64[index];
    }
    uint32_t number = index < ARM64_PRESERVED    ? ARM64_FIRST_PRESERVED + index
                      : index == ARM64_PRESERVED ? GCINFO_ARM64_SP
                      : index < ARM64_FP_BIT     ? index - ARM64_FIRST_SCRATCH_BIT
                                                 : index - 1;
    return (transition_field){(uint8_t)index, (uint8_t)number};
}

// Where the register lies in the frame, or zero. The register count stands for the frame's end.
static uint32_t transition_offset(gcinfo_target target, uint64_t flags, uint32_t number)
{
    uint32_t offset = TRANSITION_REGISTERS;
    for (uint32_t index = 0; index < register_count(target); index++) {
        transition_field field = transition_field_at(target, index);
        bool is_present = flags >> field.flag_bit & 1;
        if (field.number == number) {
            return is_present ? offset : 0;
        }
        offset += is_present ? STACK_WORD : 0;
    }
    return offset;
}

static void locate_transition_registers(stackwalk_walk *walk, uint8_t *frame, uint64_t flags)
{
    gcinfo_target target = target_of(walk);
    uint8_t *place = frame + TRANSITION_REGISTERS;
    walk->known = 0;
    for (uint32_t index = 0; index < register_count(target); index++) {
        transition_field field = transition_field_at(target, index);
        if (flags >> field.flag_bit & 1) {
            set_location(walk, field.number, place);
            place += STACK_WORD;
        }
    }
    walk->known &= ~register_bit(stack_register(target));
    set_location(walk, usual_frame_register(target), frame + (is_arm64(target) ? 0 : STACK_WORD));
}

// The runtime's own hijack leaves such a frame too, and marks it in the release's own way.
static void note_stock_hijack(stackwalk_walk *walk, uint64_t flags)
{
    gcinfo_target target = target_of(walk);
    bool is_hijack = flags >> (is_arm64(target) ? ARM64_HIJACK_BIT : X64_HIJACK_BIT) & 1;
    walk->return_kind = 0;
    if (target.version < GCINFO_NET10) {
        uint32_t shift = is_arm64(target) ? ARM64_RETURN_KIND_SHIFT : X64_RETURN_KIND_SHIFT;
        walk->return_kind = flags >> shift & RETURN_KINDS_MASK;
        is_hijack = walk->return_kind != 0;
    }
    walk->stop = is_hijack ? STACKWALK_RETURNED : STACKWALK_AT_CALL;
}

// The reverse of note_stock_hijack.
static uint64_t hijack_flags(gcinfo_target target, const stackwalk_context *context)
{
    if (context->stop != STACKWALK_RETURNED) {
        return 0;
    }
    if (target.version >= GCINFO_NET10) {
        return (uint64_t)1 << (is_arm64(target) ? ARM64_HIJACK_BIT : X64_HIJACK_BIT);
    }
    uint32_t shift = is_arm64(target) ? ARM64_RETURN_KIND_SHIFT : X64_RETURN_KIND_SHIFT;
    return (uint64_t)context->return_kind << shift;
}

void stackwalk_save_transition(gcinfo_target target, const stackwalk_context *context,
                               stackwalk_transition *frame)
{
    const stackwalk_registers *registers = context->saved;
    uint32_t wanted =
        meaningful_registers(target, context->stop) | register_bit(stack_register(target));
    uint64_t flags = hijack_flags(target, context);
    uint64_t *place = &frame->words[TRANSITION_REGISTERS / STACK_WORD];
    for (uint32_t index = 0; index < register_count(target); index++) {
        transition_field field = transition_field_at(target, index);
        if (wanted & register_bit(field.number)) {
            flags |= (uint64_t)1 << field.flag_bit;
            *place++ = registers->general[field.number];
        }
    }
    frame->words[is_arm64(target) ? 1 : 0] = registers->pc;
    frame->words[is_arm64(target) ? 0 : 1] = registers->general[usual_frame_register(target)];
    frame->words[TRANSITION_FLAGS / STACK_WORD] = flags;
}

gcinfo_error stackwalk_enter_transition_frame(stackwalk_walk *walk, uint64_t address)
{
    gcinfo_target target = target_of(walk);
    uint8_t *frame = stack_bytes(walk, address, TRANSITION_REGISTERS);
    if (!frame) {
        return walk_error(walk, STACKWALK_BAD_RUNTIME_RECORD);
    }
    uint64_t flags = load_u64(frame + TRANSITION_FLAGS);
    uint32_t size = transition_offset(target, flags, register_count(target));
    uint32_t sp_offset = transition_offset(target, flags, stack_register(target));
    if (sp_offset == 0 || !stack_bytes(walk, address, size)) {
        return walk_error(walk, STACKWALK_BAD_RUNTIME_RECORD);
    }
    uint64_t sp = load_u64(frame + sp_offset);
    gcinfo_error error = check_next_sp(walk, sp);
    if (error.status) {
        return error;
    }
    locate_transition_registers(walk, frame, flags);
    note_stock_hijack(walk, flags);
    walk->pc = load_u64(frame + (is_arm64(target) ? STACK_WORD : 0));
    walk->sp = sp;
    walk->link = LINK_CALL;
    walk->cover = walk->parent_frame >= sp ? COVER_TO_PARENT : COVER_NONE;
    note_stop(walk, frame, size);
    return no_error();
}
