// The frame loop, and its three drivers: a visitor, a buffer and a backtrace.
//
// A walk has three phases: frames, the roots that a runtime keeps outside frames, and done. Scans
// alternate between the frame cache, which runs over as many frames as it can, and one step of the
// slow path for the frame at which it stopped. Any error abandons the frames: the rest of the stack
// is then reported conservatively, so a failed walk loses no root.
#include "../cache/cache.h"
#include "../frames/code_map.h"
#include "../frames/conservative.h"
#include "../frames/context.h"
#include "../frames/managed_frame.h"
#include "../frames/native_frame.h"
#include "../frames/transition.h"

static gcinfo_error enter_first_frame(stackwalk_walk *walk, const stackwalk_context *context)
{
    if ((walk->stack.address | (uintptr_t)walk->stack.data) % STACK_WORD != 0) {
        return error_at(STACKWALK_BAD_CONFIG, walk->stack.address);
    }
    if (!context->saved || context->stop > STACKWALK_IN_PINVOKE) {
        return error_at(STACKWALK_BAD_CONFIG, 0);
    }
    if (context->stop == STACKWALK_IN_PINVOKE) {
        uint64_t offset = (uintptr_t)context->saved - (uintptr_t)walk->stack.data;
        return stackwalk_enter_transition_frame(walk, walk->stack.address + offset);
    }
    gcinfo_error error =
        stackwalk_enter_context(walk, context->saved, context->layout, context->stop, false);
    walk->return_kind = context->stop == STACKWALK_RETURNED ? context->return_kind : 0;
    return error;
}

// With no SP to trust, the first step covers the whole stack and the whole context.
static void distrust_context(stackwalk_walk *walk, const stackwalk_context *context,
                             gcinfo_error error)
{
    size_t padding = -(uintptr_t)walk->stack.data % STACK_WORD;
    walk->stack.size = walk->stack.size > padding ? walk->stack.size - padding : 0;
    walk->stack.data = padding ? (uint8_t *)walk->stack.data + padding : walk->stack.data;
    walk->result.failure = error;
    walk->sp = walk->stack.address;
    walk->stop = STACKWALK_INTERRUPTED;
    if (context->saved && context->stop < STACKWALK_IN_PINVOKE) {
        uint64_t size = context->layout ? context->layout->size : sizeof(stackwalk_registers);
        walk->stop_memory[0] = (stackwalk_memory){context->saved, size};
    }
}

void stackwalk_begin(stackwalk_walk *walk, stackwalk_walker *walker, const stackwalk_stack *stack,
                     const stackwalk_context *context)
{
    *walk = (stackwalk_walk){.walker = walker, .stack = *stack};
    if (context->stop == STACKWALK_NEVER_RUN) {
        walk->phase = PHASE_THREAD_ROOTS;
        return;
    }
    gcinfo_error error = enter_first_frame(walk, context);
    if (error.status) {
        distrust_context(walk, context, error);
    }
    walk->stack.size -= walk->stack.size % STACK_WORD;
    walk->stop_memory[1] = (stackwalk_memory){context->vectors, context->vectors_size};
}

static gcinfo_error step_frame(stackwalk_walk *walk, stackwalk_sink *sink)
{
    // The frame cache and saved contexts give a return address as it is stored.
    walk->pc = is_at_instruction(walk) ? walk->pc : without_hijack(walk, walk->pc);
    const stackwalk_config *config = &walk->walker->config;
    const stackwalk_image *image = find_managed_image(config, code_address(walk));
    const stackwalk_stub *stub = config->stub_count ? find_stub(config, code_address(walk)) : NULL;
    if (sink->frame) {
        *sink->frame = (stackwalk_frame){.pc = walk->pc, .sp = walk->sp, .stop = walk->stop};
    }
    bool is_unsafe = stub && stub->kind == STACKWALK_STUB_UNSAFE;
    if (UNLIKELY(is_unsafe)) {
        stackwalk_cover_callees(walk, sink);
        raise_cover(walk, COVER_CALLER);
    }
    gcinfo_error error = no_error();
    if (UNLIKELY(sink->has_overflowed)) {
        return error;
    }
    if (LIKELY(image)) {
        error = stackwalk_step_managed(walk, sink, image);
    } else if (!walk->runtime || !walk->runtime->cross_thunk(walk, sink, &error)) {
        error = stackwalk_step_native(walk, sink, stub);
    }
    if (UNLIKELY(is_unsafe) && walk->link != LINK_NATIVE) {
        raise_cover(walk, COVER_CALLER);
    }
    return error;
}

static void take_step(stackwalk_walk *walk, stackwalk_sink *sink)
{
    RIGEL_ASSERT(is_sound_walk(walk) && walk->phase != PHASE_DONE);
    if (walk->phase == PHASE_THREAD_ROOTS) {
        if (walk->runtime) {
            walk->runtime->report_thread_roots(walk, sink);
        }
        walk->phase = PHASE_DONE;
        return;
    }
    gcinfo_error error =
        walk->result.failure.status ? walk->result.failure : step_frame(walk, sink);
    if (UNLIKELY(error.status)) {
        stackwalk_abandon(walk, sink, error);
    }
}

