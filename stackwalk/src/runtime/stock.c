// The stock runtime's threads.
//
// A thread's record gives the bounds of its stack, where its newest managed frame has left its
// registers, and two lists of roots outside frames. The record is found in the address space once,
// whole. Everything that it points to is then found in the stack, except for a signal's context,
// which may lie on a stack of its own. Nothing is written.
#include "../frames/conservative.h"
#include "address_space.h"
#include "stock_layouts.h"
#include "stock_thunks.h"

static uint64_t thread_field(const void *record, uint32_t offset)
{
    return load_u64((const uint8_t *)record + offset);
}

static gcinfo_error bad_record(uint64_t address)
{
    return error_at(STACKWALK_BAD_RUNTIME_RECORD, address);
}

// --- Roots outside frames. Both lists lie on the stack, which bounds their length.

static gcinfo_error report_exceptions(stackwalk_walk *walk, stackwalk_sink *sink, uint64_t address)
{
    while (address != 0) {
        uint8_t *exinfo = stack_bytes(walk, address, EXINFO_HEADER_SIZE);
        uint64_t previous = exinfo ? load_u64(exinfo + EXINFO_PREVIOUS) : 0;
        if (!exinfo || (previous != 0 && previous <= address)) {
            return bad_record(address);
        }
        sink_root(sink, exinfo + EXINFO_EXCEPTION, 0);
        address = previous;
    }
    return no_error();
}

static gcinfo_error report_registered_frames(stackwalk_walk *walk, stackwalk_sink *sink,
                                             uint64_t address)
{
    for (uint64_t words_left = walk->stack.size / STACK_WORD; address != 0;) {
        const uint8_t *registration = stack_bytes(walk, address, REGISTRATION_SIZE);
        if (!registration) {
            return bad_record(address);
        }
        uint64_t count = load_u32(registration + REGISTRATION_COUNT);
        uint8_t *slots =
            stack_bytes(walk, load_u64(registration + REGISTRATION_SLOTS), count * STACK_WORD);
        if (!slots || count >= words_left) {
            return bad_record(address);
        }
        words_left -= count + 1;
        bool is_interior = load_u32(registration + REGISTRATION_IS_INTERIOR);
        for (uint64_t index = 0; index < count; index++) {
            sink_root(sink, slots + index * STACK_WORD, is_interior ? STACKWALK_ROOT_INTERIOR : 0);
        }
        address = load_u64(registration + REGISTRATION_NEXT);
    }
    return no_error();
}

static void report_stock_thread_roots(stackwalk_walk *walk, stackwalk_sink *sink)
{
    const stock_thread_layout *layout = stock_of(walk)->release->thread;
    uint8_t *record = walk->thread;
    gcinfo_error error = report_exceptions(walk, sink, thread_field(record, layout->newest_exinfo));
    if (!error.status) {
        error = report_registered_frames(walk, sink, thread_field(record, layout->registrations));
    }
    if (error.status) {
        // The rest of a damaged list may lie anywhere on the stack.
        walk->covered_to = 0;
        walk->sp = walk->stack.address;
        stackwalk_abandon(walk, sink, error);
    }
    if (layout->abort_exception) {
        sink_root(sink, record + layout->abort_exception, 0);
    }
}

// --- Starting

gcinfo_error stackwalk_stock_init(stackwalk_stock *stock, gcinfo_target target,
                                  const stackwalk_stock_labels *labels)
{
    *stock = (stackwalk_stock){
        .runtime = {stackwalk_cross_stock_thunk, report_stock_thread_roots},
        .labels = *labels,
        .release = stackwalk_find_stock_release(target),
    };
    return stock->release ? no_error() : error_at(GCINFO_UNKNOWN_TARGET, 0);
}

// A main thread's stack is mapped only as far down as it has grown, so a copy may lack its low end.
static stackwalk_stack find_stack(const stackwalk_address_space *memory,
                                  const stock_thread_layout *layout, const void *record)
{
    uint64_t low = thread_field(record, layout->stack_low);
    uint64_t high = thread_field(record, layout->stack_high);
    stackwalk_region region = find_region(memory, high - 1);
    if (region.size == 0 || low >= high) {
        return (stackwalk_stack){0};
    }
    low = low > region.address ? low : region.address;
    return (stackwalk_stack){place_in_region(&region, low), high - low, low};
}

