#include "remembered_set.h"

#if RGC_GENERATIONS

// An object that this collection has just marked passes for old here. Visiting it twice is
// harmless.
static void trace_old_objects(rgc_tracer *tracer, const rgc_block *span, uintptr_t from,
                              uintptr_t to)
{
    size_t end = rgc_min(rgc_slot_at(span, to - 1) + 1, span->slot_count);
    size_t slot = rgc_slot_at(span, from);
    for (; (slot = rgc_next_slot(span, slot, end, true)) < end; slot++) {
        rgc_trace_places(tracer, rgc_slot_object(span, slot), from, to);
    }
}

void rgc_trace_dirty_block(rgc_tracer *tracer, const rgc_dirty_block *block)
{
    // The two ends of each row of dirty cards.
    uint64_t firsts = block->cards & ~(block->cards << 1);
    uint64_t lasts = block->cards & ~(block->cards >> 1);
    while (firsts != 0) {
        uintptr_t from = block->start + rgc_take_lowest(&firsts) * RGC_CARD_SIZE;
        uintptr_t to = block->start + (rgc_take_lowest(&lasts) + 1) * RGC_CARD_SIZE;
        trace_old_objects(tracer, block->span, from, to);
        if (rgc_is_backed_up(tracer)) {
            rgc_trace(tracer, SIZE_MAX);
        }
    }
}

#endif