// A walk that interrupts another, or runs beside it, goes without the cache.
static bool claim_cache(stackwalk_walker *walker)
{
    return walker->entries && !__atomic_exchange_n(&walker->cache_is_busy, 1, __ATOMIC_ACQUIRE);
}

static void release_cache(stackwalk_walker *walker, bool has_cache)
{
    if (has_cache) {
        RIGEL_ASSERT(holds_cache(walker));
        __atomic_store_n(&walker->cache_is_busy, 0, __ATOMIC_RELEASE);
    }
}

// A step that is repeated to deliver the rest of its roots counts once.
static void count_slow_frame(const stackwalk_walk *walk, bool has_cache)
{
    if (has_cache && walk->phase == PHASE_FRAMES && walk->delivered == 0) {
        walk->walker->counts.slow_frames++;
    }
}

static void visit_cached_frames(stackwalk_walk *walk, stackwalk_visitor visit, void *context)
{
    stackwalk_root *batch = visitor_batch(walk->walker);
    bool is_full;
    do {
        size_t count = stackwalk_run_cached(walk, batch, VISITOR_BATCH, &is_full);
        for (size_t index = 0; index < count; index++) {
            visit(context, batch[index].slot, batch[index].flags);
        }
    } while (is_full);
}

void stackwalk_scan(stackwalk_walk *walk, stackwalk_visitor visit, void *context)
{
    stackwalk_sink sink = {.visit = visit, .context = context};
    bool has_cache = claim_cache(walk->walker);
    while (walk->phase != PHASE_DONE) {
        if (has_cache && may_run_cached(walk)) {
            visit_cached_frames(walk, visit, context);
        }
        count_slow_frame(walk, has_cache);
        take_step(walk, &sink);
    }
    release_cache(walk->walker, has_cache);
}

// A step whose roots do not all fit is taken back. The next call repeats it, and skips the roots
// that have been delivered. Such a step leaves the registers' locations alone, so only the fields
// before them are put back.
__attribute__((noinline)) static void try_step(stackwalk_walk *walk, stackwalk_sink *sink)
{
    uint8_t before[offsetof(stackwalk_walk, delivered)];
    __builtin_memcpy(before, walk, sizeof before);
    size_t count_before = sink->count;
    sink->skip = walk->delivered;
    take_step(walk, sink);
    if (sink->has_overflowed) {
        __builtin_memcpy(walk, before, sizeof before);
    }
    walk->delivered = sink->has_overflowed ? walk->delivered + (sink->count - count_before) : 0;
}

// The cached loop writes past the roots that it counts, which would leave a small buffer no room.
NOT_INLINE size_t fill_from_cache(stackwalk_walk *walk, stackwalk_root *roots, size_t room,
                                  bool *is_full)
{
    if (room >= MOST_CACHED_SLOTS) {
        return stackwalk_run_cached(walk, roots, room, is_full);
    }
    stackwalk_root *batch = visitor_batch(walk->walker);
    size_t count = stackwalk_run_cached(walk, batch, room + INLINE_SLOTS, is_full);
    __builtin_memcpy(roots, batch, count * sizeof *roots);
    return count;
}

size_t stackwalk_fill(stackwalk_walk *walk, stackwalk_root *roots, size_t capacity)
{
    stackwalk_sink sink = {.roots = roots, .capacity = capacity};
    bool has_cache = claim_cache(walk->walker);
    while (walk->phase != PHASE_DONE && sink.count < capacity) {
        bool is_full = false;
        if (has_cache && walk->delivered == 0 && may_run_cached(walk)) {
            sink.count +=
                fill_from_cache(walk, roots + sink.count, capacity - sink.count, &is_full);
        }
        if ((is_full && sink.count > 0) || sink.count == capacity) {
            break;
        }
        count_slow_frame(walk, has_cache);
        try_step(walk, &sink);
    }
    release_cache(walk->walker, has_cache);
    return sink.count;
}

bool stackwalk_scan_frame(stackwalk_walk *walk, stackwalk_frame *frame,
                          stackwalk_slot_visitor visit_slot, stackwalk_visitor visit, void *context)
{
    if (walk->phase != PHASE_FRAMES || walk->result.failure.status) {
        return false;
    }
    stackwalk_sink sink = {.visit = visit,
                           .context = context,
                           .skip = UINT64_MAX,
                           .visit_slot = visit_slot,
                           .frame = frame};
    take_step(walk, &sink);
    return true;
}

bool stackwalk_next_frame(stackwalk_walk *walk, stackwalk_frame *frame)
{
    return stackwalk_scan_frame(walk, frame, NULL, NULL, NULL);
}
