// The runtime's entry points that this host defines in C, with the class library's signatures.
// gc/abi has the allocators, the barriers and RhCollect, and transitions.c the transitions.
#ifndef RIGEL_GC_KERNEL_RUNTIME_H
#define RIGEL_GC_KERNEL_RUNTIME_H

#include "kernel.h"

// The real CoreLib exports a few of these itself, as wrappers of the Rhp forms.
#define RGC_REPLACEABLE __attribute__((weak))

enum {
    RGC_OLDEST_GENERATION = 2
};

// --- objects.c

void RhAllocateNewArray(rgc_type type, uint32_t length, uint32_t flags, void **result);
void RhAllocateNewObject(rgc_type type, uint32_t flags, void **result);
void *RhpGcSafeZeroMemory(void *memory, size_t size);
int32_t RhGetGCDescSize(rgc_type type);

rgc_handle *RhpHandleAlloc(void *object, uint32_t kind);
rgc_handle *RhpHandleAllocDependent(void *primary, void *secondary);
void RhHandleFree(rgc_handle *handle);
void *RhHandleGet(rgc_handle *handle);
void *RhHandleGetDependent(rgc_handle *handle, void **secondary);
void RhHandleSet(rgc_handle *handle, void *object);
void RhHandleSetDependentSecondary(rgc_handle *handle, void *secondary);

rgc_range *RhRegisterFrozenSegment(char *start, size_t used, size_t committed, size_t reserved);
void RhUpdateFrozenSegment(rgc_range *segment, char *used_end, char *committed_end);
void RhUnregisterFrozenSegment(rgc_range *segment);

void RhRegisterForGCReporting(rgc_reported_frame *frame);
void RhUnregisterForGCReporting(rgc_reported_frame *frame);

// --- finalizers.c

void RhSuppressFinalize(void *object);
bool RhReRegisterForFinalize(void *object);
void *RhpGetNextFinalizableObject(void);
uint32_t RhpWaitForFinalizerRequest(void);
void RhpSignalFinalizationComplete(uint32_t count, int32_t full_collections);
void RhWaitForPendingFinalizers(int32_t allow_reentrant_wait);

// --- queries.c

int32_t RhGetMaxGcGeneration(void);
int32_t RhGetGeneration(void *object);
bool RhIsPromoted(void *object);
bool RhIsServerGc(void);
int32_t RhGetGcCollectionCount(int32_t generation, bool special);
int64_t RhpGetGcTotalMemory(void);
int64_t RhGetGcTotalMemory(void);
int64_t RhGetCurrentObjSize(void);
int64_t RhGetTotalAllocatedBytes(void);
int64_t RhGetTotalAllocatedBytesPrecise(void);
int64_t RhGetAllocatedBytesForCurrentThread(void);
int64_t RhGetGenerationSize(int32_t generation);
int64_t RhGetGenerationBudget(int32_t generation);
uint64_t RhGetGCSegmentSize(void);
int64_t RhGetGCNow(void);
int64_t RhGetLastGCStartTime(int32_t generation);
int64_t RhGetLastGCDuration(int32_t generation);
int64_t RhGetTotalPauseDuration(void);
int32_t RhGetLastGCPercentTimeInGC(void);
struct rgc_memory_info;
void RhGetMemoryInfo(struct rgc_memory_info *info, int32_t kind);

// --- settings.c

int32_t RhGetGcLatencyMode(void);
int32_t RhSetGcLatencyMode(int32_t mode);
int32_t RhGetLohCompactionMode(void);
void RhSetLohCompactionMode(int32_t mode);
int32_t RhpStartNoGCRegion(int64_t size, int32_t has_large_size, int64_t large_size,
                           int32_t disallow_collection);
int32_t RhpEndNoGCRegion(void);
int32_t RhEnableNoGCRegionCallback(void *callback, int64_t size);
// The class library's GCHeapHardLimitInfo. The others are percentages, and limits for each heap.
typedef struct rgc_hard_limits {
    uint64_t bytes;
    uint64_t others[7];
} rgc_hard_limits;
int32_t RhRefreshMemoryLimit(rgc_hard_limits limits);
bool RhRegisterForFullGCNotification(int32_t threshold, int32_t large_threshold);
bool RhCancelFullGCNotification(void);
int32_t RhWaitForFullGCApproach(int32_t milliseconds);
int32_t RhWaitForFullGCComplete(int32_t milliseconds);
typedef void (*rgc_setting_visitor)(void *context, const char *name, const char *public_key,
                                    int32_t type, int64_t value);
void RhEnumerateConfigurationValues(void *context, rgc_setting_visitor visit);

#endif
