#include "compare.h"

#include <rigel/stackwalk_hijack.h>

#include <stdio.h>

enum {
    TINY_CACHE_SIZE = 4096,
    LARGEST_SMALL_BUFFER = 24,
    LARGE_BUFFER = 1024,
};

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
    // Only an unsafe stop, or a dispatch stub's arguments, may be conservative.
    uint32_t allowed = kinds & KIND(KIND_DISPATCH) ? STACKWALK_STUB_FRAME : GCINFO_OK;
    bool is_unsafe =
        start->stop == STACKWALK_INTERRUPTED && !stackwalk_is_safe_stop(start->walker, start->pc);
    uint64_t most_frames = is_unsafe ? 1 + (allowed != GCINFO_OK) : 0;
    if (result.conservative_frames > most_frames ||
        result.fallback.status != (is_unsafe ? STACKWALK_UNSAFE_STOP : allowed)) {
        fail_scan(*start, stackwalk_status_message(result.fallback.status));
    }
    return kinds | (is_unsafe ? KIND(KIND_UNSAFE_STOP) : 0);
}

// --- Where stock is wrong: see fixtures/stock-defects.md

static bool has_ranges(uint64_t pc)
{
    gcinfo_function method;
    gcinfo_header header;
    return gcinfo_find_method(&process.methods, pc, &method).status ||
           gcinfo_read_header(&method.blob, &header).status || header.range_count > 0;
}

// fault-untracked
static bool is_in_faulted_frame(stackwalk_walk walk, uint64_t slot)
{
    for (stackwalk_frame frame; stackwalk_next_frame(&walk, &frame);) {
        if (frame.stop == STACKWALK_FAULTED && slot >= frame.sp && slot < walk.sp) {
            return !has_ranges(frame.pc);
        }
    }
    return false;
}

static kind_set explain_stock_root(const stackwalk_walk *start, kind_set kinds, stackwalk_root root)
{
    if (is_in_faulted_frame(*start, (uintptr_t)root.slot)) {
        return KIND(KIND_FAULT_UNTRACKED) | (*root.slot == JUNK ? KIND(KIND_STOCK_JUNK) : 0);
    }
    // hijack-in-dispatch: the register holds the address of the resolved method.
    bool is_resolved_target =
        (kinds & KIND(KIND_RETURNED_TO_DISPATCH)) && (uint8_t *)root.slot == start->locations[0] &&
        (uintptr_t)*root.slot - process.image.text.address < process.image.text.size;
    return is_resolved_target ? KIND(KIND_HIJACK_IN_DISPATCH) : 0;
}

kind_set compare_with_stock(const root_list *ours, const stackwalk_walk *start, kind_set kinds)
{
    static root_list only_ours;
    static root_list only_stock;
    normalise_roots(&only_ours, ours, start->thread);
    gather_stock_roots(&only_stock, start->thread);
    if (root_lists_equal(&only_ours, &only_stock)) {
        return 0;
    }
    remove_common_roots(&only_ours, &only_stock);
    bool is_explained = only_ours.count == 0;
    kind_set defects = 0;
    for (size_t index = 0; index < only_stock.count; index++) {
        kind_set defect = explain_stock_root(start, kinds, only_stock.roots[index]);
        is_explained &= defect != 0;
        defects |= defect;
    }
    if (!is_explained) {
        print_roots("only ours", &only_ours);
        print_roots("only stock", &only_stock);
        fail_scan(*start, "our roots and the stock walk's differ");
    }
    return defects;
}
