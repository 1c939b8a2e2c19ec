// Steps over a managed frame. This is the slow path, against which the frame cache is tested.
//
// The step finds the method and its rule, reports the frame's roots, and leaves for the caller.
// A frame is exact if GCInfo describes the place where it stands. Otherwise it is covered whole,
// and its caller is told to cover what the frame may still read there: its stack arguments or, for
// a funclet (a handler or filter, compiled as a function of its own), the locals of its parent.
//
// A reverse P/Invoke method was called by native code. Where the host keeps transition frames it
// holds a link to the previous one, by which the walk skips the native frames.
#include "managed_frame.h"
#include "caller.h"
#include "conservative.h"
#include "slots.h"
#include "transition.h"

typedef struct managed_frame {
    stackwalk_walk *walk;
    stackwalk_sink *sink;
    const stackwalk_image *image;
    gcinfo_function function;
    stackwalk_rule rule;
    frame_exit exit;
    uint8_t query_kind; // a gcinfo_frame_kind
    bool is_exact;      // GCInfo describes the frame as it stands
    uint8_t caller_link;
    uint32_t added_flags;
    uint32_t slot_status;
} managed_frame;

static gcinfo_error choose_query(managed_frame *frame)
{
    const stackwalk_walk *walk = frame->walk;
    frame->query_kind =
        walk->stop == STACKWALK_FAULTED ? GCINFO_FRAME_FAULTED : GCINFO_FRAME_CALLER;
    // Handlers need the slots that were live at the fault, so its exact place must be known.
    bool is_place_unknown = walk->link == LINK_UNCLEAR_FAULT && frame->function.eh_info;
    frame->is_exact = walk->cover < COVER_CALLER && !is_place_unknown;
    // From .NET 10 on, a call's live set has its returned references, as scratch registers.
    bool has_returned =
        walk->stop == STACKWALK_RETURNED && frame->function.blob.target.version >= GCINFO_NET10;
    if (LIKELY(walk->stop != STACKWALK_INTERRUPTED && !has_returned)) {
        return no_error();
    }
    bool can_scan;
    gcinfo_error error =
        gcinfo_can_scan(&frame->function.blob, code_offset(walk, &frame->function), &can_scan);
    frame->query_kind = can_scan ? GCINFO_FRAME_INTERRUPTED : GCINFO_FRAME_CALLER;
    frame->is_exact &= can_scan || has_returned;
    return error;
}

// A finally that runs without an exception is called by its own method.
__attribute__((noinline)) static uint8_t link_of_funclet(const managed_frame *frame)
{
    gcinfo_header header;
    uint64_t offset = frame->exit.return_address - 1 - frame->function.method_start;
    bool is_own =
        !gcinfo_read_header(&frame->function.blob, &header).status && offset < header.code_length;
    return is_own ? LINK_OWNER : LINK_FUNCLET;
}

static gcinfo_error examine_frame(managed_frame *frame)
{
    const stackwalk_walk *walk = frame->walk;
    const gcinfo_function *function = &frame->function;
    gcinfo_error error =
        gcinfo_find_method(frame->image->methods, code_address(walk), &frame->function);
    if (!error.status) {
        error = choose_query(frame);
    }
    if (error.status) {
        return error;
    }
    if (walk->link == LINK_OWNER && !function->eh_info) {
        return walk_error(walk, STACKWALK_BAD_RUNTIME_RECORD);
    }
    bool is_mid_code = is_at_instruction(walk) && frame->query_kind != GCINFO_FRAME_INTERRUPTED;
    error = stackwalk_find_rule(frame->image, function, walk->pc, is_mid_code, &frame->rule);
    if (!error.status) {
        error = stackwalk_find_exit(walk, &frame->rule, &frame->exit);
    }
    bool is_funclet = !error.status && function->body != GCINFO_BODY_MAIN;
    frame->caller_link = is_funclet ? link_of_funclet(frame) : LINK_CALL;
    // Only a runtime's exception records lead to the parent. Without them it reports as well, and
    // what is reported twice must not move.
    bool is_reported_twice = frame->caller_link == LINK_FUNCLET && !walk->runtime;
    frame->added_flags = is_reported_twice ? STACKWALK_ROOT_PINNED : 0;
    return error;
}

// --- Precise roots

