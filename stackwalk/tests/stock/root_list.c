#include "root_list.h"

#include <stdlib.h>

static stackwalk_root *resize(stackwalk_root *roots, size_t capacity)
{
    stackwalk_root *resized = realloc(roots, capacity * sizeof *roots);
    if (!resized) {
        process_fail("out of memory");
    }
    return resized;
}

void root_list_add(root_list *list, stackwalk_root root)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 1;
        list->roots = resize(list->roots, list->capacity);
    }
    list->roots[list->count++] = root;
}

static void add_our_root(void *list, void **slot, uint32_t flags)
{
    root_list_add(list, (stackwalk_root){slot, flags});
}

void gather_our_roots(root_list *list, stackwalk_walk *walk, size_t capacity)
{
    list->count = 0;
    if (capacity == 0) {
        stackwalk_scan(walk, add_our_root, list);
        return;
    }
    stackwalk_root *buffer = resize(NULL, capacity + 1);
    buffer[capacity].slot = NULL;
    for (size_t count; (count = stackwalk_fill(walk, buffer, capacity)) > 0;) {
        if (count > capacity || buffer[capacity].slot) {
            process_fail("a buffer of %zu roots was overrun", capacity);
        }
        for (size_t index = 0; index < count; index++) {
            root_list_add(list, buffer[index]);
        }
    }
    free(buffer);
}

typedef struct gathering {
    scan_context context;
    root_list *list;
} gathering;

static void add_stock_root(void **slot, scan_context *context, uint32_t flags)
{
    add_our_root(((gathering *)context)->list, slot, flags);
}

void gather_stock_roots(root_list *list, void *thread)
{
    gathering state = {{.thread = thread, .is_marking = true}, list};
    list->count = 0;
    stock_scan_thread(thread, add_stock_root, &state.context);
}

void normalise_roots(root_list *list, const root_list *ours, const void *thread)
{
    stackwalk_stack stack = stackwalk_stock_stack(thread);
    list->count = 0;
    for (size_t index = 0; index < ours->count; index++) {
        stackwalk_root root = ours->roots[index];
        if (stock_would_report(&stack, root)) {
            add_our_root(list, root.slot, root.flags & ~STACKWALK_ROOT_CONSERVATIVE);
        }
    }
}

static int order_roots(const void *first, const void *second)
{
    const stackwalk_root *left = first;
    const stackwalk_root *right = second;
    if (left->slot != right->slot) {
        return (uintptr_t)left->slot < (uintptr_t)right->slot ? -1 : 1;
    }
    return (int)left->flags - (int)right->flags;
}

bool root_lists_equal(const root_list *first, const root_list *second)
{
    bool is_equal = first->count == second->count;
    for (size_t index = 0; is_equal && index < first->count; index++) {
        is_equal = order_roots(&first->roots[index], &second->roots[index]) == 0;
    }
    return is_equal;
}

void remove_common_roots(root_list *first, root_list *second)
{
    qsort(first->roots, first->count, sizeof(stackwalk_root), order_roots);
    qsort(second->roots, second->count, sizeof(stackwalk_root), order_roots);
    const stackwalk_root *left = first->roots;
    const stackwalk_root *right = second->roots;
    const stackwalk_root *left_end = left + first->count;
    const stackwalk_root *right_end = right + second->count;
    first->count = second->count = 0;
    while (left < left_end || right < right_end) {
        int order = left == left_end ? 1 : right == right_end ? -1 : order_roots(left, right);
        if (order < 0) {
            first->roots[first->count++] = *left;
        } else if (order > 0) {
            second->roots[second->count++] = *right;
        }
        left += order <= 0;
        right += order >= 0;
    }
}
