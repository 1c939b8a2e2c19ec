// Tracing from the old objects that lie under dirty cards, which is how a minor collection finds
// the young objects that only old ones refer to.
#ifndef RIGEL_GC_REMEMBERED_SET_H
#define RIGEL_GC_REMEMBERED_SET_H

#include "tracer.h"

#if RGC_GENERATIONS

#include "../spaces/blocks/dirty_blocks.h"

#pragma GCC visibility push(hidden)

// Several tracers may do this at once, for different blocks.
void rgc_trace_dirty_block(rgc_tracer *tracer, const rgc_dirty_block *block);

#pragma GCC visibility pop

#endif

#endif
