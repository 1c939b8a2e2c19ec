// The stock runtime's threads, thunks and exception records.
//
// A handler runs on top of the dispatcher, a throw thunk and the frames that threw. The thunk's
// frame starts with an ExInfo, which says where the walk goes on: in the first pass at the throw,
// and in the second at the frame that owns the handler, as the frames between are dead.
#include "../frames/conservative.h"
#include "../frames/context.h"
#include "../frames/native_frame.h"
#include "stock_layouts.h"

static const stackwalk_stock *stock_of(const stackwalk_walk *walk)
{
    _Static_assert(offsetof(stackwalk_stock, runtime) == 0, "one pointer serves for both");
    return (const stackwalk_stock *)walk->runtime;
}

static uint64_t thread_field(const void *thread, uint32_t offset)
{
    return load_u64((const uint8_t *)thread + offset);
}

// --- Thunks

// The handler's registers are the owner's, until it returns and the thunk copies them back.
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
    bool has_faulted = exinfo[EXINFO_KIND] & EXINFO_HARDWARE_FAULT;
    return stackwalk_enter_context(walk, context, layout,
                                   has_faulted ? STACKWALK_FAULTED : STACKWALK_AT_CALL, true);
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
static bool cross_stock_thunk(stackwalk_walk *walk, stackwalk_sink *sink, gcinfo_error *error)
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

// --- Roots outside frames. Both lists lie on the stack, which bounds their length.

static bool report_exceptions(stackwalk_walk *walk, stackwalk_sink *sink)
{
    uint64_t address = thread_field(walk->thread, stock_of(walk)->release->newest_exinfo);
    while (address != 0) {
        uint8_t *exinfo = stack_bytes(walk, address, EXINFO_HEADER_SIZE);
        uint64_t previous = exinfo ? load_u64(exinfo + EXINFO_PREVIOUS) : 0;
        if (!exinfo || (previous != 0 && previous <= address)) {
            return false;
        }
        sink_root(sink, exinfo + EXINFO_EXCEPTION, 0);
        address = previous;
    }
    return true;
}

static bool report_registered_frames(stackwalk_walk *walk, stackwalk_sink *sink)
{
    uint64_t address = thread_field(walk->thread, THREAD_FRAME_REGISTRATIONS);
    for (uint64_t words_left = walk->stack.size / STACK_WORD; address != 0;) {
        const uint8_t *registration = stack_bytes(walk, address, REGISTRATION_SIZE);
        if (!registration) {
            return false;
        }
        uint64_t count = load_u32(registration + REGISTRATION_COUNT);
        uint8_t *slots =
            stack_bytes(walk, load_u64(registration + REGISTRATION_SLOTS), count * STACK_WORD);
        if (!slots || count >= words_left) {
            return false;
        }
        words_left -= count + 1;
        bool is_interior = load_u32(registration + REGISTRATION_IS_INTERIOR);
        for (uint64_t index = 0; index < count; index++) {
            sink_root(sink, slots + index * STACK_WORD, is_interior ? STACKWALK_ROOT_INTERIOR : 0);
        }
        address = load_u64(registration + REGISTRATION_NEXT);
    }
    return true;
}

static void report_stock_thread_roots(stackwalk_walk *walk, stackwalk_sink *sink)
{
    if (!report_exceptions(walk, sink) || !report_registered_frames(walk, sink)) {
        walk->covered_to = 0;
        walk->sp = walk->stack.address;
        stackwalk_abandon(walk, sink,
                          error_at(STACKWALK_BAD_RUNTIME_RECORD, (uintptr_t)walk->thread));
    }
    sink_root(sink, (uint8_t *)walk->thread + stock_of(walk)->release->abort_exception, 0);
}

// --- Starting

gcinfo_error stackwalk_stock_init(stackwalk_stock *stock, gcinfo_target target,
                                  const stackwalk_stock_labels *labels)
{
    *stock = (stackwalk_stock){
        .runtime = {cross_stock_thunk, report_stock_thread_roots},
        .labels = *labels,
        .release = stackwalk_find_stock_release(target),
    };
    return stock->release ? no_error() : error_at(GCINFO_UNKNOWN_TARGET, 0);
}

stackwalk_stack stackwalk_stock_stack(const void *thread)
{
    uint64_t low = thread_field(thread, THREAD_STACK_LOW);
    uint64_t high = thread_field(thread, THREAD_STACK_HIGH);
    return (stackwalk_stack){(void *)(uintptr_t)low, high - low, low};
}

static void clear_thread_field(void *thread, uint32_t offset)
{
    __builtin_memset((uint8_t *)thread + offset, 0, STACK_WORD);
}

static void undo_stock_hijack(const stock_release *release, void *thread)
{
    uint64_t return_address = thread_field(thread, THREAD_HIJACKED_ADDRESS);
    if (return_address == 0) {
        return;
    }
    *(uint64_t *)(uintptr_t)thread_field(thread, THREAD_HIJACK_PLACE) = return_address;
    clear_thread_field(thread, THREAD_HIJACK_PLACE);
    clear_thread_field(thread, THREAD_HIJACKED_ADDRESS);
    if (release->hijack_return_kind) {
        clear_thread_field(thread, release->hijack_return_kind);
    }
}

void stackwalk_stock_begin_at(stackwalk_walk *walk, stackwalk_walker *walker,
                              const stackwalk_stock *stock, void *thread,
                              const stackwalk_context *context)
{
    undo_stock_hijack(stock->release, thread);
    stackwalk_stack stack = stackwalk_stock_stack(thread);
    stackwalk_begin(walk, walker, &stack, context);
    walk->runtime = &stock->runtime;
    walk->thread = thread;
}

void stackwalk_stock_begin(stackwalk_walk *walk, stackwalk_walker *walker,
                           const stackwalk_stock *stock, void *thread, bool is_current)
{
    const stock_release *release = stock->release;
    uint64_t frame =
        thread_field(thread, is_current ? release->deferred_frame : release->cached_frame);
    stackwalk_context context = {.saved = (void *)(uintptr_t)frame, .stop = STACKWALK_IN_PINVOKE};
    if (frame == STACKWALK_NO_MANAGED_FRAMES) {
        context.stop = STACKWALK_NEVER_RUN;
    } else if (frame == THREAD_WAS_INTERRUPTED) {
        uint64_t ucontext = thread_field(thread, THREAD_INTERRUPTED_CONTEXT);
        context = stackwalk_signal_context(release->cpu, (void *)(uintptr_t)ucontext);
    }
    stackwalk_stock_begin_at(walk, walker, stock, thread, &context);
}
