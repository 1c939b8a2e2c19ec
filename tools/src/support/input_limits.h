// The most that the tools take in. docs/limits.md sets these beside real programs.
#ifndef TOOL_INPUT_LIMITS_H
#define TOOL_INPUT_LIMITS_H

#include "support/report.h"

#include <inttypes.h>

#define LARGEST_FILE ((uint64_t)16 << 30)
#define LARGEST_CORE ((uint64_t)1 << 40)

enum {
    LONGEST_STANDARD_INPUT = 256 << 20,
    MOST_SECTIONS = 1 << 22,
    // Each of these may be searched for managed code.
    MOST_PE_SECTIONS = 256,
    MOST_SYMBOLS = 1 << 25,
    MOST_FUNCTIONS = 1 << 24,
    // Windows tables lead from a funclet to its method through all the funclets between.
    MOST_WINDOWS_FUNCLETS = 1 << 13,

    MOST_THREADS = 1 << 15,
    MOST_OBJECTS = 1 << 30,
    MOST_HEAP_RUNS = 1 << 26,
    MOST_HANDLES = 1 << 26,
    MOST_REFERENCE_FIELDS = 1 << 26,
};

static inline void require_at_most(uint64_t count, uint64_t limit, const char *things)
{
    if (count > limit) {
        report_fatal("too large: it has %" PRIu64 " %s, and the limit is %" PRIu64, count, things,
                     limit);
    }
}

#endif
