// Scans the machine's stack in every form that the walker offers.
#include "machine.h"

#include <stdlib.h>

void root_list_add(void *context, void **slot, uint32_t flags)
{
    root_list *list = context;
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 1;
        list->roots = reallocarray(list->roots, list->capacity, sizeof *list->roots);
    }
    list->roots[list->count++] = (stackwalk_root){slot, flags};
}

static bool same_error(gcinfo_error first, gcinfo_error second)
{
    return first.status == second.status && first.address == second.address;
}

static bool same_result(const stackwalk_result *first, const stackwalk_result *second)
{
    return first->precise_frames == second->precise_frames &&
           first->conservative_frames == second->conservative_frames &&
           first->conservative_words == second->conservative_words &&
           same_error(first->fallback, second->fallback) &&
           same_error(first->failure, second->failure);
}

static bool same_roots(const root_list *first, const root_list *second)
{
    for (size_t index = 0; index < first->count && first->count == second->count; index++) {
        if (first->roots[index].slot != second->roots[index].slot ||
            first->roots[index].flags != second->roots[index].flags) {
            return false;
        }
    }
    return first->count == second->count;
}

static void fill_list(stackwalk_walk *walk, root_list *list, size_t capacity)
{
    // Of exactly that size, so that the sanitizer sees a write past it.
    stackwalk_root *buffer = malloc(capacity * sizeof *buffer);
    for (size_t count; (count = stackwalk_fill(walk, buffer, capacity)) > 0;) {
        for (size_t index = 0; index < count; index++) {
            root_list_add(list, buffer[index].slot, buffer[index].flags);
        }
    }
    free(buffer);
}

static void check_conservative_count(const machine *vm, const stackwalk_result *result)
{
    uint64_t words = 0;
    for (size_t index = 0; index < vm->roots.count; index++) {
        words += (vm->roots.roots[index].flags & STACKWALK_ROOT_CONSERVATIVE) != 0;
    }
    if (words != result->conservative_words || (words > 0 && !result->fallback.status)) {
        machine_fail(vm, "the result does not account for the conservative roots");
    }
}

stackwalk_result machine_scan(machine *vm, const stackwalk_context *context)
{
    static const size_t capacities[] = {0, 1, 0, 7, 0, 19, 0, 256}; // zero: the callback form
    static size_t turn;
    size_t capacity = capacities[turn++ % (sizeof capacities / sizeof capacities[0])];

    stackwalk_walk slow;
    vm->roots.count = vm->other_roots.count = 0;
    stackwalk_begin(&slow, &vm->uncached_walker, &vm->stack, context);
    stackwalk_scan(&slow, root_list_add, &vm->roots);
    check_conservative_count(vm, &slow.result);

    stackwalk_walk fast;
    stackwalk_begin(&fast, &vm->walker, &vm->stack, context);
    if (capacity == 0) {
        stackwalk_scan(&fast, root_list_add, &vm->other_roots);
    } else {
        fill_list(&fast, &vm->other_roots, capacity);
    }
    bool agree =
        same_roots(&vm->roots, &vm->other_roots) && same_result(&slow.result, &fast.result);
    if (!agree && !(vm->is_damaged && vm->cpu.cpu == GCINFO_X64)) {
        machine_fail(vm, "the cache or the buffer form differs from the slow path");
    }
    return slow.result;
}

stackwalk_result machine_collect(machine *vm, const stackwalk_context *context, bool moves)
{
    stackwalk_result result = machine_scan(vm, context);
    const char *problem = heap_collect(&vm->memory, vm->roots.roots, vm->roots.count, moves);
    if (problem) {
        machine_fail(vm, problem);
    }
    return result;
}
