// The assembly of gc/abi, as a walker needs it described where no runtime stops the threads.
#ifndef RIGEL_GC_DOTNET_STUBS_H
#define RIGEL_GC_DOTNET_STUBS_H

#include <rigel/gc_abi.h>
#include <rigel/stackwalk.h>

enum {
    RGC_HELPER_STUB_COUNT = 3
};

RGC_ABI_HIDDEN void rgc_dotnet_describe_helpers(stackwalk_stub stubs[RGC_HELPER_STUB_COUNT]);

#endif
