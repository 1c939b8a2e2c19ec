// Setting up a heap for ILC's code and for System.GC.
#ifndef RIGEL_GC_DOTNET_START_H
#define RIGEL_GC_DOTNET_START_H

#include <rigel/gc_abi.h>
#include <rigel/gcinfo_image.h>

// The major release of .NET that compiled an image.
RGC_ABI_HIDDEN uint32_t rgc_dotnet_release_of(const gcinfo_image *methods);

// Fills in the cards and the release, and puts System.GC ahead of any `on_event`.
RGC_ABI_HIDDEN void rgc_dotnet_configure(rgc_config *config, const gcinfo_image *methods);

// Takes the heap that was created from that configuration, before anything is allocated in it.
RGC_ABI_HIDDEN void rgc_dotnet_start(rgc_heap *heap);

#endif
