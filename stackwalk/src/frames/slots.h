// Where the slots that GCInfo names lie in the frame at which a walk stands.
#ifndef STACKWALK_FRAMES_SLOTS_H
#define STACKWALK_FRAMES_SLOTS_H

#include "state.h"

// The offset at which GCInfo is asked about the frame.
static inline uint32_t code_offset(const stackwalk_walk *walk, const gcinfo_function *function)
{
    uint32_t offset = (uint32_t)(walk->pc - function->method_start);
    if (LIKELY(walk->link != LINK_FAULTED_HELPER)) {
        return offset;
    }
    // The call never finished. What is live at its return address is no answer: if the call ends a
    // try block, the slots that only the handlers read are dead there.
    return offset - (is_arm64(function->blob.target) ? ARM64_INSTRUCTION : 1);
}

// Returns a status. `cfa` is the caller's SP. Sets `*address` only for a slot on the stack.
static inline uint32_t locate_slot(const stackwalk_walk *walk, uint64_t cfa, gcinfo_slot slot,
                                   uint8_t **place, uint64_t *address)
{
    if (slot.kind == GCINFO_SLOT_REGISTER) {
        *place = location_of(walk, slot.reg);
        return *place ? GCINFO_OK : STACKWALK_UNKNOWN_REGISTER;
    }
    uint64_t base = cfa;
    if (slot.kind != GCINFO_SLOT_CALLER_SP && !read_register(walk, slot.reg, &base)) {
        return STACKWALK_UNKNOWN_REGISTER;
    }
    *address = base + (uint64_t)slot.offset;
    *place = *address >= walk->sp ? stack_word(walk, *address) : NULL;
    return *place ? GCINFO_OK : STACKWALK_OUTSIDE_STACK;
}

#endif
