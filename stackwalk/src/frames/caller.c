// Applies a frame rule: finds the caller's frame, and then moves there.
//
// The CFA (canonical frame address) is the caller's SP. A rule gives it as a register plus a
// constant, and the places of the return address and of saved registers as distances from it.
// Tables and stacks are both untrusted, so each of those is checked against the stack.
#include "caller.h"

enum {
    ARM64_ADDRESS_BITS = 48,
    ARM64_HALF_BIT = 55, // set in the kernel's half of the address space
};

static uint64_t without_signature(uint64_t address)
{
    uint64_t mask = low_bits(ARM64_ADDRESS_BITS);
    return address >> ARM64_HALF_BIT & 1 ? address | ~mask : address & mask;
}

// Null if the rule's place for a saved register lies outside the stack.
static inline uint8_t *saved_place(const stackwalk_walk *walk, const stackwalk_rule *rule,
                                   uint64_t cfa, uint64_t base, uint32_t number)
{
    uint64_t origin = rule->from_base & register_bit(number) ? base : cfa;
    return stack_word(walk, origin + (uint64_t)rule->offsets[number]);
}

static uint32_t find_cfa(const stackwalk_walk *walk, const stackwalk_rule *rule, frame_exit *exit)
{
    if (!read_register(walk, rule->cfa_register, &exit->cfa) ||
        (rule->from_base && !read_register(walk, rule->base_register, &exit->base))) {
        return STACKWALK_UNKNOWN_REGISTER;
    }
    exit->cfa += (uint64_t)rule->cfa_offset;
    if (UNLIKELY(rule->flags & STACKWALK_RULE_CFA_IN_MEMORY)) {
        const uint8_t *place = stack_word(walk, exit->cfa);
        exit->cfa = place ? load_u64(place) : 0;
    }
    // An x64 thread that was started by a jump has no word for its return address.
    if (!is_arm64(target_of(walk)) && exit->cfa == stack_top(walk) + STACK_WORD) {
        exit->cfa = stack_top(walk);
    }
    if (!stack_bytes(walk, exit->cfa, 0)) {
        return STACKWALK_OUTSIDE_STACK;
    }
    bool may_have_no_frame = is_at_instruction(walk) || exit->cfa == stack_top(walk);
    return exit->cfa > walk->sp || (exit->cfa == walk->sp && may_have_no_frame)
               ? GCINFO_OK
               : STACKWALK_NO_PROGRESS;
}

gcinfo_error stackwalk_find_exit(const stackwalk_walk *walk, const stackwalk_rule *rule,
                                 frame_exit *exit)
{
    *exit = (frame_exit){0};
    uint32_t status = find_cfa(walk, rule, exit);
    uint32_t number = return_register(target_of(walk));
    if (status || exit->cfa == stack_top(walk) || (rule->lost & register_bit(number))) {
        return walk_error(walk, status);
    }
    // gcc keeps these rules to the end of an epilog, after the base itself has been popped.
    bool has_left_base = exit->base < walk->sp || exit->base >= exit->cfa;
    exit->saved = rule->saved & ~(has_left_base ? rule->from_base : 0);
    bool is_saved = exit->saved & register_bit(number);
    exit->return_place = is_saved ? saved_place(walk, rule, exit->cfa, exit->base, number)
                                  : location_of(walk, number);
    if (!exit->return_place) {
        return walk_error(walk, is_saved ? STACKWALK_OUTSIDE_STACK : STACKWALK_UNKNOWN_REGISTER);
    }
    exit->return_address = without_hijack(walk, load_u64(exit->return_place));
    if (UNLIKELY(rule->flags & STACKWALK_RULE_SIGNED_RETURN)) {
        exit->return_address = without_signature(exit->return_address);
    }
    // A signal frame lies between two others, or the walk could go round in it.
    bool is_empty_signal = (rule->flags & STACKWALK_RULE_SIGNAL_FRAME) && exit->cfa == walk->sp;
    return is_empty_signal ? walk_error(walk, STACKWALK_NO_PROGRESS) : no_error();
}

void stackwalk_move_to_caller(stackwalk_walk *walk, const stackwalk_rule *rule,
                              const frame_exit *exit)
{
    RIGEL_ASSERT(exit->cfa >= walk->sp && exit->cfa <= stack_top(walk));
    gcinfo_target target = target_of(walk);
    uint32_t kept = callee_saved_registers(target);
    walk->stop = STACKWALK_AT_CALL;
    if (UNLIKELY(rule->flags & STACKWALK_RULE_SIGNAL_FRAME)) {
        kept |= exit->saved & (uint32_t)low_bits(register_count(target));
        kept &= ~register_bit(stack_register(target));
        walk->stop = STACKWALK_INTERRUPTED;
        walk->stop_sp = exit->cfa;
        walk->stop_memory[0] =
            (stackwalk_memory){stack_bytes(walk, walk->sp, 0), exit->cfa - walk->sp};
        walk->stop_memory[1] = (stackwalk_memory){NULL, 0};
    }
    walk->known &= kept & ~rule->lost;
    for (uint32_t saved = exit->saved & kept; saved; saved &= saved - 1) {
        uint32_t number = lowest_bit(saved);
        set_location(walk, number, saved_place(walk, rule, exit->cfa, exit->base, number));
    }
    walk->pc = exit->return_address;
    walk->sp = exit->cfa;
    walk->return_kind = 0;
    walk->phase = exit->return_place ? PHASE_FRAMES : PHASE_THREAD_ROOTS;
}
