#include "compare.h"

#include <rigel/stackwalk_hijack.h>

#include <stdio.h>

enum {
    TINY_CACHE_SIZE = 4096,
    LARGEST_SMALL_BUFFER = 24,
    LARGE_BUFFER = 1024,
};

#define CONSERVATIVE_FAULTS (KIND(KIND_FAULT_UNRECORDED) | KIND(KIND_FAULT_OF_UNKNOWN_KIND))

// With no cache, with one that is always overflowing, and with a whole one.
static stackwalk_walker walkers[3];

void compare_start(void)
{
    process_init_walker(&walkers[0], 0);
    process_init_walker(&walkers[1], TINY_CACHE_SIZE);
    process_init_walker(&walkers[2], STACKWALK_CACHE_SIZE);
}

static void print_roots(const char *title, const root_list *list)
{
    for (size_t index = 0; index < list->count; index++) {
        stackwalk_root root = list->roots[index];
        printf("%s: slot %p, flags %u, value %p\n", title, (void *)root.slot, root.flags,
               *root.slot);
    }
}

__attribute__((noreturn)) static void fail_scan(stackwalk_walk walk, const char *reason)
{
    uint64_t image_start = process.methods.records.address;
    for (stackwalk_frame frame; stackwalk_next_frame(&walk, &frame);) {
        printf("frame: pc %#lx, sp %#lx, body %u, stop %u\n", frame.pc - image_start, frame.sp,
               frame.body, frame.stop);
    }
    process_fail("%s", reason);
}

static stackwalk_result gather_with(root_list *list, stackwalk_walk walk, stackwalk_walker *walker,
                                    size_t capacity)
{
    walk.walker = walker;
    gather_our_roots(list, &walk, capacity);
    return walk.result;
}

static bool results_equal(stackwalk_result first, stackwalk_result second)
{
    return first.precise_frames == second.precise_frames &&
           first.conservative_frames == second.conservative_frames &&
           first.conservative_words == second.conservative_words &&
           first.fallback.status == second.fallback.status &&
           first.failure.status == second.failure.status;
}

static void check_every_form(const root_list *ours, const stackwalk_walk *start,
                             stackwalk_result result)
{
    static root_list again;
    static size_t turn;
    size_t capacities[] = {0, 1 + turn++ % LARGEST_SMALL_BUFFER, LARGE_BUFFER};
    for (size_t walker = 0; walker < sizeof walkers / sizeof walkers[0]; walker++) {
        for (size_t form = 0; form < sizeof capacities / sizeof capacities[0]; form++) {
            stackwalk_result other =
                gather_with(&again, *start, &walkers[walker], capacities[form]);
            if (!root_lists_equal(ours, &again) || !results_equal(result, other)) {
                printf("walker %zu, capacity %zu\n", walker, capacities[form]);
                print_roots("first", ours);
                print_roots("again", &again);
                fail_scan(*start, "two forms of our walk differ");
            }
        }
    }
}

kind_set gather_checked_roots(root_list *ours, const stackwalk_walk *start)
{
    stackwalk_result result = gather_with(ours, *start, &walkers[0], 0);
    if (result.failure.status) {
        fail_scan(*start, stackwalk_status_message(result.failure.status));
    }
    check_every_form(ours, start, result);
    for (size_t index = 0; index < ours->count; index++) {
        stackwalk_root root = ours->roots[index];
        if (*root.slot == JUNK && !(root.flags & STACKWALK_ROOT_CONSERVATIVE)) {
            fail_scan(*start, "a precise root holds junk");
        }
    }
    kind_set kinds = classify_walk(*start, ours);
    // Only an unsafe stop, a fault that GCInfo cannot answer for, or a dispatch stub's arguments
    // may be conservative.
    uint32_t allowed = kinds & KIND(KIND_DISPATCH) ? STACKWALK_STUB_FRAME : GCINFO_OK;
    bool is_unsafe =
        start->stop == STACKWALK_INTERRUPTED && !stackwalk_is_safe_stop(start->walker, start->pc);
    uint64_t most_frames = is_unsafe ? 1 + (allowed != GCINFO_OK) : 0;
    bool is_as_expected = result.conservative_frames <= most_frames &&
                          result.fallback.status == (is_unsafe ? STACKWALK_UNSAFE_STOP : allowed);
    if (kinds & CONSERVATIVE_FAULTS) {
        // A fault in a funclet also covers the frames up to its parent's.
        most_frames += kinds & KIND(KIND_FAULT_IN_HANDLER) ? result.conservative_frames : 1;
        is_as_expected =
            result.conservative_frames > 0 && result.conservative_frames <= most_frames;
    }
    if (!is_as_expected) {
        fail_scan(*start, stackwalk_status_message(result.fallback.status));
    }
    return kinds | (is_unsafe ? KIND(KIND_UNSAFE_STOP) : 0);
}

// --- Where stock is wrong: see fixtures/stock-defects.md

static bool is_covered(const root_list *ours, void **slot)
{
    for (size_t index = 0; index < ours->count; index++) {
        if (ours->roots[index].slot == slot &&
            (ours->roots[index].flags & STACKWALK_ROOT_CONSERVATIVE)) {
            return true;
        }
    }
    return false;
}

// For a root that only one of the walks reports. Returns no kind if nothing explains that.
static kind_set explain_root(const root_list *ours, stackwalk_walk walk, kind_set kinds,
                             stackwalk_root root)
{
    if ((kinds & CONSERVATIVE_FAULTS) && is_covered(ours, root.slot)) {
        return kinds & CONSERVATIVE_FAULTS;
    }
    switch (stackwalk_stock_find_defect(&walk, root.slot)) {
    case STACKWALK_DEFECT_FAULT_UNTRACKED:
        return KIND(KIND_FAULT_UNTRACKED) | (*root.slot == JUNK ? KIND(KIND_STOCK_JUNK) : 0);
    case STACKWALK_DEFECT_FAULT_OFFSET:
        return KIND(KIND_FAULT_OFFSET);
    case STACKWALK_DEFECT_HIJACK_IN_DISPATCH: {
        bool is_code = (uintptr_t)*root.slot - process.image.text.address < process.image.text.size;
        return is_code ? KIND(KIND_HIJACK_IN_DISPATCH) : 0;
    }
    case STACKWALK_NO_DEFECT:
    default:
        return 0;
    }
}

kind_set compare_with_stock(const root_list *ours, const stackwalk_walk *start, kind_set kinds)
{
    static root_list only[2]; // ours, and the stock walk's
    normalise_roots(&only[0], ours, start->thread);
    gather_stock_roots(&only[1], start->thread);
    if (root_lists_equal(&only[0], &only[1])) {
        return 0;
    }
    remove_common_roots(&only[0], &only[1]);
    kind_set defects = 0;
    for (size_t side = 0; side < sizeof only / sizeof only[0]; side++) {
        for (size_t index = 0; index < only[side].count; index++) {
            kind_set defect = explain_root(ours, *start, kinds, only[side].roots[index]);
            if (!defect) {
                print_roots("only ours", &only[0]);
                print_roots("only stock", &only[1]);
                fail_scan(*start, "our roots and the stock walk's differ");
            }
            defects |= defect;
        }
    }
    return defects;
}
