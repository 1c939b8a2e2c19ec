// Setting up a heap for ILC's code and for System.GC.
#ifndef RIGEL_GC_DOTNET_START_H
#define RIGEL_GC_DOTNET_START_H

#include <rigel/gc_abi.h>
#include <rigel/gcinfo_image.h>

// The major release of .NET that compiled an image.
RGC_ABI_HIDDEN uint32_t rgc_dotnet_release_of(const gcinfo_image *methods);

// The reserve for throwing is a small share of the limit, and at most one of these. Each size of
// object that a throw makes may take a block of it, and so may each thread that throws at once.
enum {
    RGC_RESERVE_FOR_STOCK_RUNTIME = 2 << 20,
    RGC_RESERVE_WITHOUT_RUNTIME = 256 << 10,
};

// Fills in the cards, the release and the default reserve, and puts System.GC ahead of any
// `on_event`.
RGC_ABI_HIDDEN void rgc_dotnet_configure(rgc_config *config, const gcinfo_image *methods,
                                         size_t largest_reserve);

// Takes the heap that was created from that configuration, before anything is allocated in it.
RGC_ABI_HIDDEN void rgc_dotnet_start(rgc_heap *heap);

#endif