stackwalk_stack stackwalk_stock_stack(const stackwalk_stock *stock, const void *thread)
{
    return find_stack(NULL, stock->release->thread, thread);
}

static void note_hijack(stackwalk_walk *walk, const stock_thread_layout *layout)
{
    uint64_t return_address = thread_field(walk->thread, layout->hijacked_address);
    if (return_address == 0) {
        return;
    }
    uint64_t address = thread_field(walk->thread, layout->hijack_place);
    const uint8_t *place = stack_word(walk, address);
    if (!place) {
        walk->result.failure = bad_record(address);
        return;
    }
    walk->trampoline = load_u64(place);
    walk->hijacked_address = return_address;
}

static void begin_in_stack(stackwalk_walk *walk, stackwalk_walker *walker,
                           const stackwalk_stock *stock, void *record, const stackwalk_stack *stack,
                           const stackwalk_context *context)
{
    stackwalk_begin(walk, walker, stack, context);
    walk->runtime = &stock->runtime;
    walk->thread = record;
    note_hijack(walk, stock->release->thread);
}

void stackwalk_stock_begin_at(stackwalk_walk *walk, stackwalk_walker *walker,
                              const stackwalk_stock *stock, void *thread,
                              const stackwalk_context *context)
{
    stackwalk_stack stack = stackwalk_stock_stack(stock, thread);
    begin_in_stack(walk, walker, stock, thread, &stack, context);
}

// The address of the thread's newest transition frame, or a value that stands in for one. Zero if
// the thread is running managed code.
static uint64_t newest_transition(const stock_thread_layout *layout, const void *record,
                                  bool is_collecting)
{
    if (is_collecting) {
        return thread_field(record, layout->deferred_frame);
    }
    // A suspended thread that returns from its P/Invoke clears the other before it blocks.
    uint64_t cached = thread_field(record, layout->cached_frame);
    return cached ? cached : thread_field(record, layout->transition_frame);
}

static gcinfo_error find_context(const stock_release *release, const stackwalk_stock_thread *thread,
                                 const void *record, const stackwalk_stack *stack,
                                 stackwalk_context *context)
{
    uint64_t frame = newest_transition(release->thread, record, thread->is_collecting);
    if (frame == THREAD_WAS_INTERRUPTED) {
        uint64_t ucontext = thread_field(record, release->thread->interrupted_context);
        return stackwalk_read_signal_context(release->cpu, thread->memory, ucontext, context);
    }
    if (frame == STACKWALK_NO_MANAGED_FRAMES) {
        *context = (stackwalk_context){.stop = STACKWALK_NEVER_RUN};
    } else if (frame != 0) {
        *context = (stackwalk_context){.saved = place_in_region(stack, frame),
                                       .stop = STACKWALK_IN_PINVOKE};
    } else if (thread->running) {
        *context = *thread->running;
    } else {
        return bad_record(thread->address);
    }
    return no_error();
}

void stackwalk_stock_begin_thread(stackwalk_walk *walk, stackwalk_walker *walker,
                                  const stackwalk_stock *stock,
                                  const stackwalk_stock_thread *thread)
{
    // Without a context, a walk fails at once and covers whatever stack it has.
    stackwalk_context context = {0};
    const stock_release *release = stock->release;
    uint8_t *record = find_bytes(thread->memory, thread->address, release->thread->size);
    stackwalk_stack stack =
        record ? find_stack(thread->memory, release->thread, record) : (stackwalk_stack){0};
    if (stack.size == 0) {
        stackwalk_begin(walk, walker, &stack, &context);
        walk->result.failure = bad_record(thread->address);
        return;
    }
    gcinfo_error error = find_context(release, thread, record, &stack, &context);
    begin_in_stack(walk, walker, stock, record, &stack, &context);
    if (error.status) {
        walk->result.failure = error;
    }
}

void stackwalk_stock_begin(stackwalk_walk *walk, stackwalk_walker *walker,
                           const stackwalk_stock *stock, void *thread, bool is_current)
{
    stackwalk_stock_thread own = {.address = (uintptr_t)thread, .is_collecting = is_current};
    stackwalk_stock_begin_thread(walk, walker, stock, &own);
}