static void report_live_slot(void *context, gcinfo_slot slot)
{
    managed_frame *frame = context;
    uint8_t *place;
    uint64_t address = 0;
    uint32_t status = locate_slot(frame->walk, frame->exit.cfa, slot, &place, &address);
    if (UNLIKELY(status)) {
        frame->slot_status = status;
        return;
    }
    uint32_t flags = root_flags_of(slot) | frame->added_flags;
    if (UNLIKELY(frame->sink->visit_slot)) {
        frame->sink->visit_slot(frame->sink->context, (void **)place, flags, slot);
    } else {
        sink_root(frame->sink, place, flags);
    }
}

// Before .NET 10 the callee's header says what it returns, two bits for each register.
static gcinfo_error report_returned(managed_frame *frame)
{
    enum {
        X64_RDX = 2
    };
    const stackwalk_walk *walk = frame->walk;
    uint32_t numbers[] = {0, is_arm64(target_of(walk)) ? 1 : X64_RDX};
    for (uint32_t index = 0; index < sizeof numbers / sizeof numbers[0]; index++) {
        uint32_t kind = walk->return_kind >> GCINFO_RETURN_KIND_BITS * index & GCINFO_RETURN_UNSET;
        uint8_t *place = location_of(walk, numbers[index]);
        if (kind == GCINFO_RETURN_SCALAR) {
            continue;
        }
        if (!place || kind == GCINFO_RETURN_UNSET) {
            return walk_error(walk, STACKWALK_UNKNOWN_REGISTER);
        }
        sink_root(frame->sink, place, kind == GCINFO_RETURN_BYREF ? STACKWALK_ROOT_INTERIOR : 0);
    }
    return no_error();
}

// Clears `is_exact` if GCInfo turns out to say nothing about a place where roots may live.
static gcinfo_error report_precisely(managed_frame *frame)
{
    stackwalk_walk *walk = frame->walk;
    gcinfo_error error = walk->return_kind ? report_returned(frame) : no_error();
    if (error.status) {
        return error;
    }
    frame->slot_status = GCINFO_OK;
    gcinfo_query query = {code_offset(walk, &frame->function), frame->query_kind,
                          frame->function.body};
    uint32_t state;
    error = gcinfo_live_slots(&frame->function.blob, query, report_live_slot, frame, &state);
    if (error.status || frame->slot_status) {
        return error.status ? error : walk_error(walk, frame->slot_status);
    }
    // A faulted frame never resumes, so only a handler of its own could still read its slots.
    bool is_dead = walk->stop == STACKWALK_FAULTED && !frame->function.eh_info;
    frame->is_exact = state != GCINFO_UNRECORDED || is_dead;
    return no_error();
}

// --- Conservative roots

typedef struct lowest_local {
    const managed_frame *frame;
    uint64_t address;
} lowest_local;

static void find_lowest_local(void *context, gcinfo_slot slot)
{
    lowest_local *lowest = context;
    uint8_t *place;
    uint64_t address = UINT64_MAX;
    const managed_frame *frame = lowest->frame;
    if (!locate_slot(frame->walk, frame->exit.cfa, slot, &place, &address) &&
        address < lowest->address) {
        lowest->address = address;
    }
}

// A slim header omits the size of the outgoing arguments, but they lie below every local.
__attribute__((noinline)) static uint64_t outgoing_arguments_end(const managed_frame *frame)
{
    gcinfo_header header;
    lowest_local lowest = {frame, frame->exit.cfa};
    if (gcinfo_read_header(&frame->function.blob, &header).status) {
        return frame->exit.cfa;
    }
    if (header.is_fat) {
        uint64_t end = frame->walk->sp + header.outgoing_area_size;
        return end < frame->exit.cfa ? end : frame->exit.cfa;
    }
    for (uint32_t saved = frame->rule.saved & ~frame->rule.from_base; saved; saved &= saved - 1) {
        uint64_t address = frame->exit.cfa + (uint64_t)frame->rule.offsets[lowest_bit(saved)];
        lowest.address = address < lowest.address ? address : lowest.address;
    }
    gcinfo_list_slots(&frame->function.blob, find_lowest_local, &lowest);
    return lowest.address;
}

static bool is_reverse_pinvoke(const managed_frame *frame)
{
    return frame->function.body == GCINFO_BODY_MAIN &&
           (frame->function.flags & GCINFO_METHOD_REVERSE_PINVOKE);
}

// The stack address at which a reverse P/Invoke method keeps the previous transition frame's.
__attribute__((noinline)) static gcinfo_error locate_transition_link(const managed_frame *frame,
                                                                     uint64_t *address)
{
    const stackwalk_walk *walk = frame->walk;
    gcinfo_slot slot;
    gcinfo_error error = stackwalk_find_transition_link(&frame->function, &slot);
    if (error.status) {
        return error;
    }
    uint8_t *place;
    return walk_error(walk, locate_slot(walk, frame->exit.cfa, slot, &place, address));
}

