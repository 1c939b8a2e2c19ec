// Steps over a frame that is not managed: a stub that the host describes, or code that can be
// unwound by its table or its instructions.
//
// Native code that was entered by P/Invoke holds no references. Any other is a helper or a stub,
// which may, so it is scanned conservatively unless the host has described it.
#include "native_frame.h"
#include "../../../base/byte_reader.h"
#include "../cpu/rule_builder.h"
#include "../unwind/rule.h"
#include "caller.h"
#include "conservative.h"
#include "context.h"

static bool is_unsafe_native(const stackwalk_walk *walk)
{
    return walk->stop != STACKWALK_AT_CALL || walk->cover >= COVER_CALLER;
}

static void cover_native_frame(stackwalk_walk *walk, stackwalk_sink *sink, uint64_t end)
{
    bool is_unsafe = is_unsafe_native(walk);
    stackwalk_cover_frame(walk, sink, end, is_unsafe ? STACKWALK_IN_HELPER : STACKWALK_STUB_FRAME);
    raise_cover(walk, is_unsafe ? COVER_CALLER : COVER_FRAME_TOO);
}

// A stub that has run a handler still has the frame pointer of the handler's parent, and the
// handler may have left new references in that frame. Such a stub has saved every register.
static void cover_handler_parent(stackwalk_walk *walk, const frame_exit *exit)
{
    gcinfo_target target = target_of(walk);
    uint64_t fp;
    if (!(callee_saved_registers(target) & ~exit->saved) &&
        read_register(walk, usual_frame_register(target), &fp) && fp >= exit->cfa &&
        stack_word(walk, fp)) {
        walk->parent_frame = fp > walk->parent_frame ? fp : walk->parent_frame;
        raise_cover(walk, COVER_TO_PARENT);
    }
}

static gcinfo_error cross_by_rule(stackwalk_walk *walk, stackwalk_sink *sink,
                                  const stackwalk_rule *rule)
{
    frame_exit exit;
    gcinfo_error error = stackwalk_find_exit(walk, rule, &exit);
    if (error.status) {
        return error;
    }
    if (walk->link != LINK_NATIVE || walk->cover >= COVER_CALLER) {
        cover_native_frame(walk, sink, exit.cfa);
        walk->link = LINK_CALL;
    }
    if (sink->has_overflowed) {
        return no_error();
    }
    if (is_at_instruction(walk)) {
        cover_handler_parent(walk, &exit);
    }
    stackwalk_move_to_caller(walk, rule, &exit);
    if (walk->stop == STACKWALK_INTERRUPTED) {
        walk->link = LINK_CALL;
        walk->cover = walk->cover == COVER_TO_PARENT ? COVER_TO_PARENT : COVER_NONE;
    }
    return no_error();
}

static gcinfo_error cross_saved_context(stackwalk_walk *walk, stackwalk_sink *sink,
                                        const stackwalk_stub *stub)
{
    const stackwalk_layout *layout = stub->layout;
    if (!layout) {
        return walk_error(walk, STACKWALK_BAD_CONFIG);
    }
    uint8_t *saved = stub->saved ? stub->saved : stack_bytes(walk, walk->sp, layout->size);
    if (!saved) {
        return walk_error(walk, STACKWALK_OUTSIDE_STACK);
    }
    bool is_interrupt = stub->kind == STACKWALK_STUB_INTERRUPT;
    bool is_native = walk->link == LINK_NATIVE && !is_interrupt;
    uint64_t end = walk->sp + (stub->saved && is_interrupt ? 0 : layout->size);
    if (walk->cover > COVER_NONE || walk->link == LINK_FUNCLET) {
        cover_native_frame(walk, sink, end);
    }
    if (stub->spilled_arguments) {
        stackwalk_cover_stack(walk, sink, walk->sp + stub->spilled_arguments - 1, end,
                              STACKWALK_STUB_FRAME);
        raise_cover(walk, COVER_FRAME_TOO);
    }
    if (sink->has_overflowed) {
        return no_error();
    }
    if (is_interrupt && walk->cover < COVER_TO_PARENT) {
        walk->cover = COVER_NONE;
    }
    gcinfo_error error = stackwalk_enter_context(
        walk, saved, layout, is_interrupt ? STACKWALK_INTERRUPTED : STACKWALK_AT_CALL, true);
    walk->link = is_native ? LINK_NATIVE : LINK_CALL;
    return error;
}

