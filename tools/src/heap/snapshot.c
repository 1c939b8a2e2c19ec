#include "heap/snapshot.h"

enum {
    // In the cell of a class whose statics have not been set up yet.
    CELL_IS_UNINITIALIZED = 1,
    INLINED_NODE_NEXT = 8,
    MOST_MODULES = 64, // with inlined thread statics
    EXCEPTION_MESSAGE = 8,
    LONGEST_MESSAGE = 1000,
};

static void add_root(snapshot *shot, heap_root root)
{
    if (root.value != 0) {
        root.object = heap_find(&shot->objects, root.value);
        VECTOR_PUSH(&shot->roots, root);
    }
}

// The compiler gives such an object a type that has only a size and references, and no name.
static void add_statics(snapshot *shot, heap_root root, const char *name)
{
    heap_type *type = type_from_word(&shot->objects.types, process_word(&shot->target, root.value));
    if (type && !type->component_size) {
        type->name = name;
    }
    add_root(shot, root);
}

static uint64_t read_pointer(void *file, uint64_t address)
{
    return binary_pointer(file, address);
}

// The module lists a relative pointer to a cell for each class that has static references.
static void add_static_roots(snapshot *shot)
{
    program *app = shot->target.app;
    gcinfo_section cells = {0};
    gcinfo_find_section(binary_bytes_from(&app->file, app->module.address),
                        GCINFO_SECTION_GC_STATICS, read_pointer, &app->file, &cells);
    gcinfo_bytes pointers = binary_bytes(&app->file, cells.address, cells.size);
    for (uint64_t offset = 0; offset < pointers.size; offset += sizeof(int32_t)) {
        heap_root root = {.kind = ROOT_STATIC, .cell = bytes_relative_pointer(pointers, offset)};
        root.value = process_word(&shot->target, root.cell + shot->target.slide);
        if (!(root.value & CELL_IS_UNINITIALIZED)) {
            add_statics(shot, root, "(static fields)");
        }
    }
}

static void add_thread_static_roots(snapshot *shot, const thread *owner)
{
    heap_root root = {.kind = ROOT_THREAD_STATIC, .owner = owner};
    uint64_t node = owner->record->inlined_statics;
    for (unsigned count = 0; node && count < MOST_MODULES; count++) {
        root.value = process_word(&shot->target, node);
        add_statics(shot, root, "(thread-static fields)");
        node = process_word(&shot->target, node + INLINED_NODE_NEXT);
    }
    root.value = owner->record->statics;
    add_root(shot, root);
}

uint32_t object_of_stack_root(heap *objects, const stack_root *root)
{
    return root->flags & STACKWALK_ROOT_INTERIOR ? heap_find_containing(objects, root->value)
                                                 : heap_find(objects, root->value);
}

// An interior pointer may point anywhere.
bool is_bad_stack_root(heap *objects, const stack_root *root)
{
    return !(root->flags & STACKWALK_ROOT_INTERIOR) && heap_is_bad_reference(objects, root->value);
}

static void add_stack_roots(snapshot *shot, const thread *owner)
{
    const thread_frame *frame = owner->frames.items;
    size_t frames_left = owner->frames.count;
    for (size_t i = 0; i < owner->roots.count; i++) {
        for (; frames_left > 0 && i >= frame->first_root + frame->root_count; frames_left--) {
            frame++;
        }
        const stack_root *found = &owner->roots.items[i];
        heap_root root = {ROOT_STACK,     object_of_stack_root(&shot->objects, found),
                          found->value,   .on_stack = found,
                          .owner = owner, .frame = frames_left ? frame : NULL};
        if (root.object != NO_OBJECT || is_bad_stack_root(&shot->objects, found)) {
            VECTOR_PUSH(&shot->roots, root);
        }
    }
}

static int compare_edges(const void *left, const void *right)
{
    return compare_numbers(((const dependent_edge *)left)->from,
                           ((const dependent_edge *)right)->from);
}

