// Reports memory and registers whose contents are unknown, and records why.
//
// The stack is covered from young frames to old. `covered_to` is how far that has gone, so no word
// is covered twice. Registers that a callee has saved lie below it, and are covered one by one.
#include "conservative.h"

enum {
    ROOT_CONSERVATIVE =
        STACKWALK_ROOT_CONSERVATIVE | STACKWALK_ROOT_INTERIOR | STACKWALK_ROOT_PINNED,
};

enum {
    // Leaf code may keep values this far below SP.
    RED_ZONE = 128
};

static void cover_memory(stackwalk_walk *walk, stackwalk_sink *sink, uint8_t *data, uint64_t size)
{
    uint64_t words = size / STACK_WORD;
    walk->result.conservative_words += words;
    // A buffer that is filled in many calls skips, in one step, what it has had already.
    uint64_t index = sink->skip < words ? sink->skip : words;
    sink->skip -= index;
    for (; index < words && !sink->has_overflowed; index++) {
        sink_root(sink, data + index * STACK_WORD, ROOT_CONSERVATIVE);
    }
}

static void note_fallback(stackwalk_walk *walk, uint32_t reason)
{
    if (!walk->result.fallback.status) {
        walk->result.fallback = walk_error(walk, reason);
    }
}

void stackwalk_cover_stack(stackwalk_walk *walk, stackwalk_sink *sink, uint64_t start, uint64_t end,
                           uint32_t reason)
{
    start = start > walk->covered_to ? start : walk->covered_to;
    uint8_t *data = start < end ? stack_bytes(walk, start, end - start) : NULL;
    if (data) {
        note_fallback(walk, reason);
        cover_memory(walk, sink, data, end - start);
        walk->covered_to = end;
    }
}

static uint64_t below_red_zone(const stackwalk_walk *walk, uint64_t sp)
{
    return sp - walk->stack.address > RED_ZONE ? sp - RED_ZONE : walk->stack.address;
}

static void cover_stop_memory(stackwalk_walk *walk, stackwalk_sink *sink)
{
    for (size_t index = 0; index < sizeof walk->stop_memory / sizeof walk->stop_memory[0];
         index++) {
        cover_memory(walk, sink, walk->stop_memory[index].data, walk->stop_memory[index].size);
    }
}

static void cover_registers(stackwalk_walk *walk, stackwalk_sink *sink)
{
    const stackwalk_memory *context = &walk->stop_memory[0];
    bool has_all = walk->stop == STACKWALK_INTERRUPTED;
    if (has_all) {
        cover_stop_memory(walk, sink);
    }
    for (uint32_t known = walk->known; known; known &= known - 1) {
        uint8_t *place = walk->locations[lowest_bit(known)];
        if (!has_all || (uintptr_t)place - (uintptr_t)context->data >= context->size) {
            cover_memory(walk, sink, place, STACK_WORD);
        }
    }
}

void stackwalk_cover_frame(stackwalk_walk *walk, stackwalk_sink *sink, uint64_t end,
                           uint32_t reason)
{
    note_fallback(walk, reason);
    walk->result.conservative_frames++;
    cover_registers(walk, sink);
    uint64_t start = is_at_instruction(walk) ? below_red_zone(walk, walk->sp) : walk->sp;
    stackwalk_cover_stack(walk, sink, start, end, reason);
}

void stackwalk_cover_callees(stackwalk_walk *walk, stackwalk_sink *sink)
{
    note_fallback(walk, STACKWALK_IN_HELPER);
    cover_stop_memory(walk, sink);
    cover_registers(walk, sink);
    walk->covered_to = 0;
    stackwalk_cover_stack(walk, sink, below_red_zone(walk, walk->stop_sp), walk->sp,
                          STACKWALK_IN_HELPER);
    // The next unsafe frame need not go back further than this one.
    walk->stop_sp = walk->sp;
}

void stackwalk_abandon(stackwalk_walk *walk, stackwalk_sink *sink, gcinfo_error error)
{
    walk->result.failure = error;
    stackwalk_cover_frame(walk, sink, stack_top(walk), error.status);
    walk->phase = PHASE_THREAD_ROOTS;
}
