// Scans every thread of a stopped world.
#include "kernel.h"

typedef struct root_scan {
    stackwalk_visitor visit;
    void *context;
} root_scan;

static void walk_stack(const root_scan *scan, const stackwalk_stack *stack,
                       const stackwalk_context *context)
{
    stackwalk_walk walk;
    stackwalk_begin(&walk, &rgc_kernel.program.walker, stack, context);
    stackwalk_scan(&walk, scan->visit, scan->context);

    rgc_kernel_scans *totals = &rgc_kernel.scans;
    totals->precise_frames += walk.result.precise_frames;
    totals->conservative_frames += walk.result.conservative_frames;
    totals->conservative_words += walk.result.conservative_words;
    if (rgc_kernel.is_hurried) {
        totals->hurried_conservative_words += walk.result.conservative_words;
    }
    if (walk.result.fallback.status) {
        totals->fallback = walk.result.fallback;
    }
}

// In an entry point, the C frames may hold a new object; the managed ones have a context of their
// own, so only those C frames need be conservative.
static void scan_interrupted(const root_scan *scan, rgc_kernel_thread *thread)
{
    stackwalk_registers *caller = thread->allocator.caller;
    stackwalk_stack stack = thread->stack;
    rgc_kernel.scans.interrupted_threads++;
    if (caller != NULL && caller->pc != (uintptr_t)rgc_kernel_trampoline) {
        walk_stack(scan, &stack, &(stackwalk_context){.saved = caller, .stop = STACKWALK_AT_CALL});
        stack.size = (uintptr_t)caller - stack.address;
    }
    walk_stack(scan, &stack, &thread->stopped);
}

static void scan_reported_frames(const root_scan *scan, const rgc_kernel_thread *thread)
{
    for (rgc_reported_frame *frame = thread->reported_frames; frame != NULL; frame = frame->next) {
        for (uint32_t index = 0; index < frame->count; index++) {
            scan->visit(scan->context, &frame->slots[index],
                        frame->are_interior ? STACKWALK_ROOT_INTERIOR : 0);
        }
    }
}

static void scan_thread(const root_scan *scan, rgc_kernel_thread *thread)
{
    stackwalk_unhijack(&thread->hijack);
    if (thread->stopped.stop == STACKWALK_INTERRUPTED) {
        scan_interrupted(scan, thread);
    } else if (thread->stopped.saved != RGC_NOT_IN_MANAGED_CODE) {
        walk_stack(scan, &thread->stack, &thread->stopped);
    }
    scan_reported_frames(scan, thread);
}

// Marking may ask for pages, from a hook that must still find itself in a critical region.
static void scan_collector(rgc_kernel_thread *thread, void *scan)
{
    thread->stopped =
        (stackwalk_context){.saved = thread->transition, .stop = STACKWALK_IN_PINVOKE};
    thread->transition = NULL;
    thread->critical_depth = 1;
    scan_thread(scan, thread);
}

void rgc_host_scan_roots(void *host, rgc_thread *collector, stackwalk_visitor visit, void *context)
{
    (void)host;
    root_scan scan = {visit, context};
    rgc_kernel.scans.collections++;
    rgc_kernel.scans.hurried_collections += rgc_kernel.is_hurried;
    for (rgc_thread *each = rgc_first_thread(rgc_kernel.heap); each != NULL; each = each->next) {
        if (each == collector) {
            rgc_kernel_at_rest(scan_collector, &scan);
        } else {
            scan_thread(&scan, (rgc_kernel_thread *)each);
        }
    }
}

void rgc_kernel_get_scans(rgc_kernel_scans *scans)
{
    uintptr_t entered = rgc_kernel_enter();
    *scans = rgc_kernel.scans;
    rgc_kernel_leave(entered);
}
