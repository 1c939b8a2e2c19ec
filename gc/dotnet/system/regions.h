// GC.TryStartNoGCRegion and GC.EndNoGCRegion. The values of the results are the class library's.
#ifndef RIGEL_GC_DOTNET_REGIONS_H
#define RIGEL_GC_DOTNET_REGIONS_H

#include <rigel/gc_abi.h>

typedef enum rgc_region_start {
    RGC_REGION_STARTED,
    RGC_REGION_NO_MEMORY,
    RGC_REGION_TOO_LARGE,
    RGC_REGION_ALREADY_STARTED,
} rgc_region_start;

typedef enum rgc_region_end {
    RGC_REGION_ENDED,
    RGC_REGION_NOT_STARTED,
    RGC_REGION_COLLECTION_REQUESTED,
    RGC_REGION_SIZE_EXCEEDED,
} rgc_region_end;

// Of GC.RegisterNoGCRegionCallback.
typedef enum rgc_region_callback {
    RGC_CALLBACK_SET,
    RGC_CALLBACK_NOT_IN_REGION,
    RGC_CALLBACK_NO_BUDGET,
    RGC_CALLBACK_ALREADY_SET,
} rgc_region_callback;

// `size` counts the objects that all threads together may allocate. Waits.
RGC_ABI_HIDDEN rgc_region_start rgc_dotnet_start_region(rgc_thread *thread, uint64_t size,
                                                        bool forbids_full_collection);
RGC_ABI_HIDDEN rgc_region_end rgc_dotnet_end_region(void);

// At RGC_EVENT_START: any collection breaks a region.
RGC_ABI_HIDDEN void rgc_dotnet_break_region(const rgc_collection *collection);

RGC_ABI_HIDDEN bool rgc_dotnet_is_in_region(void);

// For the region that is in force.
RGC_ABI_HIDDEN uint64_t rgc_dotnet_region_size(void);
RGC_ABI_HIDDEN uint64_t rgc_dotnet_allocated_in_region(void);

#endif
