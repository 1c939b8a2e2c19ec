// .NET's settings for a hard limit, which come to one limit by the stock collector's rules.
#ifndef RIGEL_GC_DOTNET_HARD_LIMIT_H
#define RIGEL_GC_DOTNET_HARD_LIMIT_H

#include <rigel/gc_abi.h>

enum {
    // The stock collector's heaps for small, large and pinned objects.
    RGC_STOCK_HEAPS = 3
};

// The class library's GCHeapHardLimitInfo. Zero is not set.
typedef struct rgc_hard_limits {
    uint64_t bytes;
    uint64_t percent;
    uint64_t heap_bytes[RGC_STOCK_HEAPS];
    uint64_t heap_percents[RGC_STOCK_HEAPS];
} rgc_hard_limits;

// The results of GC.RefreshMemoryLimit.
typedef enum rgc_limit_refresh {
    RGC_LIMIT_REFRESHED,
    RGC_LIMIT_TOO_LOW,
    RGC_LIMIT_INVALID,
} rgc_limit_refresh;

// Stores the limit, or zero for none. Returns null, or else what is wrong with the settings.
RGC_ABI_HIDDEN const char *rgc_dotnet_find_limit(const rgc_hard_limits *settings,
                                                 uint64_t physical_memory, uint64_t *limit);

#endif
