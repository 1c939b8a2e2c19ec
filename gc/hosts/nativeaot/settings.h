// The runtime's GC settings that we honour, and our own environment variables.
#ifndef RIGEL_GC_NATIVEAOT_SETTINGS_H
#define RIGEL_GC_NATIVEAOT_SETTINGS_H

#include "../../dotnet/system/answers.h"
#include "../../dotnet/system/hard_limit.h"
#include "runtime.h"

typedef struct aot_settings {
    uint64_t physical_memory; // the machine's or the container's
    bool is_in_container;
    uint32_t high_load_percent; // zero unless it is set
    rgc_hard_limits hard_limits;
    uint64_t limit; // what those come to, or a container's default; zero for none
    uint64_t smallest_budget;
    uint64_t roomy_budget;
    uint32_t stress;
    bool logs;
    bool verifies;
} aot_settings;

extern aot_settings aot_configured;

// Ends the process if they make no sense.
void aot_read_settings(void);

// IGCHeap's RefreshMemoryLimit, EnumerateConfigurationValues and DiagGetGCSettings.
int aot_refresh_limit(void *self);
void aot_list_settings(void *self, void *context, rgc_setting_visitor visit);
void aot_trace_settings(void *self, traced_settings *settings);

#endif
