// Crosses the frames of the stock runtime's thunks: its assembly that throws, calls funclets and
// resolves interface calls.
#ifndef STACKWALK_RUNTIME_STOCK_THUNKS_H
#define STACKWALK_RUNTIME_STOCK_THUNKS_H

#include "../frames/sink.h"
#include "../frames/state.h"

static inline const stackwalk_stock *stock_of(const stackwalk_walk *walk)
{
    _Static_assert(offsetof(stackwalk_stock, runtime) == 0, "one pointer serves for both");
    return (const stackwalk_stock *)walk->runtime;
}

// Returns false, having done nothing, unless the walk stands at a thunk that waits in its call.
__attribute__((visibility("hidden"))) bool
stackwalk_cross_stock_thunk(stackwalk_walk *walk, stackwalk_sink *sink, gcinfo_error *error);

#endif
