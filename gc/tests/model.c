#include "model.h"

#include <stdlib.h>
#include <string.h>

heap_model model;

static size_t children_of(const model_object *object)
{
    return reference_count(object->shape, object->length);
}

// Every shape has room for this just before ELEMENTS_OFFSET, where its contents start.
static uint32_t *number_in(void *address)
{
    return (uint32_t *)elements(address) - 1;
}

static bool is_filled_with(const uint8_t *bytes, size_t size, uint8_t filling)
{
    return size == 0 || (bytes[0] == filling && memcmp(bytes, bytes + 1, size - 1) == 0);
}

// The runtime may put any bits in the word before an object, but for the collector's one.
static uint8_t header_filling(const model_object *object)
{
    return object->filling | 1;
}

void model_add(uint16_t number, void *address, shape of, uint32_t length, uint8_t filling)
{
    uint8_t *contents = elements(address);
    size_t size = extent_of(of, length) - ELEMENTS_OFFSET;
    uint8_t *header = (uint8_t *)address - RGC_HEADER_SIZE;
    require((uintptr_t)address % RGC_GRANULE == 0);
    require(is_filled_with(contents, size, 0) && is_filled_with(header, RGC_HEADER_SIZE, 0));

    require(*number_in(address) == 0);
    *number_in(address) = number;

    model_object *object = &model.objects[number];
    *object = (model_object){.address = address, .shape = of, .length = length, .filling = filling};
    object->registrations = COLLECTS && (of == FINALIZABLE || of == CRITICAL);
    object->children = calloc(children_of(object) + 1, sizeof *object->children);
    memset(contents, filling, size);
    memset(header, header_filling(object), RGC_HEADER_SIZE - (RGC_HEADER_SIZE > 0));
    for (size_t index = 0; index < children_of(object); index++) {
        *reference_at(address, of, index) = NULL;
    }
}

// --- Collecting

static void mark(uint16_t number) // NOLINT(misc-no-recursion): as deep as MODEL_OBJECTS at most
{
    model_object *object = &model.objects[number];
    if (number == NONE || object->marked) {
        return;
    }
    object->marked = true;
    for (size_t index = 0, count = children_of(object); index < count; index++) {
        mark(object->children[index]);
    }
}

static bool is_marked(uint16_t number)
{
    return model.objects[number].marked;
}

static void mark_through_dependents(void)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t index = 0; index < MODEL_HANDLES; index++) {
            const model_handle *handle = &model.handles[index];
            if (is_marked(handle->target) && handle->secondary != NONE &&
                !is_marked(handle->secondary)) {
                mark(handle->secondary);
                changed = true;
            }
        }
    }
}

static void mark_roots(rgc_collection_kind kind)
{
    for (size_t index = 0; index < ROOT_COUNT; index++) {
        mark(model.roots[index]);
    }
    for (size_t index = 0; index < MODEL_HANDLES; index++) {
        rgc_handle_kind handle_kind = model.handles[index].kind;
        if (handle_kind == RGC_HANDLE_STRONG || handle_kind == RGC_HANDLE_PINNED) {
            mark(model.handles[index].target);
        }
    }
    for (size_t number = 1; number < MODEL_OBJECTS; number++) {
        const model_object *object = &model.objects[number];
        if (object->queued > 0 || (kind == RGC_MINOR && object->old)) {
            mark((uint16_t)number);
        }
    }
}

static void clear_dead(rgc_handle_kind kind)
{
    for (size_t index = 0; index < MODEL_HANDLES; index++) {
        model_handle *handle = &model.handles[index];
        if (handle->kind == kind && !is_marked(handle->target)) {
            handle->target = NONE;
            handle->secondary = NONE;
        }
    }
}

static void queue_finalizers(void)
{
    for (size_t number = 1; number < MODEL_OBJECTS; number++) {
        model_object *object = &model.objects[number];
        if (!object->marked && object->registrations > 0) {
            object->queued += object->registrations - object->suppressed;
            object->registrations = 0;
            object->suppressed = false;
        }
    }
    mark_roots(RGC_FULL);
}

static void anchor_objects(void)
{
    for (size_t number = 1; number < MODEL_OBJECTS; number++) {
        model.objects[number].is_anchored = model.objects[number].is_pinned;
    }
    for (size_t index = 0; index < ROOT_COUNT; index++) {
        model.objects[model.roots[index]].is_anchored = true;
    }
    for (size_t index = 0; index < MODEL_HANDLES; index++) {
        if (model.handles[index].kind == RGC_HANDLE_PINNED) {
            model.objects[model.handles[index].target].is_anchored = true;
        }
    }
}

