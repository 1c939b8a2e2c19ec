// What a class library with no runtime calls for System.GC's figures. The names and signatures are
// the stock runtime's.
#ifndef RIGEL_GC_DOTNET_EXPORTED_QUERIES_H
#define RIGEL_GC_DOTNET_EXPORTED_QUERIES_H

#include "../system/answers.h"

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
void RhGetMemoryInfo(rgc_memory_info *info, int32_t kind);

#endif
