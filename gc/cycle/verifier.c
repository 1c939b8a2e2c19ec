#include "verifier.h"

#include "frozen.h"
#include "mutators.h"

typedef struct verifier {
    rgc_heap *heap;
    bool checks_cards;
    const void *holder; // the object or handle that is being checked
    rgc_fault fault;
} verifier;

static void report(verifier *check, const char *message, const void *place)
{
    if (check->fault.message == NULL) {
        check->fault = (rgc_fault){message, check->holder, place};
    }
}

static bool is_heap_object(rgc_heap *heap, const void *address)
{
    return rgc_space_find(&heap->space, (uintptr_t)address) == (uintptr_t)address;
}

static bool is_old(rgc_heap *heap, const void *object)
{
    return rgc_space_is_marked(&heap->space, (uintptr_t)object);
}

// `carded` is the address whose card the write barrier dirties for this place.
static void check_reference(verifier *check, rgc_reference *place, const void *carded)
{
    rgc_heap *heap = check->heap;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a place lies inside an object
    if (*place == NULL || rgc_is_in_frozen_segment(heap, *place)) {
        return;
    }
    if (!is_heap_object(heap, *place)) {
        report(check, "a reference leads to no object", place);
    } else if (check->checks_cards && is_old(heap, check->holder) && !is_old(heap, *place) &&
               *rgc_card_of(heap->config.cards, carded) == 0) {
        report(check, "a young object was stored without the write barrier", place);
    }
}

static void check_field(void *context, rgc_reference *place)
{
    check_reference(context, place, place);
}

static void check_fields(void *context, void *object, size_t slot_size)
{
    (void)slot_size;
    verifier *check = context;
    check->holder = object;
    rgc_each_place(object, check->heap->references_flag, check_field, check);
}

// Like anything outside the space, an entry counts as old.
static void check_entry_place(void *context, rgc_reference *place)
{
    verifier *check = context;
    const rgc_handle *within = (const rgc_handle *)place;
    check->holder = rgc_entry_at(rgc_page_of(within), rgc_entry_index(within));
    check_reference(check, place, check->holder);
}

static void check_type(void *context, void *object, size_t slot_size)
{
    verifier *check = context;
    check->holder = object;
    if (!rgc_has_plausible_type((uintptr_t)object)) {
        report(check, "an object has no type", NULL);
    } else if (rgc_object_slot_size((uintptr_t)object) > slot_size) {
        report(check, "an object is larger than its slot", NULL);
    }
}

// A thread stopped inside the barrier has yet to dirty its card.
static bool barriers_are_complete(const rgc_thread *collector)
{
    const rgc_thread *thread = collector->heap->threads;
    while (thread != NULL && !rgc_may_be_allocating(thread, collector)) {
        thread = thread->next;
    }
    return thread == NULL;
}

static rgc_fault find_fault(rgc_thread *collector)
{
    rgc_heap *heap = collector->heap;
    RIGEL_ASSERT(heap->is_stopped);
    verifier check = {.heap = heap};
    check.checks_cards = rgc_has_generations(&heap->config) && barriers_are_complete(collector);
    // Types first: following a reference may walk over other objects.
    rgc_space_walk(&heap->space, check_type, &check);
    if (check.fault.message != NULL) {
        return check.fault;
    }
    rgc_space_walk(&heap->space, check_fields, &check);
    rgc_each_entry_place(&heap->lifetime, check_entry_place, &check);
    const rgc_range *segment = heap->frozen;
    for (; segment != NULL && check.fault.message == NULL; segment = segment->next) {
        check.fault = rgc_check_frozen(heap, segment);
    }
    return check.fault;
}

rgc_fault rgc_verify(rgc_thread *thread)
{
    uintptr_t entered = rgc_begin_inspection(thread);
    rgc_fault fault = find_fault(thread);
    rgc_end_inspection(thread, entered);
    return fault;
}

#if RGC_DEBUGGING

void rgc_verify_heap(rgc_thread *collector)
{
    if (!rgc_verifies(&collector->heap->config)) {
        return;
    }
    rgc_fault fault = find_fault(collector);
    if (fault.message != NULL) {
        rgc_host_panic(collector->heap->config.host, fault.message,
                       fault.place != NULL ? fault.place : fault.object);
    }
}

void rgc_verify_exact_root(rgc_heap *heap, void *const *place)
{
    if (rgc_verifies(&heap->config) && rgc_space_contains(&heap->space, (uintptr_t)*place) &&
        !is_heap_object(heap, *place)) {
        rgc_host_panic(heap->config.host, "an exact root leads to no object", place);
    }
}

#endif
