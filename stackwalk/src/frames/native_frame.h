// The step over a frame that is not managed. state.h says what every step promises.
#ifndef STACKWALK_FRAMES_NATIVE_FRAME_H
#define STACKWALK_FRAMES_NATIVE_FRAME_H

#include "sink.h"
#include "state.h"

#pragma GCC visibility push(hidden)

// `stub` is the host's description of the frame's code, or null.
gcinfo_error stackwalk_step_native(stackwalk_walk *walk, stackwalk_sink *sink,
                                   const stackwalk_stub *stub);

// The same where `stub` is known to describe the frame.
gcinfo_error stackwalk_cross_stub(stackwalk_walk *walk, stackwalk_sink *sink,
                                  const stackwalk_stub *stub);

#pragma GCC visibility pop

#endif
