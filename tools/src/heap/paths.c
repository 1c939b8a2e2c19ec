#include "heap/paths.h"

#include "support/progress.h"

enum {
    // How far back along a path a type is looked for, to see that the path repeats itself.
    LONGEST_PERIOD = 16
};

static void reach(path_tree *tree, uint32_t object, uint32_t previous)
{
    tree->previous[object] = previous;
    tree->reached[tree->reached_count++] = object;
}

static bool is_avoided(const path_start_list *avoided, uint32_t object, uint32_t value)
{
    for (size_t i = 0; avoided && i < avoided->count; i++) {
        if (avoided->items[i].object == object && avoided->items[i].value == value) {
            return true;
        }
    }
    return false;
}

void find_paths(snapshot *shot, const path_start_list *avoided, uint32_t goal, path_tree *tree)
{
    uint32_t count = heap_object_count(&shot->objects);
    *tree = (path_tree){.previous = allocate_zeroed(count, sizeof(uint32_t)),
                        .reached = allocate_zeroed(count, sizeof(uint32_t))};
    memset(tree->previous, UINT8_MAX, count * sizeof(uint32_t));
    for (uint32_t i = 0; i < shot->roots.count; i++) {
        uint32_t object = shot->roots.items[i].object;
        if (object != NO_OBJECT && tree->previous[object] == NO_OBJECT &&
            !is_avoided(avoided, object, NO_OBJECT)) {
            reach(tree, object, object);
            address_map_set(&tree->roots, object, i + 1);
        }
    }
    for (uint32_t next = 0;
         next < tree->reached_count && (goal == NO_OBJECT || tree->previous[goal] == NO_OBJECT);
         next++) {
        progress_step("Following references", next, count);
        edge_list edges = edges_of(shot, tree->reached[next]);
        for (uint64_t position = 0; position < edges.count; position++) {
            uint32_t object = edge_target(shot, &edges, position);
            if (object != NO_OBJECT && tree->previous[object] == NO_OBJECT &&
                !is_avoided(avoided, tree->reached[next], object)) {
                reach(tree, object, tree->reached[next]);
            }
        }
    }
}

void path_tree_free(path_tree *tree)
{
    free(tree->previous);
    free(tree->reached);
    address_map_free(&tree->roots);
}

static const heap_root *root_holding(const snapshot *shot, const path_tree *tree, uint32_t object)
{
    return &shot->roots.items[address_map_get(&tree->roots, object) - 1];
}

void path_to(const snapshot *shot, const path_tree *tree, uint32_t object, root_path *found)
{
    found->objects.count = 0;
    VECTOR_PUSH(&found->objects, object);
    while (tree->previous[object] != object) {
        object = tree->previous[object];
        VECTOR_PUSH(&found->objects, object);
    }
    found->root = root_holding(shot, tree, object);
    VECTOR_REVERSE(&found->objects);
}

// --- Alike paths
//
// A shape is a root and a sequence of types. Shapes form a tree, in which each object's is found
// from that of the object before it in constant time.

typedef struct path_shape {
    uint32_t shorter; // the shape without its last step, or zero
    uint32_t type;
    uint32_t group;  // from 1, or zero
    bool is_statics; // each of its fields starts a shape of its own
} path_shape;

typedef struct shape_table {
    VECTOR(path_shape) shapes; // from 1
    address_map by_root;
    address_map by_step;
} shape_table;

static uint32_t add_shape(shape_table *table, path_shape shape)
{
    VECTOR_PUSH(&table->shapes, shape);
    return (uint32_t)table->shapes.count - 1;
}

static uint32_t shape_after(shape_table *table, uint32_t shorter, uint32_t type)
{
    if (table->shapes.items[shorter].is_statics) {
        return add_shape(table, (path_shape){.shorter = shorter, .type = type});
    }
    uint64_t step = (uint64_t)shorter << 32 | type;
    uint32_t shape = address_map_get(&table->by_step, step);
    if (shape) {
        return shape;
    }
    uint32_t earlier = shorter;
    for (int steps = 0; earlier && !shape && steps < LONGEST_PERIOD; steps++) {
        shape = table->shapes.items[earlier].type == type ? earlier : 0;
        earlier = table->shapes.items[earlier].shorter;
    }
    shape = shape ? shape : add_shape(table, (path_shape){.shorter = shorter, .type = type});
    address_map_set(&table->by_step, step, shape);
    return shape;
}

static uint32_t shape_of_root(shape_table *table, const heap_root *root, uint32_t type)
{
    if (root->kind == ROOT_STATIC) {
        return add_shape(table, (path_shape){.type = type, .is_statics = true});
    }
    uint64_t detail = root->kind == ROOT_HANDLE ? root->handle->kind : 0;
    detail = root->frame ? root->frame->walked.method_start : detail;
    uint64_t key = detail * (ROOT_FINALIZER_QUEUE + 1) + root->kind;
    if (!address_map_get(&table->by_root, key)) {
        address_map_set(&table->by_root, key, add_shape(table, (path_shape){.type = UINT32_MAX}));
    }
    return shape_after(table, address_map_get(&table->by_root, key), type);
}

static int compare_groups(const void *left, const void *right)
{
    const path_group *first = left;
    const path_group *second = right;
    return first->bytes != second->bytes ? compare_numbers(second->bytes, first->bytes)
                                         : compare_numbers(first->nearest, second->nearest);
}

void group_paths(snapshot *shot, const path_tree *tree, const bool *is_wanted,
                 path_group_list *groups)
{
    shape_table table = {0};
    add_shape(&table, (path_shape){0});
    uint32_t *shape_of = allocate_zeroed(heap_object_count(&shot->objects), sizeof *shape_of);
    for (uint32_t i = 0; i < tree->reached_count; i++) {
        progress_step("Comparing paths", i, tree->reached_count);
        uint32_t number = tree->reached[i];
        heap_object object = heap_object_at(&shot->objects, number);
        if (!is_wanted[object.type->number] && object.type->reference_count == 0 &&
            shot->dependents.count == 0) {
            continue;
        }
        uint32_t previous = tree->previous[number];
        shape_of[number] =
            previous == number
                ? shape_of_root(&table, root_holding(shot, tree, number), object.type->number)
                : shape_after(&table, shape_of[previous], object.type->number);
        path_shape *shape = &table.shapes.items[shape_of[number]];
        if (!is_wanted[object.type->number] || heap_is_frozen(&shot->objects, number)) {
            continue;
        }
        if (!shape->group) {
            VECTOR_PUSH(groups, (path_group){.nearest = number});
            shape->group = (uint32_t)groups->count;
        }
        groups->items[shape->group - 1].count++;
        groups->items[shape->group - 1].bytes += heap_object_size(object);
    }
    VECTOR_SORT(groups, compare_groups);
    free(shape_of);
    free(table.shapes.items);
    address_map_free(&table.by_root);
    address_map_free(&table.by_step);
}
