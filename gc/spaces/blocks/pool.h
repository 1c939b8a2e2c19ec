// The pool of empty blocks. It grows by chunks: runs of blocks that the host gave at once, and that
// go back to it only whole. Blocks are taken from the oldest zones first, so the newest empty out.
#ifndef RIGEL_GC_POOL_H
#define RIGEL_GC_POOL_H

#include "zones.h"

#pragma GCC visibility push(hidden)

// Takes a span's worth of blocks in a row, growing the heap if it must, and cuts them into free
// slots. `list` is where the span will belong. Returns null if there is no memory.
rgc_block *rgc_take_span(rgc_space *space, rgc_size_class size_class, size_t list);

// The span must hold no object.
void rgc_give_span(rgc_space *space, rgc_block *span);

#pragma GCC visibility pop

#endif