void model_collect(rgc_collection_kind kind)
{
    anchor_objects();
    mark_roots(kind);
    mark_through_dependents();
    clear_dead(RGC_HANDLE_SHORT_WEAK);
    queue_finalizers();
    mark_through_dependents();
    clear_dead(RGC_HANDLE_LONG_WEAK);
    clear_dead(RGC_HANDLE_DEPENDENT);
    for (size_t number = 1; number < MODEL_OBJECTS; number++) {
        model_object *object = &model.objects[number];
        if (object->address != NULL && !object->marked) {
            free(object->children);
            *object = (model_object){0};
            model.freed_objects++;
        }
        object->old = object->marked;
        object->marked = false;
    }
    model.collections++;
}

static void follow_move(void *context, void *address, size_t slot_size)
{
    (void)context, (void)slot_size;
    uint32_t number = *number_in(address);
    require(number < MODEL_OBJECTS);
    model_object *object = &model.objects[number];
    if (number != NONE && object->address != address) {
        require(object->address != NULL && !object->is_anchored);
        require(rgc_get_config(rig.heap)->compacts);
        object->address = address;
        model.moves++;
    }
}

void model_follow_moves(void)
{
    rgc_walk(&rig.thread, follow_move, NULL);
}

// --- Comparing

static void compare_contents(const model_object *object)
{
    const uint8_t *cursor = elements(object->address);
    for (size_t index = 0, count = children_of(object); index < count; index++) {
        void **place = reference_at(object->address, object->shape, index);
        require(is_filled_with(cursor, (size_t)((uint8_t *)place - cursor), object->filling));
        require(*place == model.objects[object->children[index]].address);
        cursor = (const uint8_t *)(place + 1);
    }
    const uint8_t *end = (uint8_t *)object->address + extent_of(object->shape, object->length);
    require(is_filled_with(cursor, (size_t)(end - cursor), object->filling));
    require(is_filled_with((uint8_t *)object->address - RGC_HEADER_SIZE,
                           RGC_HEADER_SIZE - (RGC_HEADER_SIZE > 0), header_filling(object)));
    require(!is_array(object->shape) || ((rgc_object *)object->address)->length == object->length);
}

typedef struct census {
    void *addresses[MODEL_OBJECTS];
    size_t count;
    size_t bytes;
} census;

static void count_object(void *context, void *object, size_t slot_size)
{
    census *found = context;
    require(found->count < MODEL_OBJECTS);
    found->addresses[found->count++] = object;
    found->bytes += slot_size;
}

static int by_address(const void *first, const void *second)
{
    uintptr_t left = *(const uintptr_t *)first;
    uintptr_t right = *(const uintptr_t *)second;
    return (left > right) - (left < right);
}

static void compare_handles(void)
{
    uint64_t count = 0;
    for (size_t index = 0; index < MODEL_HANDLES; index++) {
        const model_handle *entry = &model.handles[index];
        if (entry->handle != NULL) {
            require(rgc_handle_get_kind(entry->handle) == entry->kind);
            require(rgc_handle_get(entry->handle) == model.objects[entry->target].address);
            require(rgc_handle_get_secondary(entry->handle) ==
                    model.objects[entry->secondary].address);
            count++;
        }
    }
    require(statistics().handles == count);
}

void model_compare(void)
{
    census found = {0};
    rgc_walk(&rig.thread, count_object, &found);
    qsort(found.addresses, found.count, sizeof(void *), by_address);
    size_t count = 0;
    uint64_t queued = 0;
    for (size_t number = 1; number < MODEL_OBJECTS; number++) {
        const model_object *object = &model.objects[number];
        if (object->address != NULL) {
            require(bsearch(&object->address, found.addresses, found.count, sizeof(void *),
                            by_address) != NULL);
            require(rgc_is_old(rig.heap, object->address) == (RGC_GENERATIONS && object->old));
            compare_contents(object);
            queued += object->queued;
            count++;
        }
    }
    require(found.count == count);
    rgc_statistics totals;
    rgc_get_exact_statistics(&rig.thread, &totals);
    require(totals.used_bytes == found.bytes && totals.freed_objects == model.freed_objects);
    require(totals.collections == model.collections && totals.pending_finalizers == queued);
    require(totals.committed_bytes == rig.held_bytes);
    require(rgc_verify(&rig.thread).message == NULL);
    compare_handles();
}

void model_clear(void)
{
    for (size_t number = 1; number < MODEL_OBJECTS; number++) {
        free(model.objects[number].children);
    }
    memset(&model, 0, sizeof model);
}
