// The runtime handles an exception in two passes: the first runs filters to find the catch, and the
// second runs each finally and then that catch. Each runs on top of the frames that threw:
//
//     funclet < call thunk < dispatcher < throw thunk < thrower < ... < owner of the funclet
//
// The throw thunk's frame starts with an ExInfo, which says where the walk goes on. That is the
// thrower, unless the second pass is running a funclet. Then it is the owner, since the frames
// between the two will never run again and their slots are no longer kept valid.
#include "stock_thunks.h"

#include "../frames/context.h"
#include "../frames/native_frame.h"
#include "stock_layouts.h"

// A handler runs with its owner's preserved registers, and the thunk copies them back only when it
// returns. Until then, the places where the handler keeps them are the owner's too.
static void keep_funclet_locations(stackwalk_walk *walk)
{
    uint8_t **kept = walk->funclet_locations;
    for (uint32_t left = callee_saved_registers(target_of(walk)); left; left &= left - 1) {
        *kept++ = location_of(walk, lowest_bit(left));
    }
    walk->has_funclet_locations = true;
}

static gcinfo_error resume_at_owner(stackwalk_walk *walk)
{
    const stock_release *release = stock_of(walk)->release;
    const uint8_t *exinfo = stack_bytes(walk, walk->sp, release->owner_pc + STACK_WORD);
    uint64_t sp = exinfo ? load_u64(exinfo + release->owner_sp) : 0;
    if (!walk->has_funclet_locations || sp <= walk->sp || !stack_word(walk, sp)) {
        return walk_error(walk, STACKWALK_BAD_RUNTIME_RECORD);
    }
    uint8_t **kept = walk->funclet_locations;
    for (uint32_t left = callee_saved_registers(target_of(walk)); left; left &= left - 1) {
        set_location(walk, lowest_bit(left), *kept++);
    }
    walk->has_funclet_locations = false;
    walk->sp = sp;
    walk->pc = load_u64(exinfo + release->owner_pc);
    walk->link = LINK_OWNER;
    return no_error();
}

// When a write barrier or a dispatch stub faults, the runtime pops it and throws from its caller,
// whose PC is then a return address. The dispatcher notes which it was only when it stores the
// exception, and allocating that may start a collection.
static void note_kind_of_fault(stackwalk_walk *walk, const uint8_t *exinfo)
{
    if (load_u64(exinfo + EXINFO_EXCEPTION) == 0) {
        walk->link = LINK_UNCLEAR_FAULT;
    } else if (!(exinfo[EXINFO_KIND] & EXINFO_INSTRUCTION_FAULT)) {
        walk->link = LINK_FAULTED_HELPER;
    }
}

static gcinfo_error cross_throw(stackwalk_walk *walk)
{
    const uint8_t *exinfo = stack_bytes(walk, walk->sp, EXINFO_HEADER_SIZE);
    if (!exinfo) {
        return walk_error(walk, STACKWALK_OUTSIDE_STACK);
    }
    if (exinfo[EXINFO_PASS] != 1 && load_u32(exinfo + EXINFO_CLAUSE) != EXINFO_NO_CLAUSE) {
        return resume_at_owner(walk);
    }
    const stackwalk_layout *layout = &stock_of(walk)->release->thunks->throw_context;
    uint8_t *context = stack_bytes(walk, load_u64(exinfo + EXINFO_CONTEXT), layout->size);
    if (!context) {
        return walk_error(walk, STACKWALK_BAD_RUNTIME_RECORD);
    }
    // The thunk tells a fault, not the ExInfo: a rethrow is a call, but copies the first one's
    // kind.
    if (walk->pc != stock_of(walk)->labels.throw_hardware) {
        return stackwalk_enter_context(walk, context, layout, STACKWALK_AT_CALL, true);
    }
    gcinfo_error error = stackwalk_enter_context(walk, context, layout, STACKWALK_FAULTED, true);
    if (!error.status) {
        note_kind_of_fault(walk, exinfo);
    }
    return error;
}

static bool describe_thunk(const stackwalk_stock *stock, uint64_t pc, stackwalk_stub *stub)
{
    const stackwalk_stock_labels *labels = &stock->labels;
    const stock_thunks *thunks = stock->release->thunks;
    *stub = (stackwalk_stub){.kind = STACKWALK_STUB_FRAME_AT_CALL};
    if (pc == labels->call_catch) {
        stub->layout = &thunks->call_catch;
    } else if (pc == labels->call_finally) {
        stub->layout = &thunks->call_finally;
    } else if (pc == labels->call_filter) {
        stub->layout = &thunks->call_filter;
    } else if (pc == labels->universal_transition || pc == labels->universal_transition_2) {
        stub->layout = &thunks->universal_transition;
        stub->spilled_arguments = thunks->spilled_arguments;
    }
    return stub->layout;
}

// Thunks are known by their return addresses, so one that is interrupted is ordinary native code.
bool stackwalk_cross_stock_thunk(stackwalk_walk *walk, stackwalk_sink *sink, gcinfo_error *error)
{
    const stackwalk_stock_labels *labels = &stock_of(walk)->labels;
    uint64_t pc = walk->pc;
    stackwalk_stub stub;
    if (is_at_instruction(walk)) {
        return false;
    }
    if (pc == labels->throw_exception || pc == labels->throw_hardware || pc == labels->rethrow) {
        *error = cross_throw(walk);
        return true;
    }
    if (!describe_thunk(stock_of(walk), pc, &stub)) {
        return false;
    }
    if (pc == labels->call_catch || pc == labels->call_finally) {
        keep_funclet_locations(walk);
    }
    walk->link = LINK_CALL;
    *error = stackwalk_cross_stub(walk, sink, &stub);
    return true;
}
