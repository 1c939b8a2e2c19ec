#include "hard_limit.h"

#include "heap.h"

typedef struct limit_sum {
    uint64_t total; // saturated
    uint32_t set_count;
} limit_sum;

static limit_sum sum_over_heaps(const uint64_t *values)
{
    limit_sum sum = {0, 0};
    for (uint32_t heap = 0; heap < RGC_STOCK_HEAPS; heap++) {
        sum.set_count += values[heap] != 0;
        if (__builtin_add_overflow(sum.total, values[heap], &sum.total)) {
            sum.total = UINT64_MAX;
        }
    }
    return sum;
}

static uint64_t percent_of_memory(uint64_t physical_memory, uint64_t percent)
{
    return physical_memory * percent / RGC_PERCENT;
}

const char *rgc_dotnet_find_limit(const rgc_hard_limits *settings, uint64_t physical_memory,
                                  uint64_t *limit)
{
    limit_sum bytes = sum_over_heaps(settings->heap_bytes);
    limit_sum percents = sum_over_heaps(settings->heap_percents);
    *limit = 0;
    if (bytes.set_count != 0) {
        if (bytes.set_count != RGC_STOCK_HEAPS) {
            return "GCHeapHardLimitSOH, LOH and POH must be set together";
        }
        *limit = bytes.total;
    } else if (percents.set_count != 0) {
        if (percents.set_count != RGC_STOCK_HEAPS || percents.total >= RGC_PERCENT) {
            return "GCHeapHardLimitSOHPercent, LOHPercent and POHPercent must be set together, and "
                   "add up to less than 100";
        }
        for (uint32_t heap = 0; heap < RGC_STOCK_HEAPS; heap++) {
            *limit += percent_of_memory(physical_memory, settings->heap_percents[heap]);
        }
    } else if (settings->bytes != 0) {
        *limit = settings->bytes;
    } else if (settings->percent < RGC_PERCENT) {
        *limit = percent_of_memory(physical_memory, settings->percent);
    }
    return NULL;
}
