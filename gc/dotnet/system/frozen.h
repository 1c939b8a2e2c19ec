// The class library's frozen segments: objects outside the heap that never die.
#ifndef RIGEL_GC_DOTNET_FROZEN_H
#define RIGEL_GC_DOTNET_FROZEN_H

#include <rigel/gc_abi.h>

// Returns null if there is no memory, or if an object refers to the heap. Waits.
RGC_ABI_HIDDEN rgc_range *rgc_dotnet_add_frozen(char *first_object, const char *end);

RGC_ABI_HIDDEN void rgc_dotnet_grow_frozen(rgc_range *segment, const char *end);

// Frees the record. Waits.
RGC_ABI_HIDDEN void rgc_dotnet_remove_frozen(rgc_range *segment);

#endif
