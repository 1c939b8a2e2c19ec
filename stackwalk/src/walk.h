// The state of a walk, and the steps that its files share.
//
// A walk stands at a frame: `pc`, `sp`, and the place where each `known` register's value lies. A
// step reports that frame's roots and moves to its caller. SP rises with every step but the first
// after an interrupt, so every walk ends.
#ifndef STACKWALK_WALK_H
#define STACKWALK_WALK_H

#include "unwind.h"

#include <rigel/stackwalk_stock.h>

#pragma GCC visibility push(hidden)

typedef enum walk_phase {
    PHASE_FRAMES,
    PHASE_THREAD_ROOTS,
    PHASE_DONE,
} walk_phase;

// How the walk came to the frame.
typedef enum frame_link {
    LINK_CALL,
    LINK_NATIVE,  // through a reverse P/Invoke, so native frames hold no references
    LINK_FUNCLET, // the frame has called a funclet of another method
    LINK_OWNER,   // a funclet of this method has reported for it already
} frame_link;

// How much of the frame a younger one needs scanned conservatively, from least to most.
typedef enum frame_cover {
    COVER_NONE,
    COVER_STACK_ARGUMENTS, // the callee stopped at an unsafe place, and may not have read them
    COVER_FRAME_TOO,       // a stub holds its arguments. The frame's own GCInfo is still valid
    COVER_CALLER,          // it called a helper, so its return address need not be a safepoint
    COVER_TO_PARENT,       // every frame up to the one that holds `parent_frame`
} frame_cover;

enum {
    ROOT_CONSERVATIVE =
        STACKWALK_ROOT_CONSERVATIVE | STACKWALK_ROOT_INTERIOR | STACKWALK_ROOT_PINNED,
};

// In place of a transition frame's address.
#define NO_MANAGED_FRAMES STACKWALK_NO_MANAGED_FRAMES

// Where a step's roots go: to a visitor or into a buffer. A backtrace skips them all.
typedef struct stackwalk_sink {
    stackwalk_visitor visit;
    void *context;
    stackwalk_root *roots;
    size_t count;
    size_t capacity;
    uint64_t skip; // roots that an earlier try at this step has delivered
    bool has_overflowed;
    stackwalk_frame *frame; // receives a description of the frame, if not null
} stackwalk_sink;

static inline void sink_root(stackwalk_sink *sink, uint8_t *place, uint32_t flags)
{
    if (LIKELY(sink->visit)) {
        sink->visit(sink->context, (void **)place, flags);
    } else if (sink->skip > 0) {
        sink->skip--;
    } else if (sink->count < sink->capacity) {
        sink->roots[sink->count++] = (stackwalk_root){(void **)place, flags};
    } else {
        sink->has_overflowed = true;
    }
}

static inline uint32_t root_flags_of(gcinfo_slot slot)
{
    _Static_assert((int)GCINFO_SLOT_INTERIOR == STACKWALK_ROOT_INTERIOR &&
                       (int)GCINFO_SLOT_PINNED == STACKWALK_ROOT_PINNED,
                   "slot flags are passed on as root flags");
    return slot.flags & (GCINFO_SLOT_INTERIOR | GCINFO_SLOT_PINNED);
}

static inline gcinfo_target target_of(const stackwalk_walk *walk)
{
    return walk->walker->target;
}

static inline uint64_t stack_top(const stackwalk_walk *walk)
{
    return walk->stack.address + walk->stack.size;
}

// The bytes at a stack address, or null unless they are aligned and all inside the stack.
static inline uint8_t *stack_bytes(const stackwalk_walk *walk, uint64_t address, uint64_t size)
{
    uint64_t offset = address - walk->stack.address;
    bool is_inside = offset <= walk->stack.size && size <= walk->stack.size - offset;
    return is_inside && offset % STACK_WORD == 0 ? (uint8_t *)walk->stack.data + offset : NULL;
}

static inline uint8_t *stack_word(const stackwalk_walk *walk, uint64_t address)
{
    return stack_bytes(walk, address, STACK_WORD);
}

// Null if unknown.
static inline uint8_t *location_of(const stackwalk_walk *walk, uint32_t number)
{
    return walk->known & register_bit(number) ? walk->locations[number] : NULL;
}

static inline void set_location(stackwalk_walk *walk, uint32_t number, uint8_t *place)
{
    walk->locations[number] = place;
    walk->known = (walk->known & ~register_bit(number)) | (place ? register_bit(number) : 0);
}

static inline bool read_register(const stackwalk_walk *walk, uint32_t number, uint64_t *value)
{
    if (number == stack_register(target_of(walk))) {
        *value = walk->sp;
        return true;
    }
    const uint8_t *place = location_of(walk, number);
    *value = place ? load_u64(place) : 0;
    return place;
}

