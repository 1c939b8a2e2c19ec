// P/Invoke transition frames, as the stock runtime's helpers write them: the return address and the
// frame pointer (the other way round on arm64), the thread, flags, then the registers they select.
#include "transition.h"
#include "context.h"

enum {
    TRANSITION_FLAGS = 24,
    TRANSITION_REGISTERS = 32,
    ARM64_SP_PLACE = 10,
    X64_SP_BIT = 15,
    X64_SP_PLACE = 8,
    RETURN_KINDS_MASK = 0xf,
};

// The register that each place in a frame may hold, in the order in which they are stored.
static uint32_t transition_register(gcinfo_target target, uint32_t index)
{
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
    static const uint8_t x64[GCINFO_X64_REGISTERS] = {RBX, RSI, RDI, RBP, R12, R13, R14, R15,
                                                      RSP, RAX, RCX, RDX, R8,  R9,  R10, R11};
    static const uint8_t arm64[GCINFO_ARM64_REGISTERS] = {19,
                                                          20,
                                                          21,
                                                          22,
                                                          23,
                                                          24,
                                                          25,
                                                          26,
                                                          27,
                                                          28,
                                                          GCINFO_ARM64_SP,
                                                          0,
                                                          1,
                                                          2,
                                                          3,
                                                          4,
                                                          5,
                                                          6,
                                                          7,
                                                          8,
                                                          9,
                                                          10,
                                                          11,
                                                          12,
                                                          13,
                                                          14,
                                                          15,
                                                          16,
                                                          17,
                                                          18,
                                                          GCINFO_ARM64_FP,
                                                          GCINFO_ARM64_LR};
    return is_arm64(target) ? arm64[index] : x64[index];
}

// A bit for each place that the flags select. The flags are in that order, but for x64's SP.
static uint32_t places_of_flags(gcinfo_target target, uint64_t flags)
{
    if (is_arm64(target)) {
        return (uint32_t)flags;
    }
    uint32_t before_sp = flags & low_bits(X64_SP_PLACE);
    uint32_t after_sp = flags & low_bits(X64_SP_BIT) & ~low_bits(X64_SP_PLACE);
    return before_sp | (flags >> X64_SP_BIT & 1) << X64_SP_PLACE | after_sp << 1;
}

static uint64_t flag_of_place(gcinfo_target target, uint32_t index)
{
    if (is_arm64(target) || index < X64_SP_PLACE) {
        return (uint64_t)1 << index;
    }
    return (uint64_t)1 << (index == X64_SP_PLACE ? X64_SP_BIT : index - 1);
}

// Where the frame's registers end, if it has only those.
static uint32_t end_of_registers(uint32_t places)
{
    return TRANSITION_REGISTERS + count_bits(places) * STACK_WORD;
}

static void locate_transition_registers(stackwalk_walk *walk, uint8_t *frame, uint32_t places)
{
    gcinfo_target target = target_of(walk);
    uint32_t known = 0;
    for (uint8_t *place = frame + TRANSITION_REGISTERS; places; places &= places - 1) {
        uint32_t number = transition_register(target, lowest_bit(places));
        walk->locations[number] = place;
        known |= register_bit(number);
        place += STACK_WORD;
    }
    walk->known = known & ~register_bit(stack_register(target));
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
        uint32_t number = transition_register(target, index);
        if (wanted & register_bit(number)) {
            flags |= flag_of_place(target, index);
            *place++ = registers->general[number];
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
    uint32_t places = places_of_flags(target, flags);
    uint32_t sp_place = is_arm64(target) ? ARM64_SP_PLACE : X64_SP_PLACE;
    uint32_t size = end_of_registers(places);
    if (!(places >> sp_place & 1) || !stack_bytes(walk, address, size)) {
        return walk_error(walk, STACKWALK_BAD_RUNTIME_RECORD);
    }
    uint64_t sp = load_u64(frame + end_of_registers(places & (uint32_t)low_bits(sp_place)));
    gcinfo_error error = check_next_sp(walk, sp);
    if (error.status) {
        return error;
    }
    locate_transition_registers(walk, frame, places);
    note_stock_hijack(walk, flags);
    walk->pc = load_u64(frame + (is_arm64(target) ? STACK_WORD : 0));
    walk->sp = sp;
    walk->link = LINK_CALL;
    walk->cover = walk->parent_frame >= sp ? COVER_TO_PARENT : COVER_NONE;
    note_stop(walk, frame, size);
    return no_error();
}

gcinfo_error stackwalk_find_transition_link(const gcinfo_function *method, gcinfo_slot *slot)
{
    gcinfo_header header;
    gcinfo_error error = gcinfo_read_header(&method->blob, &header);
    if (error.status || !(header.flags & GCINFO_HEADER_REVERSE_PINVOKE)) {
        return error.status ? error : error_at(GCINFO_BAD_HEADER, method->blob.bytes.address);
    }
    bool has_frame = header.frame_register != GCINFO_NO_REGISTER;
    *slot = (gcinfo_slot){
        .offset = header.reverse_pinvoke_slot,
        .kind = has_frame ? GCINFO_SLOT_FRAME : GCINFO_SLOT_SP,
        .reg = has_frame ? header.frame_register : (uint8_t)stack_register(method->blob.target),
    };
    return no_error();
}
