#include "frozen.h"

#include "roots.h"

typedef struct frozen_check {
    rgc_heap *heap;
    const void *holder;
    rgc_fault fault;
} frozen_check;

static void check_frozen_field(void *context, rgc_reference *place)
{
    frozen_check *check = context;
    if (check->fault.message == NULL &&
        rgc_space_contains(&check->heap->space, (uintptr_t)*place)) {
        check->fault = (rgc_fault){"a frozen object refers to the heap", check->holder, place};
    }
}

rgc_fault rgc_check_frozen(rgc_heap *heap, const rgc_range *segment)
{
    RIGEL_ASSERT(heap->is_locked);
    frozen_check check = {.heap = heap};
    for (size_t offset = 0; offset + sizeof(rgc_type) <= segment->size;) {
        const rgc_object *object = (const rgc_object *)((uintptr_t)segment->start + offset);
        if (object->type == 0) {
            break;
        }
        check.holder = object;
        rgc_each_place(object, heap->references_flag, check_frozen_field, &check);
        offset += rgc_object_slot_size((uintptr_t)object);
    }
    return check.fault;
}

bool rgc_add_frozen(rgc_heap *heap, rgc_range *segment)
{
    uintptr_t entered = rgc_enter_and_lock(heap);
    bool is_sound = rgc_check_frozen(heap, segment).message == NULL;
    if (is_sound) {
        rgc_link_range(&heap->frozen, segment);
    }
    rgc_unlock_and_leave(heap, entered);
    return is_sound;
}

// A reader is in a critical region, which nothing preempts, so it ends without help. One that
// starts later no longer finds the segment.
void rgc_remove_frozen(rgc_heap *heap, rgc_range *segment)
{
    uintptr_t entered = rgc_enter_and_lock(heap);
    rgc_unlink_range(&heap->frozen, segment);
    while (RGC_ADD(&heap->frozen_readers, 0) != 0) {
    }
    rgc_unlock_and_leave(heap, entered);
}

bool rgc_is_in_frozen_segment(const rgc_heap *heap, const void *address)
{
    const rgc_range *segment = RGC_ACQUIRE(&heap->frozen);
    for (; segment != NULL; segment = RGC_ACQUIRE(&segment->next)) {
        if ((uintptr_t)address - (uintptr_t)segment->start < RGC_LOAD(&segment->size)) {
            return true;
        }
    }
    return false;
}

bool rgc_is_frozen(const rgc_heap *heap, const void *address)
{
    size_t *readers = &((rgc_heap *)heap)->frozen_readers;
    uintptr_t entered = rgc_enter(heap);
    RGC_ADD(readers, 1);
    bool is_frozen = rgc_is_in_frozen_segment(heap, address);
    RGC_ADD(readers, -(size_t)1);
    rgc_leave(heap, entered);
    return is_frozen;
}
