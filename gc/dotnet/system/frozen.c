// Segments are few, and not every host has malloc, so each has a page for its record.
#include "frozen.h"

#include "heap.h"

void rgc_dotnet_grow_frozen(rgc_range *segment, const char *end)
{
    // An empty segment ends before its first object, which has a header before it.
    const char *start = segment->start;
    __atomic_store_n(&segment->size, end > start ? (size_t)(end - start) : 0, __ATOMIC_RELEASE);
}

rgc_range *rgc_dotnet_add_frozen(char *first_object, const char *end)
{
    uintptr_t entered = rgc_dotnet_enter();
    rgc_range *segment = rgc_host_acquire_pages(rgc_dotnet_host(), RGC_PAGE_SIZE, RGC_PAGE_SIZE);
    if (segment != NULL) {
        segment->start = first_object;
        rgc_dotnet_grow_frozen(segment, end);
        if (!rgc_add_frozen(rgc_dotnet_heap, segment)) {
            rgc_host_release_pages(rgc_dotnet_host(), segment, RGC_PAGE_SIZE);
            segment = NULL;
        }
    }
    rgc_dotnet_leave(entered);
    return segment;
}

void rgc_dotnet_remove_frozen(rgc_range *segment)
{
    uintptr_t entered = rgc_dotnet_enter();
    rgc_remove_frozen(rgc_dotnet_heap, segment);
    rgc_host_release_pages(rgc_dotnet_host(), segment, RGC_PAGE_SIZE);
    rgc_dotnet_leave(entered);
}
