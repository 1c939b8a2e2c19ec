#include "stubs.h"

static stackwalk_stub describe_assembly(const char *start, const char *end,
                                        stackwalk_stub_kind kind)
{
    return (stackwalk_stub){.start = (uintptr_t)start, .end = (uintptr_t)end, .kind = kind};
}

void rgc_dotnet_describe_helpers(stackwalk_stub stubs[RGC_HELPER_STUB_COUNT])
{
    stubs[0] = describe_assembly(rgc_abi_barriers_start, rgc_abi_barriers_end, STACKWALK_STUB_LEAF);
    stubs[1] =
        describe_assembly(rgc_abi_allocators_start, rgc_abi_allocators_end, STACKWALK_STUB_LEAF);
    stubs[2] = describe_assembly(rgc_abi_throw_start, rgc_abi_throw_end, STACKWALK_STUB_OPAQUE);
}
