// The walker wants an image at the addresses that the process had, so the program's tables are
// opened a second time, moved by the slide. They hold only relative pointers, and need no more.
#include "process/threads.h"

#include "loader/elf.h"
#include "process/signal_frame.h"
#include "process/thunks.h"
#include "program/frame.h"

#include <inttypes.h>
#include <signal.h>

typedef struct thread_walker {
    const process *target;
    gcinfo_image methods;
    void *index;
    stackwalk_image image;
    stackwalk_walker walker;
    stackwalk_stock stock;
    stackwalk_address_space memory;
} thread_walker;

static void require_sound(gcinfo_error error)
{
    if (error.status) {
        report_fatal("cannot walk its threads: %s", describe_error(error));
    }
}

static void open_walker(thread_walker *state, const process *target)
{
    program *app = target->app;
    *state = (thread_walker){.target = target};
    require_sound(
        elf_open_moved_image(&app->file, app->image.target, target->slide, &state->methods));
    size_t size = gcinfo_index_size(&state->methods);
    state->index = allocate_zeroed(size, 1);
    require_sound(gcinfo_build_index(&state->methods, state->index, size));
    state->image = (stackwalk_image){&state->methods, program_text(app)};
    state->image.text.address += target->slide;
    stackwalk_config config = {
        .images = &state->image, .image_count = 1, .has_transition_frames = true};
    require_sound(stackwalk_init(&state->walker, &config, NULL, 0));
    stackwalk_stock_labels labels = find_thunk_labels(target);
    require_sound(stackwalk_stock_init(&state->stock, app->image.target, &labels));
}

// --- One thread

static void add_root(void *context, void **place, uint32_t flags)
{
    thread *walked = context;
    stack_root root = {.flags = flags};
    memcpy(&root.value, (const void *)place, sizeof root.value);
    VECTOR_PUSH(&walked->roots, root);
}

static void add_slot(void *context, void **place, uint32_t flags, gcinfo_slot slot)
{
    thread *walked = context;
    add_root(walked, place, flags);
    walked->roots.items[walked->roots.count - 1].has_slot = true;
    walked->roots.items[walked->roots.count - 1].slot = slot;
}

static void walk_from(thread_walker *state, const stackwalk_stock_thread *start, thread *walked)
{
    walked->frames.count = walked->roots.count = 0;
    stackwalk_walk walk;
    stackwalk_stock_begin_thread(&walk, &state->walker, &state->stock, start);
    thread_frame frame = {0};
    while (stackwalk_scan_frame(&walk, &frame.walked, add_slot, add_root, walked)) {
        frame.root_count = walked->roots.count - frame.first_root;
        VECTOR_PUSH(&walked->frames, frame);
        frame.first_root = walked->roots.count;
    }
    stackwalk_scan(&walk, add_root, walked);
    walked->failure = walk.result.failure;
}

static uint64_t stack_pointer_of(const process *target, const core_thread *saved)
{
    return saved->registers.general[stack_pointer_register(target->core.cpu)];
}

// Returns whether the walk reaches the top of the stack.
static bool walk_from_context(thread_walker *state, const stackwalk_context *running,
                              bool is_in_runtime, thread *walked)
{
    stackwalk_stock_thread start = {&state->memory, walked->record->address, running,
                                    is_in_runtime};
    walk_from(state, &start, walked);
    return !walked->failure.status;
}

// A thread with no transition frame was running, and is walked from its registers. That fails in
// the runtime's C++ and in the C library, which we have no tables for. A thread gets there by a
// signal, or by a call that has left a deferred frame, which is stale if it lies below SP.
static void walk_running_thread(thread_walker *state, thread *walked)
{
    const core_thread *saved = walked->saved;
    stackwalk_registers registers = saved->registers;
    stackwalk_context running = {.saved = &registers, .stop = STACKWALK_INTERRUPTED};
    if (saved->vectors.size > 0) { // copied, as a note is not aligned to words
        running.vectors =
            memcpy(keep_zeroed(saved->vectors.size), saved->vectors.data, saved->vectors.size);
        running.vectors_size = (uint32_t)saved->vectors.size;
    }
    if (walk_from_context(state, &running, false, walked)) {
        return;
    }
    stackwalk_context interrupted;
    if (find_signal_context(state->target, &state->memory, saved, &interrupted) &&
        walk_from_context(state, &interrupted, false, walked)) {
        return;
    }
    bool has_deferred = walked->record->deferred_frame > stack_pointer_of(state->target, saved);
    if (!has_deferred || !walk_from_context(state, NULL, true, walked)) {
        walk_from_context(state, &running, false, walked);
    }
}

