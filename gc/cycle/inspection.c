// Questions about objects.
#include "mutators.h"

bool rgc_is_marked(rgc_heap *heap, const void *object)
{
    return rgc_space_is_marked(&heap->space, (uintptr_t)object);
}

bool rgc_is_old(const rgc_heap *heap, const void *object)
{
    if (!rgc_has_generations(&heap->config)) {
        return false;
    }
    // A full collection clears the marks for a while.
    uintptr_t entered = rgc_enter(heap);
    bool is_old = rgc_is_marked((rgc_heap *)heap, object);
    rgc_leave(heap, entered);
    return is_old;
}

void rgc_walk(rgc_thread *thread, rgc_object_visitor visit, void *context)
{
    uintptr_t entered = rgc_begin_inspection(thread);
    rgc_space_walk(&thread->heap->space, visit, context);
    rgc_end_inspection(thread, entered);
}

void *rgc_find_object(rgc_thread *thread, const void *address)
{
    uintptr_t entered = rgc_begin_inspection(thread);
    uintptr_t object = rgc_space_find(&thread->heap->space, (uintptr_t)address - RGC_INTERIOR_BIAS);
    rgc_end_inspection(thread, entered);
    return (void *)object;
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
    rgc_each_place(object, heap->references_flag, pass_place_on, &walk);
}
