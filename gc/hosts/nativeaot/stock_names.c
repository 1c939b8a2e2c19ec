// What the runtime names in the stock collector, past its interfaces. Were one of these left
// undefined, the link would bring in that collector to supply it.
#include "failure.h"
#include "runtime.h"

void read_stock_settings(void) SYMBOL("_ZN8GCConfig10InitializeEv");
bool cache_size_is_from_sysconf(void) SYMBOL("_ZN8GCConfig25GetGCCacheSizeFromSysConfEv");
bool parse_processor_range(void) SYMBOL("_Z17ParseIndexOrRangePPKcPmS2_");
void scan_handles_for_dump(void) SYMBOL("_Z16Ref_ScanPointersjjP11ScanContextPFvPP6ObjectS0_jE");

// One for public events and one for private. The runtime writes them.
int32_t event_levels[2] SYMBOL("_ZN13GCEventStatus13enabledLevelsE");
int32_t event_keywords[2] SYMBOL("_ZN13GCEventStatus15enabledKeywordsE");

void read_stock_settings(void)
{
}

// Only the stock collector leads to these three.

bool cache_size_is_from_sysconf(void)
{
    aot_refuse_call();
}

bool parse_processor_range(void)
{
    aot_refuse_call();
}

void scan_handles_for_dump(void)
{
    aot_refuse_call();
}
