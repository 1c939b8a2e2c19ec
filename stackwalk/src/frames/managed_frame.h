// The step over a managed frame. state.h says what every step promises.
#ifndef STACKWALK_FRAMES_MANAGED_FRAME_H
#define STACKWALK_FRAMES_MANAGED_FRAME_H

#include "sink.h"
#include "state.h"

#pragma GCC visibility push(hidden)

// `image` holds the frame's code.
gcinfo_error stackwalk_step_managed(stackwalk_walk *walk, stackwalk_sink *sink,
                                    const stackwalk_image *image);

#pragma GCC visibility pop

#endif
