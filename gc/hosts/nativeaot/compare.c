#include "compare.h"

#include "failure.h"

#include <rigel/stackwalk_stock.h>
#include <stdlib.h>

typedef struct root_set {
    scan_context runtime; // first, so that the stock walk hands the whole back
    stackwalk_root *roots;
    size_t count;
    size_t capacity;
} root_set;

static void add_root(void *context, void **slot, uint32_t flags)
{
    root_set *set = context;
    if (set->count == set->capacity) {
        set->capacity = 2 * set->capacity + 1;
        set->roots = realloc(set->roots, set->capacity * sizeof *set->roots);
        if (set->roots == NULL) {
            aot_fail("there is not enough memory to compare roots");
        }
    }
    set->roots[set->count++] = (stackwalk_root){slot, flags};
}

static void add_stock_root(void **slot, scan_context *runtime, uint32_t flags)
{
    add_root(runtime, slot, flags);
}

static int by_slot_and_flags(const void *first, const void *second)
{
    const stackwalk_root *left = first;
    const stackwalk_root *right = second;
    if (left->slot != right->slot) {
        return (uintptr_t)left->slot < (uintptr_t)right->slot ? -1 : 1;
    }
    // The stock walk has no flag for a conservative root.
    const uint32_t compared = STACKWALK_ROOT_INTERIOR | STACKWALK_ROOT_PINNED;
    return (int)(left->flags & compared) - (int)(right->flags & compared);
}

static bool contains(const root_set *set, const stackwalk_root *root)
{
    return set->count != 0 &&
           bsearch(root, set->roots, set->count, sizeof *root, by_slot_and_flags) != NULL;
}

static void sort(root_set *set)
{
    if (set->count != 0) {
        qsort(set->roots, set->count, sizeof *set->roots, by_slot_and_flags);
    }
}

// The stock walk drops what cannot lead to an object.
static bool is_filtered_by_stock(const stackwalk_walk *walk, stackwalk_root root)
{
    uintptr_t value = (uintptr_t)*root.slot;
    bool is_in_stack = value - walk->stack.address < walk->stack.size;
    return ((root.flags & STACKWALK_ROOT_INTERIOR) && is_in_stack) ||
           ((root.flags & STACKWALK_ROOT_CONSERVATIVE) && value < g_lowest_address);
}

static bool is_stock_defect(stackwalk_walk start, stackwalk_root root)
{
    return stackwalk_stock_find_defect(&start, root.slot) != STACKWALK_NO_DEFECT;
}

// The runtime stops threads only where GCInfo is exact, so only a fault makes a whole frame
// conservative. A word that we report so stands for whatever the stock walk says of it.
static bool is_covered(const stackwalk_result *result, const root_set *ours, stackwalk_root root)
{
    root.flags = STACKWALK_ROOT_INTERIOR | STACKWALK_ROOT_PINNED;
    return result->conservative_frames > 0 && contains(ours, &root);
}

__attribute__((noreturn)) static void report_difference(const char *finder, stackwalk_root root)
{
    aot_fail("only %s found the root at %p, which holds %p and has flags %u", finder,
             (void *)root.slot, *root.slot, root.flags);
}

void aot_compare_with_stock(const stackwalk_walk *start, stock_scanner scan_stock)
{
    root_set ours = {0};
    stackwalk_walk walk = *start;
    stackwalk_scan(&walk, add_root, &ours);
    if (walk.result.failure.status) {
        aot_fail("a stack walk failed at %p: %s", (void *)(uintptr_t)walk.result.failure.address,
                 stackwalk_status_message(walk.result.failure.status));
    }
    root_set theirs = {.runtime = {.thread = start->thread, .is_marking = true}};
    scan_stock(start->thread, add_stock_root, &theirs.runtime);
    sort(&ours);
    sort(&theirs);
    for (size_t index = 0; index < theirs.count; index++) {
        stackwalk_root root = theirs.roots[index];
        if (!contains(&ours, &root) && !is_covered(&walk.result, &ours, root) &&
            !is_stock_defect(*start, root)) {
            report_difference("the stock walk", root);
        }
    }
    for (size_t index = 0; index < ours.count; index++) {
        stackwalk_root root = ours.roots[index];
        bool is_in_covered_frame =
            walk.result.conservative_frames > 0 && (root.flags & STACKWALK_ROOT_CONSERVATIVE);
        if (!contains(&theirs, &root) && !is_filtered_by_stock(start, root) &&
            !is_in_covered_frame && !is_stock_defect(*start, root)) {
            report_difference("our walk", root);
        }
    }
    free(ours.roots);
    free(theirs.roots);
}
