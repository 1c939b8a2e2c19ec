#include "heap/damage.h"

#include "support/progress.h"

const char *why_no_object(heap *objects, uint64_t address)
{
    if (!heap_is_bad_reference(objects, address)) {
        return "points into a part of the heap that cannot be read";
    }
    if (heap_find_containing(objects, address) != NO_OBJECT) {
        return "points inside an object";
    }
    if (!process_bytes_from(objects->target, address).data) {
        return "points to memory that the core does not have";
    }
    return "points to no object";
}

static uint64_t check_objects(heap *objects, damage_visitor visit, void *context)
{
    uint64_t checked = 0;
    for (uint32_t number = 0; number < heap_object_count(objects); number++) {
        progress_step("Checking references", number, heap_object_count(objects));
        heap_object object = heap_object_at(objects, number);
        uint64_t count = reference_count(object);
        for (uint64_t position = 0; position < count; position++) {
            uint64_t value = reference_at(object, position);
            checked += value != 0;
            if (value != 0 && heap_find(objects, value) == NO_OBJECT &&
                heap_is_bad_reference(objects, value)) {
                visit(context, &(heap_damage){"reference", object.address, value,
                                              reference_offset(object, position), number,
                                              .reason = why_no_object(objects, value)});
            }
        }
    }
    return checked;
}

static void check_handle(heap *objects, const heap_handle *handle, uint64_t value,
                         damage_visitor visit, void *context)
{
    if (heap_is_bad_reference(objects, value)) {
        visit(context, &(heap_damage){"handle", handle->address, value, .object = NO_OBJECT,
                                      .reason = why_no_object(objects, value)});
    }
}

uint64_t find_damage(snapshot *shot, damage_visitor visit, void *context)
{
    heap *objects = &shot->objects;
    for (size_t i = 0; i < objects->breaks.count; i++) {
        const heap_break *found = &objects->breaks.items[i];
        visit(context,
              &(heap_damage){"walk", found->address, .object = NO_OBJECT, .reason = found->reason});
    }
    for (size_t i = 0; i < shot->roots.count; i++) {
        const heap_root *root = &shot->roots.items[i];
        if (root->kind != ROOT_HANDLE && root->object == NO_OBJECT &&
            heap_is_bad_reference(objects, root->value)) {
            visit(context,
                  &(heap_damage){"root", root->value, root->value, .object = NO_OBJECT,
                                 .root = root, .reason = why_no_object(objects, root->value)});
        }
    }
    for (size_t i = 0; i < objects->layout.handles.count; i++) {
        const heap_handle *handle = &objects->layout.handles.items[i];
        check_handle(objects, handle, handle->target, visit, context);
        check_handle(objects, handle, handle->dependent, visit, context);
    }
    return check_objects(objects, visit, context);
}