static void walk_thread(thread_walker *state, thread *walked)
{
    if (walked->record->transition_frame || !walked->saved) {
        walk_from_context(state, NULL, false, walked);
    } else {
        walk_running_thread(state, walked);
    }
}

// --- All threads

// .NET 8 knows a thread by the C library's id, which on x64 is its thread pointer. Failing both
// ids, a thread is known by its stack.
static bool is_same_thread(const process *target, const runtime_thread *record,
                           const core_thread *saved)
{
    uint64_t stack_pointer = stack_pointer_of(target, saved);
    return record->id == saved->id || (record->id != 0 && record->id == saved->thread_pointer) ||
           (stack_pointer >= record->stack_low && stack_pointer < record->stack_high);
}

void list_threads(const process *target, thread_list *list)
{
    size_t saved_count = target->core.threads.count;
    for (size_t i = 0; i < saved_count; i++) {
        const core_thread *saved = &target->core.threads.items[i];
        VECTOR_PUSH(&list->threads, (thread){.id = saved->id, .saved = saved});
    }
    // Both lists are mostly in the order of starting, so each search goes on from the last match.
    size_t next = 0;
    for (size_t i = 0; i < list->records.count; i++) {
        const runtime_thread *record = &list->records.items[i];
        thread *match = NULL;
        for (size_t tries = 0; tries < saved_count && !match; tries++, next++) {
            thread *candidate = &list->threads.items[next % saved_count];
            match = !candidate->record && is_same_thread(target, record, candidate->saved)
                        ? candidate
                        : NULL;
        }
        if (match) {
            match->record = record;
        } else {
            VECTOR_PUSH(&list->threads, (thread){.record = record});
        }
    }
}

void walk_threads(const process *target, thread_list *list)
{
    static thread_walker state; // static, as in main.c
    open_walker(&state, target);
    const region_list *regions = &target->core.regions;
    stackwalk_region *memory = keep_zeroed(regions->count * sizeof *memory);
    for (size_t i = 0; i < regions->count; i++) {
        memory[i] = (stackwalk_region){(void *)regions->items[i].data, regions->items[i].size,
                                       regions->items[i].address};
    }
    state.memory = (stackwalk_address_space){memory, regions->count};
    for (size_t i = 0; i < list->threads.count; i++) {
        thread *walked = &list->threads.items[i];
        if (walked->record) {
            walk_thread(&state, walked);
        }
        if (walked->failure.status) {
            report_warning("thread %" PRIu64 ": its frames end early, and any word in the rest of "
                           "its stack may be a root: %s",
                           walked->id, describe_error(walked->failure));
        }
    }
    free(state.index);
}

void thread_list_free(thread_list *list)
{
    for (size_t i = 0; i < list->threads.count; i++) {
        free(list->threads.items[i].frames.items);
        free(list->threads.items[i].roots.items);
    }
    free(list->threads.items);
    free(list->records.items);
}

// Where the frame's method or native function starts in the file, or zero.
static uint64_t function_of(const process *target, const thread_frame *frame)
{
    gcinfo_function function;
    if (frame->walked.method_start) {
        return frame->walked.method_start - target->slide;
    }
    return gcinfo_find_function(&target->app->image, frame_code_address(target, frame), &function)
                   .status
               ? 0
               : function.start;
}

const char *frame_name(const process *target, const thread_frame *frame)
{
    uint64_t start = function_of(target, frame);
    return start ? names_lookup(&target->app->names, start) : NULL;
}

const char *frame_full_name(const process *target, const thread_frame *frame)
{
    uint64_t start = function_of(target, frame);
    return start ? full_name_of(&target->app->names, start) : NULL;
}

const char *root_variable(const process *target, const thread_frame *frame, const stack_root *root)
{
    if (!root->has_slot) {
        return NULL;
    }
    return debug_info_variable(&target->app->source, frame->walked.method_start - target->slide,
                               frame_code_address(target, frame), root->slot);
}

// Linux numbers these alike on x64 and arm64. A debugger gives others to a process that is sound.
const char *crash_signal_name(const thread *listed)
{
    static const char *const names[] = {
        [SIGILL] = "SIGILL", [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",
        [SIGFPE] = "SIGFPE", [SIGSEGV] = "SIGSEGV", [SIGSYS] = "SIGSYS"};
    return listed->saved && listed->saved->signal < COUNT_OF(names) ? names[listed->saved->signal]
                                                                    : NULL;
}
