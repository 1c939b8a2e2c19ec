#include "marker.h"

#if RGC_COLLECTS

enum {
    // Helpers take time to wake, so they are called only for work that outlasts these.
    SOLO_ENTRIES = 8192,
    SOLO_CARDS = 512,
};

void rgc_start_marker(rgc_marker *marker, rgc_space *space, uint32_t references_flag)
{
    rgc_start_tracer(&marker->tracer, space, references_flag);
    marker->rescanned = 0;
}

static void empty_work_list(rgc_marker *marker)
{
    if (rgc_has_crew(&marker->tracer) && !rgc_trace(&marker->tracer, SOLO_ENTRIES)) {
        rgc_trace_with_crew(&marker->crew, &marker->tracer, NULL);
    }
    rgc_trace(&marker->tracer, SIZE_MAX);
}

void rgc_mark(rgc_marker *marker, void *object)
{
    rgc_trace_object(&marker->tracer, (uintptr_t)object);
    if (rgc_is_backed_up(&marker->tracer)) {
        empty_work_list(marker);
    }
}

void rgc_mark_from_cards(rgc_marker *marker)
{
#if RGC_GENERATIONS
    rgc_tracer *tracer = &marker->tracer;
    rgc_card_search search = rgc_search_cards(tracer->space);
    size_t cards = 0;
    for (rgc_dirty_block block; rgc_next_dirty_block(tracer->space, &search, &block);) {
        rgc_trace_dirty_block(tracer, &block);
        cards += count_bits(block.cards);
        if (cards >= SOLO_CARDS && rgc_has_crew(tracer)) {
            rgc_trace_with_crew(&marker->crew, tracer, &search);
        }
    }
#else
    (void)marker;
#endif
}

void rgc_finish_marking(rgc_marker *marker)
{
    empty_work_list(marker);
    while (marker->rescanned != marker->tracer.deferred) {
        marker->rescanned = marker->tracer.deferred;
        rgc_trace_deferred(&marker->tracer);
    }
}

#endif
