// System.GC's figures, in the class library's units.
#ifndef RIGEL_GC_DOTNET_ANSWERS_H
#define RIGEL_GC_DOTNET_ANSWERS_H

#include <rigel/gc_abi.h>

enum {
    // The three generations, and then the large and the pinned heap, which are always empty.
    RGC_REPORTED_GENERATIONS = 5,
    // GCNotificationStatus. The class library lets a collector decline to give notice.
    RGC_NOTIFICATION_NOT_APPLICABLE = 4,
};

// The class library's GCGenerationInfo.
typedef struct rgc_generation_info {
    uint64_t size_before;
    uint64_t fragmented_before;
    uint64_t size_after;
    uint64_t fragmented_after;
} rgc_generation_info;

// The fields of its GCMemoryInfoData.
typedef struct rgc_memory_info {
    uint64_t high_load_threshold;
    uint64_t available;
    uint64_t load;
    uint64_t heap_size;
    uint64_t fragmented;
    uint64_t committed;
    uint64_t promoted;
    uint64_t pinned_objects;
    uint64_t pending_finalizers;
    uint64_t index;
    uint32_t generation;
    uint32_t pause_hundredths_of_percent;
    bool is_compacted;
    bool is_concurrent;
    rgc_generation_info generations[RGC_REPORTED_GENERATIONS];
    uint64_t pause_ticks[2];
} rgc_memory_info;

// `kind` is an rgc_dotnet_kind.
RGC_ABI_HIDDEN void rgc_dotnet_get_memory_info(rgc_memory_info *info, int32_t kind);

// In bytes.
RGC_ABI_HIDDEN uint64_t rgc_dotnet_generation_size(int32_t generation);
RGC_ABI_HIDDEN uint64_t rgc_dotnet_generation_budget(int32_t generation);

// Stops the world, and so waits.
RGC_ABI_HIDDEN uint64_t rgc_dotnet_exactly_allocated(rgc_thread *thread);

// In milliseconds, on one clock.
RGC_ABI_HIDDEN uint64_t rgc_dotnet_milliseconds_now(void);
RGC_ABI_HIDDEN uint64_t rgc_dotnet_last_start(int32_t generation);
RGC_ABI_HIDDEN uint64_t rgc_dotnet_last_duration(int32_t generation);

RGC_ABI_HIDDEN uint64_t rgc_dotnet_total_pause_ticks(void);
RGC_ABI_HIDDEN uint32_t rgc_dotnet_last_pause_percent(void);

// The class library's GCConfigurationType.
enum {
    RGC_SETTING_NUMBER,
    RGC_SETTING_TEXT,
    RGC_SETTING_BOOLEAN,
};

typedef void (*rgc_setting_visitor)(void *context, const char *name, const char *public_key,
                                    int32_t type, int64_t value);

// The part of GC.GetConfigurationVariables that every host has.
RGC_ABI_HIDDEN void rgc_dotnet_list_settings(void *context, rgc_setting_visitor visit);

#endif
