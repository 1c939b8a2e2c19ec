// The heap verifier and the heap walk.
#include "core.h"

typedef struct verifier {
    rgc_heap *heap;
    bool checks_cards;
    const void *holder;
    bool holder_is_old;
    rgc_fault fault;
} verifier;

static void report(verifier *check, const char *message, const void *place)
{
    if (check->fault.message == NULL) {
        check->fault = (rgc_fault){message, check->holder, place};
    }
}

bool rgc_has_plausible_type(uintptr_t object)
{
    rgc_type type = ((const rgc_object *)object)->type;
    rgc_type poison;
    __builtin_memset(&poison, RGC_POISON, sizeof(rgc_type));
    if (RGC_OBJECTS == RGC_OBJECTS_TYPE_ID) {
        return type != poison;
    }
    return type != poison && (uintptr_t)type >= RGC_PAGE_SIZE && (uintptr_t)type % RGC_GRANULE == 0;
}

typedef struct reference_walk {
    void (*visit)(void *context, void **place);
    void *context;
} reference_walk;

static void pass_place_on(void *context, rgc_reference *place)
{
    const reference_walk *walk = context;
    walk->visit(walk->context, (void **)place);
}

void rgc_walk_references(const rgc_heap *heap, void *object,
                         void (*visit)(void *context, void **place), void *context)
{
    reference_walk walk = {visit, context};
    if (rgc_has_references(heap, object)) {
        rgc_each_reference(object, rgc_object_size(object), 0, UINTPTR_MAX, pass_place_on, &walk);
    }
}

// --- Frozen objects

static void check_frozen_field(void *context, void **place)
{
    verifier *check = context;
    if (rgc_space_contains(check->heap, (uintptr_t)*place)) {
        report(check, "a frozen object refers to the heap", place);
    }
}

rgc_fault rgc_check_frozen(rgc_heap *heap, const rgc_range *segment)
{
    verifier check = {.heap = heap};
    for (size_t offset = 0; offset + sizeof(rgc_type) <= segment->size;) {
        rgc_object *object = (rgc_object *)((uintptr_t)segment->start + offset);
        if (object->type == 0) {
            break;
        }
        check.holder = object;
        rgc_walk_references(heap, object, check_frozen_field, &check);
        offset += rgc_slot_size(rgc_object_size(object));
    }
    return check.fault;
}

// --- Heap objects and handles

static bool is_heap_object(rgc_heap *heap, const void *address)
{
    return rgc_space_find(heap, (uintptr_t)address) == (uintptr_t)address;
}

static void check_field(void *context, void **place)
{
    verifier *check = context;
    rgc_heap *heap = check->heap;
    if (*place == NULL || rgc_is_frozen(heap, *place)) {
        return;
    }
    if (!is_heap_object(heap, *place)) {
        report(check, "a reference leads to no object", place);
    } else if (check->holder_is_old && !rgc_is_marked(heap, *place) &&
               *rgc_card_of(heap->config.cards, place) == 0) {
        report(check, "a young object was stored without the write barrier", place);
    }
}

static void check_type(void *context, void *object, size_t slot_size)
{
    verifier *check = context;
    check->holder = object;
    if (!rgc_has_plausible_type((uintptr_t)object)) {
        report(check, "an object has no type", NULL);
    } else if (rgc_slot_size(rgc_object_size(object)) > slot_size) {
        report(check, "an object is larger than its slot", NULL);
    }
}

static void check_fields(void *context, void *object, size_t slot_size)
{
    (void)slot_size;
    verifier *check = context;
    check->holder = object;
    check->holder_is_old = check->checks_cards && rgc_is_marked(check->heap, object);
    rgc_walk_references(check->heap, object, check_field, check);
}

static void check_handle(void *context, rgc_handle *handle)
{
    verifier *check = context;
    check->holder = handle;
    check->holder_is_old = check->checks_cards;
    check_field(check, (void **)&handle->target);
    check_field(check, (void **)&handle->secondary);
}

// A thread stopped inside the barrier has yet to dirty its card.
static bool barriers_are_complete(const rgc_thread *collector)
{
    const rgc_thread *thread = collector->heap->threads;
    while (thread != NULL && !rgc_keeps_buffers(thread, collector)) {
        thread = thread->next;
    }
    return thread == NULL;
}

static rgc_fault find_fault(rgc_thread *collector)
{
    rgc_heap *heap = collector->heap;
    verifier check = {.heap = heap};
    check.checks_cards = rgc_has_generations(heap) && barriers_are_complete(collector);
    // Types first: following a reference may walk over other objects.
    rgc_space_walk(heap, check_type, &check);
    if (check.fault.message != NULL) {
        return check.fault;
    }
    rgc_space_walk(heap, check_fields, &check);
    if (RGC_LIFETIME) {
        rgc_each_handle(heap, false, check_handle, &check);
    }
    const rgc_range *segment = heap->frozen;
    for (; segment != NULL && check.fault.message == NULL; segment = segment->next) {
        check.fault = rgc_check_frozen(heap, segment);
    }
    return check.fault;
}

#if RGC_DEBUGGING

void rgc_verify_stopped(rgc_thread *collector)
{
    rgc_fault fault = find_fault(collector);
    if (fault.message != NULL) {
        rgc_host_panic(collector->heap->config.host, fault.message,
                       fault.place != NULL ? fault.place : fault.object);
    }
}

void rgc_verify_root(rgc_heap *heap, void *const *place)
{
    if (rgc_space_contains(heap, (uintptr_t)*place) && !is_heap_object(heap, *place)) {
        rgc_host_panic(heap->config.host, "an exact root leads to no object", place);
    }
}

#endif

// --- Entry points

static uintptr_t begin_inspection(rgc_thread *thread)
{
    uintptr_t entered = rgc_enter_and_lock(thread->heap);
    rgc_stop(thread);
    return entered;
}

static void end_inspection(rgc_thread *thread, uintptr_t entered)
{
    rgc_resume(thread);
    rgc_unlock_and_leave(thread->heap, entered);
}

rgc_fault rgc_verify(rgc_thread *thread)
{
    uintptr_t entered = begin_inspection(thread);
    rgc_fault fault = find_fault(thread);
    end_inspection(thread, entered);
    return fault;
}

void rgc_walk(rgc_thread *thread, rgc_object_visitor visit, void *context)
{
    uintptr_t entered = begin_inspection(thread);
    rgc_space_walk(thread->heap, visit, context);
    end_inspection(thread, entered);
}

void *rgc_find_object(rgc_thread *thread, const void *address)
{
    uintptr_t entered = begin_inspection(thread);
    uintptr_t object = rgc_space_find(thread->heap, (uintptr_t)address - RGC_INTERIOR_BIAS);
    end_inspection(thread, entered);
    return (void *)object;
}
