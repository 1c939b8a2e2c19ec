// Moves a walk to the registers in a context: a structure in which some code has saved them.
#ifndef STACKWALK_FRAMES_CONTEXT_H
#define STACKWALK_FRAMES_CONTEXT_H

#include "state.h"

#pragma GCC visibility push(hidden)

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

// After an error the walk is as it was.
// `layout` may be null. With `keeps_registers`, those that it lacks stay where they are.
gcinfo_error stackwalk_enter_context(stackwalk_walk *walk, uint8_t *saved,
                                     const stackwalk_layout *layout, uint8_t stop,
                                     bool keeps_registers);

#pragma GCC visibility pop

#endif
