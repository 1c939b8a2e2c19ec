// Finds the runtime's assembly thunks, which the walker crosses by their return addresses.
#ifndef TOOL_THUNKS_H
#define TOOL_THUNKS_H

#include "process/process.h"

#include <rigel/stackwalk_stock.h>

// The program's native code and its managed code, at their addresses in the file.
gcinfo_bytes program_text(const program *app);

// At their run-time addresses. One that is not found is zero, and a walk that meets its thunk
// fails.
stackwalk_stock_labels find_thunk_labels(const process *target);

#endif
