// The state of a walk.
//
// A walk stands at a frame: `pc`, `sp`, and the place where each `known` register's value lies. It
// keeps places and not values, so that a root in a register is reported where a callee has saved
// it. `stop` says whether `pc` is an instruction or a return address, `link` how the walk came to
// the frame, and `cover` how much of it a younger frame needs scanned conservatively.
//
// A step reports the frame's roots and then moves to its caller. Every step promises that:
// - it reports all of the roots before it moves, and does not move after an error or once the sink
//   has overflowed, so that it can be repeated or replaced by a conservative scan;
// - SP stays inside the stack, and rises unless the frame was stopped at an instruction and has
//   pushed nothing yet, so that every walk ends;
// - it reads the stack only through stack_bytes(), and writes to nothing but the walk and the sink.
#ifndef STACKWALK_FRAMES_STATE_H
#define STACKWALK_FRAMES_STATE_H

#include "../../../base/bits.h"
#include "../../../base/compiler.h"
#include "../../../base/errors.h"
#include "../cpu/registers.h"

#include <rigel/stackwalk_stock.h>

typedef enum walk_phase {
    PHASE_FRAMES,
    PHASE_THREAD_ROOTS,
    PHASE_DONE,
} walk_phase;

// How the walk came to the frame.
typedef enum frame_link {
    LINK_CALL,    // the frame has called a function, or is the youngest
    LINK_NATIVE,  // through a reverse P/Invoke, so native frames hold no references
    LINK_FUNCLET, // the frame has called a funclet of another method
    LINK_OWNER,   // a funclet of this method has reported for it already
    // A helper that the frame called has faulted, and the runtime has blamed the frame. So the
    // frame will not resume, but its PC is a return address.
    LINK_FAULTED_HELPER,
    // The frame or a helper has faulted, and the runtime has not yet recorded which.
    LINK_UNCLEAR_FAULT,
} frame_link;

// How much of the frame a younger one needs scanned conservatively, from least to most.
typedef enum frame_cover {
    COVER_NONE,
    COVER_STACK_ARGUMENTS, // the callee stopped at an unsafe place, and may not have read them
    COVER_FRAME_TOO,       // a stub holds its arguments. The frame's own GCInfo is still valid
    COVER_CALLER,          // it called a helper, so its return address need not be a safepoint
    COVER_TO_PARENT,       // every frame up to the one that holds `parent_frame`
} frame_cover;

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

// A walk that has failed keeps only what is needed to cover the rest of the stack.
RIGEL_CHECK_FUNCTION bool is_sound_walk(const stackwalk_walk *walk)
{
    if (walk->phase != PHASE_FRAMES || walk->result.failure.status) {
        return walk->phase <= PHASE_DONE;
    }
    bool is_sound = stack_bytes(walk, walk->sp, 0) && walk->stop <= STACKWALK_RETURNED &&
                    !(walk->known & register_bit(stack_register(target_of(walk))));
    for (uint32_t known = walk->known; known; known &= known - 1) {
        is_sound &= walk->locations[lowest_bit(known)] != NULL;
    }
    return is_sound;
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

// A runtime that has hijacked the thread has put its trampoline in place of one return address. A
// walk does not write to the thread, so it swaps them back as it reads.
static inline uint64_t without_hijack(const stackwalk_walk *walk, uint64_t return_address)
{
    return UNLIKELY(return_address == walk->trampoline) ? walk->hijacked_address : return_address;
}

static inline gcinfo_error walk_error(const stackwalk_walk *walk, uint32_t status)
{
    return error_at(status, walk->pc);
}

static inline void raise_cover(stackwalk_walk *walk, uint8_t cover)
{
    walk->cover = walk->cover > cover ? walk->cover : cover;
}

#endif