static inline bool is_at_instruction(const stackwalk_walk *walk)
{
    return walk->stop == STACKWALK_INTERRUPTED || walk->stop == STACKWALK_FAULTED;
}

// An address inside the frame's current instruction. A return address may lie past its function.
static inline uint64_t code_address(const stackwalk_walk *walk)
{
    return is_at_instruction(walk) ? walk->pc : walk->pc - 1;
}

static inline gcinfo_error walk_error(const stackwalk_walk *walk, uint32_t status)
{
    return error_at(status, walk->pc);
}

static inline void raise_cover(stackwalk_walk *walk, uint8_t cover)
{
    walk->cover = walk->cover > cover ? walk->cover : cover;
}

// --- walker.c

const stackwalk_stub *stackwalk_find_stub(const stackwalk_config *config, uint64_t address);

static inline const stackwalk_image *find_managed_image(const stackwalk_config *config,
                                                        uint64_t address)
{
    for (uint32_t index = 0; index < config->image_count; index++) {
        if (bytes_contain(&config->images[index].methods->code, address)) {
            return &config->images[index];
        }
    }
    return NULL;
}

// --- context.c and transition.c: each moves the walk to a saved state, or leaves it as it was and
// fails

static inline uint32_t meaningful_registers(gcinfo_target target, uint8_t stop)
{
    // Of the scratch registers, those that our trampoline saves: rax, rcx and rdx, or x0 to x2.
    const uint32_t return_registers = 0x7;
    if (stop == STACKWALK_INTERRUPTED || stop == STACKWALK_FAULTED) {
        return (uint32_t)low_bits(register_count(target)) & ~register_bit(stack_register(target));
    }
    return callee_saved_registers(target) | (stop == STACKWALK_RETURNED ? return_registers : 0);
}

// A walk starts with an SP of zero, so any first SP is progress.
static inline gcinfo_error check_next_sp(const stackwalk_walk *walk, uint64_t sp)
{
    if (!stack_bytes(walk, sp, 0)) {
        return walk_error(walk, STACKWALK_OUTSIDE_STACK);
    }
    return sp > walk->sp ? no_error() : walk_error(walk, STACKWALK_NO_PROGRESS);
}

static inline void note_stop(stackwalk_walk *walk, void *memory, uint64_t size)
{
    walk->stop_sp = walk->sp;
    walk->stop_memory[0] = (stackwalk_memory){memory, size};
    walk->stop_memory[1] = (stackwalk_memory){NULL, 0};
}

// `layout` may be null. With `keeps_registers`, those that it lacks stay where they are.
gcinfo_error stackwalk_enter_context(stackwalk_walk *walk, uint8_t *saved,
                                     const stackwalk_layout *layout, uint8_t stop,
                                     bool keeps_registers);
gcinfo_error stackwalk_enter_transition_frame(stackwalk_walk *walk, uint64_t address);

// --- caller.c

typedef struct frame_exit {
    uint64_t cfa;
    uint64_t base;  // the value of the rule's base register, if it has one
    uint32_t saved; // of the rule's saved registers, those that are still on the stack
    uint64_t return_address;
    uint8_t *return_place; // null if no frame is older
} frame_exit;

gcinfo_error stackwalk_find_exit(const stackwalk_walk *walk, const stackwalk_rule *rule,
                                 frame_exit *exit);
void stackwalk_move_to_caller(stackwalk_walk *walk, const stackwalk_rule *rule,
                              const frame_exit *exit);

// --- conservative.c

// The stack from `start` to `end`, less what has been reported already.
void stackwalk_cover_stack(stackwalk_walk *walk, stackwalk_sink *sink, uint64_t start, uint64_t end,
                           uint32_t reason);
// The frame, which ends at `end`, and its registers.
void stackwalk_cover_frame(stackwalk_walk *walk, stackwalk_sink *sink, uint64_t end,
                           uint32_t reason);
// All that is younger than the frame, back to where the thread stopped.
void stackwalk_cover_callees(stackwalk_walk *walk, stackwalk_sink *sink);
// Ends the frames with an error, and covers all that is left.
void stackwalk_abandon(stackwalk_walk *walk, stackwalk_sink *sink, gcinfo_error error);

// --- The steps. Each reports all of its roots before it moves, and does not move after an error or
// once the sink has overflowed.

gcinfo_error stackwalk_step_managed(stackwalk_walk *walk, stackwalk_sink *sink,
                                    const stackwalk_image *image);
gcinfo_error stackwalk_step_native(stackwalk_walk *walk, stackwalk_sink *sink,
                                   const stackwalk_stub *stub);
gcinfo_error stackwalk_cross_stub(stackwalk_walk *walk, stackwalk_sink *sink,
                                  const stackwalk_stub *stub);

#pragma GCC visibility pop

#endif
