// Return-address hijacking. The top frame is unwound to find where its return address is stored,
// and the trampoline's address is written there. That is the only write to a thread in this
// library.
//
// It is refused wherever the trampoline could not report what is returned, or the write could not
// be undone.
#include "../frames/caller.h"
#include "../frames/code_map.h"

#include <rigel/stackwalk_hijack.h>

// The image of managed code that the host has not named as unsafe, or null.
static const stackwalk_image *find_trusted_image(const stackwalk_config *config, uint64_t address)
{
    return find_stub(config, address) ? NULL : find_managed_image(config, address);
}

bool stackwalk_is_safe_stop(const stackwalk_walker *walker, uint64_t pc)
{
    const stackwalk_image *image = find_trusted_image(&walker->config, pc);
    gcinfo_function function;
    bool can_scan = false;
    if (image && !gcinfo_find_method(image->methods, pc, &function).status) {
        gcinfo_can_scan(&function.blob, (uint32_t)(pc - function.method_start), &can_scan);
    }
    return can_scan;
}

// Not inlined, so that the header takes no stack while the frame is unwound.
NOT_INLINE bool method_allows_hijack(const gcinfo_function *function, uint8_t *return_kind)
{
    gcinfo_header header;
    if (gcinfo_read_header(&function->blob, &header).status) {
        return false;
    }
    *return_kind = header.return_kind;
    uint32_t first_kind = header.return_kind & GCINFO_RETURN_UNSET;
    uint32_t second_kind = header.return_kind >> GCINFO_RETURN_KIND_BITS;
    // A tail call would carry the trampoline in x30 into a frame that we know nothing of.
    bool has_tail_calls =
        is_arm64(function->blob.target) && (header.flags & GCINFO_HEADER_TAIL_CALLS);
    return function->body == GCINFO_BODY_MAIN &&
           !(function->flags & GCINFO_METHOD_REVERSE_PINVOKE) && !has_tail_calls &&
           first_kind != GCINFO_RETURN_UNSET && second_kind != GCINFO_RETURN_UNSET;
}

// Only managed code has GCInfo for a returned reference, and a dispatch stub is returned none.
static bool may_return_to(const stackwalk_config *config, uint64_t return_address)
{
    const stackwalk_stub *stub = find_stub(config, return_address - 1);
    return stub ? stub->spilled_arguments != 0
                : find_managed_image(config, return_address - 1) != NULL;
}

static gcinfo_error find_return_place(const stackwalk_walk *walk, stackwalk_hijack_state *state)
{
    const stackwalk_config *config = &walk->walker->config;
    const stackwalk_image *image = find_trusted_image(config, code_address(walk));
    if (!image) {
        return walk_error(walk, STACKWALK_CANNOT_HIJACK);
    }
    gcinfo_function function;
    stackwalk_rule rule;
    frame_exit exit;
    gcinfo_error error = gcinfo_find_method(image->methods, code_address(walk), &function);
    if (!error.status) {
        error = stackwalk_find_rule(image, &function, walk->pc, is_at_instruction(walk), &rule);
    }
    if (!error.status) {
        error = stackwalk_find_exit(walk, &rule, &exit);
    }
    if (error.status) {
        return error;
    }
    uint8_t return_kind;
    bool is_on_stack = exit.return_place &&
                       (rule.saved & register_bit(return_register(target_of(walk)))) &&
                       !(rule.flags & STACKWALK_RULE_SIGNED_RETURN);
    if (!is_on_stack || !method_allows_hijack(&function, &return_kind) ||
        !may_return_to(config, exit.return_address)) {
        return walk_error(walk, STACKWALK_CANNOT_HIJACK);
    }
    state->place = (uint64_t *)exit.return_place;
    state->return_address = exit.return_address;
    state->return_kind = return_kind;
    return no_error();
}

gcinfo_error stackwalk_hijack(stackwalk_hijack_state *state, stackwalk_walker *walker,
                              const stackwalk_stack *stack, const stackwalk_context *context,
                              uint64_t trampoline)
{
    stackwalk_unhijack(state);
    stackwalk_walk walk;
    stackwalk_begin(&walk, walker, stack, context);
    if (walk.result.failure.status) {
        return walk.result.failure;
    }
    gcinfo_error error = find_return_place(&walk, state);
    if (!error.status) {
        *state->place = state->trampoline = trampoline;
    }
    return error;
}

// The thread may have left the frame and be on its way into the trampoline. So the place is
// checked before it is written, and the return address is kept for stackwalk_hijack_arrived.
void stackwalk_unhijack(stackwalk_hijack_state *state)
{
    if (state->place && *state->place == state->trampoline) {
        *state->place = state->return_address;
    }
    state->place = NULL;
}

stackwalk_context stackwalk_hijack_arrived(stackwalk_hijack_state *state,
                                           stackwalk_registers *registers)
{
    state->place = NULL;
    registers->pc = state->return_address;
    return (stackwalk_context){
        .saved = registers, .stop = STACKWALK_RETURNED, .return_kind = state->return_kind};
}
