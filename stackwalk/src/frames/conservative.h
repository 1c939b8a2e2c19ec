// To cover memory is to report each of its words as a conservative root. `reason` is a status.
#ifndef STACKWALK_FRAMES_CONSERVATIVE_H
#define STACKWALK_FRAMES_CONSERVATIVE_H

#include "sink.h"
#include "state.h"

#pragma GCC visibility push(hidden)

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

#pragma GCC visibility pop

#endif
