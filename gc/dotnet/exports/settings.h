// What a class library with no runtime calls for GCSettings, no-GC regions and the configuration.
// The names and signatures are the stock runtime's.
#ifndef RIGEL_GC_DOTNET_EXPORTED_SETTINGS_H
#define RIGEL_GC_DOTNET_EXPORTED_SETTINGS_H

#include "../system/answers.h"
#include "../system/hard_limit.h"

int32_t RhGetGcLatencyMode(void);
int32_t RhSetGcLatencyMode(int32_t mode);
int32_t RhGetLohCompactionMode(void);
void RhSetLohCompactionMode(int32_t mode);
int32_t RhpStartNoGCRegion(int64_t size, int32_t has_large_size, int64_t large_size,
                           int32_t disallow_collection);
int32_t RhpEndNoGCRegion(void);
int32_t RhEnableNoGCRegionCallback(void *callback, int64_t size);
int32_t RhRefreshMemoryLimit(rgc_hard_limits settings);
bool RhRegisterForFullGCNotification(int32_t threshold, int32_t large_threshold);
bool RhCancelFullGCNotification(void);
int32_t RhWaitForFullGCApproach(int32_t milliseconds);
int32_t RhWaitForFullGCComplete(int32_t milliseconds);
void RhEnumerateConfigurationValues(void *context, rgc_setting_visitor visit);

#endif
