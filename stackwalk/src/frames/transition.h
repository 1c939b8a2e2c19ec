// Moves a walk to a transition frame: the record that managed code leaves when it calls native
// code.
#ifndef STACKWALK_FRAMES_TRANSITION_H
#define STACKWALK_FRAMES_TRANSITION_H

#include "state.h"

#pragma GCC visibility push(hidden)

// `address` is on the stack. After an error the walk is as it was.
gcinfo_error stackwalk_enter_transition_frame(stackwalk_walk *walk, uint64_t address);

// A reverse P/Invoke method, which native code calls, has a slot in which the host stores a link to
// the previous transition frame.
gcinfo_error stackwalk_find_transition_link(const gcinfo_function *method, gcinfo_slot *slot);

// `link` is the value in that slot, and is not zero.
static inline gcinfo_error follow_transition_link(stackwalk_walk *walk, uint64_t link)
{
    if (link == STACKWALK_NO_MANAGED_FRAMES) {
        walk->phase = PHASE_THREAD_ROOTS;
        return no_error();
    }
    return stackwalk_enter_transition_frame(walk, link);
}

#pragma GCC visibility pop

#endif
