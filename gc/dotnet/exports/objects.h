// What a class library with no runtime calls for allocation with flags, handles, frozen segments
// and an object's finalizer. The names and signatures are the stock runtime's.
#ifndef RIGEL_GC_DOTNET_EXPORTED_OBJECTS_H
#define RIGEL_GC_DOTNET_EXPORTED_OBJECTS_H

#include <rigel/gc_lifetime.h>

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

void RhSuppressFinalize(void *object);
bool RhReRegisterForFinalize(void *object);

#endif