static void add_handles(snapshot *shot)
{
    heap *objects = &shot->objects;
    for (size_t i = 0; i < objects->layout.handles.count; i++) {
        const heap_handle *handle = &objects->layout.handles.items[i];
        dependent_edge edge = {heap_find(objects, handle->target),
                               heap_find(objects, handle->dependent)};
        if (handle->kind == HANDLE_STRONG || handle->kind == HANDLE_PINNED ||
            handle->kind == HANDLE_COUNTED) {
            add_root(shot,
                     (heap_root){.kind = ROOT_HANDLE, .value = handle->target, .handle = handle});
        } else if (edge.from != NO_OBJECT && edge.to != NO_OBJECT) {
            VECTOR_PUSH(&shot->dependents, edge);
        }
    }
    VECTOR_SORT(&shot->dependents, compare_edges);
}

static void for_each_managed_thread(snapshot *shot, void (*visit)(snapshot *, const thread *))
{
    for (size_t i = 0; i < shot->threads.threads.count; i++) {
        if (shot->threads.threads.items[i].record) {
            visit(shot, &shot->threads.threads.items[i]);
        }
    }
}

void snapshot_open(snapshot *shot, program *app, const char *core_path, bool counts_only)
{
    memset(shot, 0, sizeof *shot);
    process_open(&shot->target, app, core_path);
    list_runtime_threads(&shot->target, &shot->threads.records);
    heap_read(&shot->objects, &shot->target, &shot->threads.records, !counts_only);
    // Even counts need the objects that hold statics to be named.
    list_threads(&shot->target, &shot->threads);
    add_static_roots(shot);
    for_each_managed_thread(shot, add_thread_static_roots);
    if (counts_only) {
        shot->roots.count = 0;
        return;
    }
    walk_threads(&shot->target, &shot->threads);
    for_each_managed_thread(shot, add_stack_roots);
    add_handles(shot);
    const address_list *queue = &shot->objects.layout.finalizer_queue;
    for (size_t i = 0; i < queue->count; i++) {
        add_root(shot, (heap_root){.kind = ROOT_FINALIZER_QUEUE, .value = queue->items[i]});
    }
}

void snapshot_close(snapshot *shot)
{
    free(shot->roots.items);
    free(shot->dependents.items);
    heap_free(&shot->objects);
    thread_list_free(&shot->threads);
    process_close(&shot->target);
}

const char *snapshot_heap_fault(const snapshot *shot)
{
    return shot->objects.layout.collector
               ? NULL
               : "no collector's records are there: the core is incomplete, or the process "
                 "ran on another collector than Microsoft's or Rigel's, or on Rigel 0.1.0";
}

const char *exception_message(heap *objects, uint32_t exception)
{
    uint32_t number = heap_find(
        objects, object_field(heap_object_at(objects, exception), EXCEPTION_MESSAGE, WORD_SIZE));
    if (number == NO_OBJECT || !is_string(heap_object_at(objects, number).type)) {
        return NULL;
    }
    return string_text(heap_object_at(objects, number), LONGEST_MESSAGE);
}

void add_dependent_edges(const snapshot *shot, uint32_t number, edge_list *edges)
{
    const dependent_edge *first = shot->dependents.items;
    const dependent_edge *end = first + shot->dependents.count;
    if (number < first->from || number > end[-1].from) {
        return;
    }
    for (size_t count = shot->dependents.count; count > 1; count -= count / 2) {
        first += first[count / 2 - 1].from < number ? count / 2 : 0;
    }
    edges->dependents = first;
    // The search for the end is binary too, as a depth-first search asks once for each edge.
    for (size_t count = (size_t)(end - first); count > 1; count -= count / 2) {
        first += first[count / 2].from == number ? count / 2 : 0;
    }
    edges->count += first->from == number ? (uint64_t)(first - edges->dependents) + 1 : 0;
}