gcinfo_error stackwalk_cross_stub(stackwalk_walk *walk, stackwalk_sink *sink,
                                  const stackwalk_stub *stub)
{
    if (stub->kind == STACKWALK_STUB_LEAF) {
        stackwalk_rule rule;
        entry_rule(&rule, target_of(walk));
        return cross_by_rule(walk, sink, &rule);
    }
    if (stub->kind != STACKWALK_STUB_TOP) {
        return cross_saved_context(walk, sink, stub);
    }
    // The stub may be passing arguments to the thread's first method.
    if (walk->link != LINK_NATIVE && (walk->cover > COVER_NONE || is_unsafe_native(walk))) {
        cover_native_frame(walk, sink, stack_top(walk));
    }
    walk->phase = PHASE_THREAD_ROOTS;
    return no_error();
}

// A frame's layout holds only while the stub waits in a call.
static bool describes_frame(const stackwalk_walk *walk, const stackwalk_stub *stub)
{
    if (stub->kind == STACKWALK_STUB_FRAME_AT_CALL || stub->kind == STACKWALK_STUB_INTERRUPT) {
        return !is_at_instruction(walk);
    }
    return stub->kind == STACKWALK_STUB_LEAF || stub->kind == STACKWALK_STUB_TOP;
}

__attribute__((noinline)) static gcinfo_error
find_native_rule(const stackwalk_walk *walk, bool is_dispatch_stub, stackwalk_rule *rule)
{
    const stackwalk_config *config = &walk->walker->config;
    gcinfo_error failure = walk_error(walk, STACKWALK_UNKNOWN_CODE);
    for (uint32_t index = 0; index < config->image_count; index++) {
        const stackwalk_image *image = &config->images[index];
        if (image->text.size > 0 && !bytes_contain(&image->text, code_address(walk))) {
            continue;
        }
        gcinfo_function function;
        gcinfo_error error = gcinfo_find_function(image->methods, code_address(walk), &function);
        if (!error.status) {
            return stackwalk_find_rule(image, &function, walk->pc, is_at_instruction(walk), rule);
        }
        if (is_at_instruction(walk) &&
            stackwalk_bare_code_rule(image, walk->pc, is_dispatch_stub, rule)) {
            return no_error();
        }
        failure = error.status == GCINFO_NO_FUNCTION ? failure : error;
    }
    return failure;
}

gcinfo_error stackwalk_step_native(stackwalk_walk *walk, stackwalk_sink *sink,
                                   const stackwalk_stub *stub)
{
    if (stub && describes_frame(walk, stub)) {
        return stackwalk_cross_stub(walk, sink, stub);
    }
    // Neither leaves by a return, so their instructions must not be followed either.
    if (stub && (stub->kind == STACKWALK_STUB_INTERRUPT || stub->kind == STACKWALK_STUB_OPAQUE)) {
        return walk_error(walk, STACKWALK_IN_HELPER);
    }
    stackwalk_rule rule;
    gcinfo_error error = find_native_rule(walk, stub && stub->spilled_arguments, &rule);
    if (!error.status) {
        return cross_by_rule(walk, sink, &rule);
    }
    const stackwalk_config *config = &walk->walker->config;
    stackwalk_stub answer = {0};
    if (error.status == STACKWALK_UNKNOWN_CODE && config->resolve &&
        config->resolve(config->resolve_context, walk->pc, walk->sp, &answer) &&
        describes_frame(walk, &answer)) {
        return stackwalk_cross_stub(walk, sink, &answer);
    }
    return error;
}
