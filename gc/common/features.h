// Whether a feature is both compiled in and asked for. These are the only tests of a switch outside
// the preprocessor: each is a constant where its switch is off, so the compiler drops its callers.
#ifndef RIGEL_GC_FEATURES_H
#define RIGEL_GC_FEATURES_H

#include "../../base/compiler.h"

#include <rigel/gc.h>

#define RGC_COLLECTS (RGC_HEAP != RGC_HEAP_BUMP)

HOT_INLINE bool rgc_has_generations(const rgc_config *config)
{
    return RGC_GENERATIONS && config->cards != NULL;
}

HOT_INLINE bool rgc_is_minor(uint32_t kind)
{
    return RGC_GENERATIONS && kind == RGC_MINOR;
}

HOT_INLINE bool rgc_compacts(const rgc_config *config)
{
    return RGC_COMPACTION && config->compacts;
}

HOT_INLINE bool rgc_is_stressed(const rgc_config *config)
{
    return RGC_DEBUGGING && RGC_COLLECTS && config->stress != 0;
}

HOT_INLINE bool rgc_poisons(const rgc_config *config)
{
    return RGC_DEBUGGING && config->poison;
}

HOT_INLINE bool rgc_verifies(const rgc_config *config)
{
    return RGC_DEBUGGING && config->verify;
}

// Whether the collection that `collector` runs may have stopped `thread` inside an allocation.
HOT_INLINE bool rgc_may_be_allocating(const rgc_thread *thread, const rgc_thread *collector)
{
    return RGC_THREADS && thread != collector && !thread->at_safepoint;
}

// Whether a collection can stop the thread at any instruction outside a critical region.
HOT_INLINE bool rgc_is_preemptible(const rgc_thread *thread)
{
    return RGC_THREADS && !thread->is_cooperative;
}

#endif
