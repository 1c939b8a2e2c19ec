// Finds the code that a signal has interrupted, for a thread that is in the handler.
#ifndef TOOL_SIGNAL_FRAME_H
#define TOOL_SIGNAL_FRAME_H

#include "process/process.h"

// Returns false unless the thread's native frames lead to a signal that interrupted managed code.
bool find_signal_context(const process *target, const stackwalk_address_space *memory,
                         const core_thread *saved, stackwalk_context *context);

#endif
