// Moves a walk to a transition frame: the record that managed code leaves when it calls native
// code.
#ifndef STACKWALK_FRAMES_TRANSITION_H
#define STACKWALK_FRAMES_TRANSITION_H

#include "state.h"

#pragma GCC visibility push(hidden)

// `address` is on the stack. After an error the walk is as it was.
gcinfo_error stackwalk_enter_transition_frame(stackwalk_walk *walk, uint64_t address);

#pragma GCC visibility pop

#endif
