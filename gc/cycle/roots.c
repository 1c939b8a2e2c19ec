#include "roots.h"

void rgc_each_root(rgc_thread *collector, stackwalk_visitor visit)
{
    rgc_heap *heap = collector->heap;
    RIGEL_ASSERT(heap->is_stopped);
    rgc_host_scan_roots(heap->config.host, collector, visit, heap);
    for (const rgc_range *range = heap->roots; range != NULL; range = range->next) {
        for (size_t index = 0; index < range->size / sizeof(void *); index++) {
            visit(heap, (void **)range->start + index, range->flags);
        }
    }
}

// A conservative root may be any word of a stack, even one that a sanitizer or another thread owns.
__attribute__((no_sanitize("address", "thread"))) static uintptr_t read_root(void *const *place)
{
    return (uintptr_t) * (const rgc_reference *)place;
}

uintptr_t rgc_object_of_root(rgc_heap *heap, void *const *place, uint32_t flags)
{
    uintptr_t value = read_root(place);
    if (value != 0 && (flags & (STACKWALK_ROOT_INTERIOR | STACKWALK_ROOT_CONSERVATIVE))) {
        return rgc_space_find(&heap->space, value - RGC_INTERIOR_BIAS);
    }
    return value;
}

void rgc_link_range(rgc_range **list, rgc_range *range)
{
    range->next = *list;
    RGC_PUBLISH(list, range);
}

void rgc_unlink_range(rgc_range **list, const rgc_range *range)
{
    while (*list != NULL && *list != range) {
        list = &(*list)->next;
    }
    if (*list != NULL) {
        RGC_PUBLISH(list, range->next);
    }
}

void rgc_add_roots(rgc_heap *heap, rgc_range *range)
{
    uintptr_t entered = rgc_enter_and_lock(heap);
    rgc_link_range(&heap->roots, range);
    rgc_unlock_and_leave(heap, entered);
}

void rgc_remove_roots(rgc_heap *heap, rgc_range *range)
{
    uintptr_t entered = rgc_enter_and_lock(heap);
    rgc_unlink_range(&heap->roots, range);
    rgc_unlock_and_leave(heap, entered);
}
