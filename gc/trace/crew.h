// Tracing on several threads, which the host lends. Each has a tracer of its own. They share work
// through a pool: one that has some to spare puts the oldest part of its list there, which leads to
// the most, when another is idle. Tracing ends when the pool is empty and nobody is working.
#ifndef RIGEL_GC_CREW_H
#define RIGEL_GC_CREW_H

#include "remembered_set.h"

#pragma GCC visibility push(hidden)

struct rgc_card_search;

typedef struct rgc_crew {
    rgc_tracer *helpers; // acquired at the first need
} rgc_crew;

#if RGC_THREADS && RGC_COLLECTS

HOT_INLINE bool rgc_has_crew(const rgc_tracer *leader)
{
    return leader->space->pages->config->helpers.count != 0 && leader->watcher == NULL;
}

// Empties the leader's work list, and finishes `card_search` unless that is null. Without memory
// for the helpers it does nothing, and the caller goes on alone.
void rgc_trace_with_crew(rgc_crew *crew, rgc_tracer *leader, struct rgc_card_search *card_search);

void rgc_release_crew(rgc_crew *crew, rgc_pages *pages);

#else

static inline bool rgc_has_crew(const rgc_tracer *leader)
{
    (void)leader;
    return false;
}

static inline void rgc_trace_with_crew(rgc_crew *crew, rgc_tracer *leader,
                                       struct rgc_card_search *card_search)
{
    (void)crew, (void)leader, (void)card_search;
}

static inline void rgc_release_crew(rgc_crew *crew, rgc_pages *pages)
{
    (void)crew, (void)pages;
}

#endif

#pragma GCC visibility pop

#endif
