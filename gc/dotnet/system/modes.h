// The modes of GCSettings. They are remembered by the stock collector's rules, and change nothing.
// All values are the class library's.
#ifndef RIGEL_GC_DOTNET_MODES_H
#define RIGEL_GC_DOTNET_MODES_H

#include <rigel/gc_abi.h>

RGC_ABI_HIDDEN int32_t rgc_dotnet_get_latency_mode(void);

// Returns a SetLatencyModeStatus.
RGC_ABI_HIDDEN int32_t rgc_dotnet_set_latency_mode(int32_t mode);

RGC_ABI_HIDDEN int32_t rgc_dotnet_get_compaction_mode(void);
RGC_ABI_HIDDEN void rgc_dotnet_set_compaction_mode(int32_t mode);

// At RGC_EVENT_START: CompactOnce lasts until a full collection.
RGC_ABI_HIDDEN void rgc_dotnet_spend_compaction_mode(const rgc_collection *collection);

#endif
