// P/Invoke transition frames, as the stock runtime's helpers write them: the return address and the
// frame pointer (the other way round on arm64), the thread, flags, then the registers they select.
#include "transition.h"
#include "context.h"

enum {
    TRANSITION_FLAGS = 24,
    TRANSITION_REGISTERS = 32,
    ARM64_SP_BIT = 10,
    X64_SP_BIT = 15,
    X64_BEFORE_SP = 8, // rsp is stored after the registers of the lowest bits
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
        ARM64_FIRST_PRESERVED = 19,
        ARM64_FIRST_SCRATCH_BIT = 11,
        ARM64_FP_BIT = 30
    };
    enum {
        RAX,
        RCX,
        RDX,
        RBX,
        RSP,
        RBP,
        RSI,
        RDI,
        R8,
        R9,
        R10,
        R11,
        R12,
        R13,
        R14,
        R15
    };
    static const uint8_t x64_order[GCINFO_X64_REGISTERS] = {RBX, RSI, RDI, RBP, R12, R13, R14, R15,
                                                            RSP, RAX, RCX, RDX, R8,  R9,  R10, R11};
    if (!is_arm64(target)) {
        // The flags are in the same order, but for SP's, which is the last.
        uint32_t bit = index < X64_BEFORE_SP    ? index
                       : index == X64_BEFORE_SP ? X64_SP_BIT
                                                : index - 1;
        return (transition_field){(uint8_t)bit, x64_order[index]};
    }
    uint32_t number = index < ARM64_SP_BIT    ? ARM64_FIRST_PRESERVED + index
                      : index == ARM64_SP_BIT ? GCINFO_ARM64_SP
                      : index < ARM64_FP_BIT  ? index - ARM64_FIRST_SCRATCH_BIT
                                              : index - 1;
    return (transition_field){(uint8_t)index, (uint8_t)number};
}

// Where the frame's registers end, if it has only those of the first `count` that `flags` select.
static uint32_t end_of_registers(uint64_t flags, uint32_t count)
{
    return TRANSITION_REGISTERS + count_bits(flags & low_bits(count)) * STACK_WORD;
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

// The runtime's own hijack leaves a transition frame too. Before .NET 10 its flags hold the kinds
// of the two return registers, from this bit up.
static uint32_t return_kind_shift(gcinfo_target target)
{
    enum {
        X64_SHIFT = 16,
        ARM64_SHIFT = 32
    };
    return is_arm64(target) ? ARM64_SHIFT : X64_SHIFT;
}

// From .NET 10 one flag marks it, as GCInfo says what a call returns. .NET 11 has dropped the flag
// below that one.
static uint64_t hijack_flag(gcinfo_target target)
{
    enum {
        X64_NET11_BIT = 20,
        ARM64_NET11_BIT = 32
    };
    uint32_t bit = is_arm64(target) ? ARM64_NET11_BIT : X64_NET11_BIT;
    return (uint64_t)1 << (target.version == GCINFO_NET10 ? bit + 1 : bit);
}

static void note_stock_hijack(stackwalk_walk *walk, uint64_t flags)
{
    gcinfo_target target = target_of(walk);
    bool has_kinds = target.version < GCINFO_NET10;
    walk->return_kind = has_kinds ? flags >> return_kind_shift(target) & RETURN_KINDS_MASK : 0;
    bool is_hijack = has_kinds ? walk->return_kind != 0 : (flags & hijack_flag(target)) != 0;
    walk->stop = is_hijack ? STACKWALK_RETURNED : STACKWALK_AT_CALL;
}

// The reverse of note_stock_hijack.
static uint64_t hijack_flags(gcinfo_target target, const stackwalk_context *context)
{
    if (context->stop != STACKWALK_RETURNED) {
        return 0;
    }
    return target.version < GCINFO_NET10
               ? (uint64_t)context->return_kind << return_kind_shift(target)
               : hijack_flag(target);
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
    uint32_t size = end_of_registers(flags, register_count(target));
    bool has_sp = flags >> (is_arm64(target) ? ARM64_SP_BIT : X64_SP_BIT) & 1;
    if (!has_sp || !stack_bytes(walk, address, size)) {
        return walk_error(walk, STACKWALK_BAD_RUNTIME_RECORD);
    }
    uint64_t sp =
        load_u64(frame + end_of_registers(flags, is_arm64(target) ? ARM64_SP_BIT : X64_BEFORE_SP));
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
