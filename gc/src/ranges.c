// Registered roots and frozen segments.
#include "core.h"

static void link_range(rgc_range **list, rgc_range *range)
{
    range->next = *list;
    // rgc_is_frozen reads the list without the lock.
    __atomic_store_n(list, range, __ATOMIC_RELEASE);
}

static void remove_range(rgc_heap *heap, rgc_range **list, const rgc_range *range)
{
    uintptr_t entered = rgc_enter_and_lock(heap);
    while (*list != NULL && *list != range) {
        list = &(*list)->next;
    }
    if (*list != NULL) {
        __atomic_store_n(list, range->next, __ATOMIC_RELEASE);
    }
    rgc_unlock_and_leave(heap, entered);
}

void rgc_add_roots(rgc_heap *heap, rgc_range *range)
{
    uintptr_t entered = rgc_enter_and_lock(heap);
    link_range(&heap->roots, range);
    rgc_unlock_and_leave(heap, entered);
}

void rgc_remove_roots(rgc_heap *heap, rgc_range *range)
{
    remove_range(heap, &heap->roots, range);
}

bool rgc_add_frozen(rgc_heap *heap, rgc_range *segment)
{
    uintptr_t entered = rgc_enter_and_lock(heap);
    bool is_sound = rgc_check_frozen(heap, segment).message == NULL;
    if (is_sound) {
        link_range(&heap->frozen, segment);
    }
    rgc_unlock_and_leave(heap, entered);
    return is_sound;
}

void rgc_remove_frozen(rgc_heap *heap, rgc_range *segment)
{
    remove_range(heap, &heap->frozen, segment);
}

bool rgc_is_frozen(const rgc_heap *heap, const void *address)
{
    const rgc_range *segment = __atomic_load_n(&heap->frozen, __ATOMIC_ACQUIRE);
    for (; segment != NULL; segment = __atomic_load_n(&segment->next, __ATOMIC_ACQUIRE)) {
        if ((uintptr_t)address - (uintptr_t)segment->start < rgc_load_size(&segment->size)) {
            return true;
        }
    }
    return false;
}