static void cover_arguments(const managed_frame *frame)
{
    stackwalk_walk *walk = frame->walk;
    uint64_t end = frame->exit.cfa - (is_arm64(target_of(walk)) ? 0 : STACK_WORD);
    uint64_t link = 0;
    if (walk->cover == COVER_STACK_ARGUMENTS) {
        end = outgoing_arguments_end(frame);
    } else if (is_reverse_pinvoke(frame) && !locate_transition_link(frame, &link).status) {
        end = link; // it is a local, so it lies above the outgoing arguments
    }
    stackwalk_cover_stack(walk, frame->sink, walk->sp, end, STACKWALK_STUB_FRAME);
}

// What the caller of an unsafe frame must cover. A funclet's locals lie in its parent's frame,
// which its frame pointer points into; in a prolog or an epilog only the caller's is sure to.
static uint8_t cover_after_unsafe(managed_frame *frame)
{
    stackwalk_walk *walk = frame->walk;
    if (frame->function.body != GCINFO_BODY_MAIN) {
        uint64_t parent;
        if (!read_register(walk, usual_frame_register(target_of(walk)), &parent)) {
            parent = UINT64_MAX;
        }
        walk->parent_frame = parent > walk->parent_frame ? parent : walk->parent_frame;
    }
    return walk->parent_frame >= frame->exit.cfa ? COVER_TO_PARENT : COVER_STACK_ARGUMENTS;
}

// --- Leaving the frame

static gcinfo_error leave_reverse_pinvoke(managed_frame *frame, bool *has_left)
{
    stackwalk_walk *walk = frame->walk;
    uint64_t previous = 0;
    gcinfo_error error = no_error();
    // At an unsafe place the method may not have stored it yet, unless it has got as far as
    // running a funclet or faulting.
    bool is_stored =
        frame->is_exact || walk->cover == COVER_TO_PARENT || walk->stop == STACKWALK_FAULTED;
    if (walk->walker->config.has_transition_frames && is_stored) {
        uint64_t link = 0;
        error = locate_transition_link(frame, &link);
        previous = error.status ? 0 : load_u64(stack_word(walk, link));
    }
    *has_left = error.status || previous != 0;
    return previous != 0 ? follow_transition_link(walk, previous) : error;
}

static gcinfo_error leave_frame(managed_frame *frame)
{
    RIGEL_ASSERT(!frame->sink->has_overflowed);
    stackwalk_walk *walk = frame->walk;
    bool is_entry = is_reverse_pinvoke(frame);
    if (UNLIKELY(is_entry)) {
        bool has_left;
        gcinfo_error error = leave_reverse_pinvoke(frame, &has_left);
        if (has_left) {
            return error;
        }
    }
    stackwalk_move_to_caller(walk, &frame->rule, &frame->exit);
    walk->link = is_entry ? LINK_NATIVE : frame->caller_link;
    walk->cover = frame->is_exact ? COVER_NONE : cover_after_unsafe(frame);
    // Native code passes no references.
    if (is_entry && walk->cover == COVER_STACK_ARGUMENTS) {
        walk->cover = COVER_NONE;
    }
    return no_error();
}

gcinfo_error stackwalk_step_managed(stackwalk_walk *walk, stackwalk_sink *sink,
                                    const stackwalk_image *image)
{
    managed_frame frame; // not an initialiser: clearing it would be a tenth of the step
    frame.walk = walk;
    frame.sink = sink;
    frame.image = image;
    gcinfo_error error = examine_frame(&frame);
    bool wants_roots = (!sink->frame || sink->visit) && walk->link != LINK_OWNER;
    if (!error.status && frame.is_exact && wants_roots) {
        error = report_precisely(&frame);
    }
    if (error.status) {
        return error;
    }
    if (sink->frame) {
        sink->frame->method_start = frame.function.method_start;
        sink->frame->body = frame.function.body;
    }
    if (!frame.is_exact) {
        stackwalk_cover_frame(walk, sink, frame.exit.cfa, STACKWALK_UNSAFE_STOP);
    } else {
        walk->result.precise_frames++;
        if (UNLIKELY(walk->cover > COVER_NONE)) {
            cover_arguments(&frame);
        }
    }
    return sink->has_overflowed ? no_error() : leave_frame(&frame);
}
