// Scans every thread of a stopped world.
#include "../../../base/assertion.h"
#include "../../dotnet/stacks/scan.h"
#include "../../dotnet/system/heap.h"
#include "critical.h"
#include "hijack.h"
#include "lock.h"
#include "state.h"

// References in stackalloc memory, which reflection uses for arguments. The record is the class
// library's, and lies in the same frame.
typedef struct rgc_reported_frame {
    void *reserved;
    struct rgc_reported_frame *next;
    void **slots;
    uint32_t count;
    uint32_t are_interior;
} rgc_reported_frame;

void RhRegisterForGCReporting(rgc_reported_frame *frame);
void RhUnregisterForGCReporting(rgc_reported_frame *frame);

void RhRegisterForGCReporting(rgc_reported_frame *frame)
{
    rgc_kernel_thread *thread = rgc_kernel_current();
    frame->next = thread->reported_frames;
    __atomic_store_n(&thread->reported_frames, frame, __ATOMIC_RELEASE);
}

void RhUnregisterForGCReporting(rgc_reported_frame *frame)
{
    __atomic_store_n(&rgc_kernel_current()->reported_frames, frame->next, __ATOMIC_RELEASE);
}

static void scan_reported_frames(const rgc_dotnet_scan *scan, const rgc_kernel_thread *thread)
{
    for (rgc_reported_frame *frame = thread->reported_frames; frame != NULL; frame = frame->next) {
        for (uint32_t index = 0; index < frame->count; index++) {
            scan->visit(scan->context, &frame->slots[index],
                        frame->are_interior ? STACKWALK_ROOT_INTERIOR : 0);
        }
    }
}

// In an entry point, the C frames may hold a new object; the managed ones have a context of their
// own, so only those C frames need be conservative.
static void scan_interrupted(const rgc_dotnet_scan *scan, rgc_kernel_thread *thread)
{
    stackwalk_registers *caller = thread->allocator.caller;
    stackwalk_stack stack = thread->stack;
    if (caller != NULL && !rgc_kernel_is_trampoline(caller)) {
        rgc_dotnet_scan_callers(scan, &stack, caller);
        stack.size = (uintptr_t)caller - stack.address;
    }
    rgc_dotnet_scan_stack(scan, &stack, &thread->stopped);
}

static void scan_thread(const rgc_dotnet_scan *scan, rgc_kernel_thread *thread)
{
    RIGEL_ASSERT(thread->stopped.saved != NULL);
    stackwalk_unhijack(&thread->hijack);
    if (thread->stopped.stop == STACKWALK_INTERRUPTED) {
        scan_interrupted(scan, thread);
    } else if (thread->stopped.saved != RGC_NOT_IN_MANAGED_CODE) {
        rgc_dotnet_scan_stack(scan, &thread->stack, &thread->stopped);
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

static void count_scan(const stackwalk_result *walks)
{
    rgc_kernel_scans *totals = &rgc_kernel.scans;
    totals->collections++;
    for (rgc_thread *each = rgc_first_thread(rgc_dotnet_heap); each != NULL; each = each->next) {
        totals->interrupted_threads +=
            ((rgc_kernel_thread *)each)->stopped.stop == STACKWALK_INTERRUPTED;
    }
    totals->precise_frames += walks->precise_frames;
    totals->conservative_frames += walks->conservative_frames;
    totals->conservative_words += walks->conservative_words;
    if (rgc_kernel.is_hurried) {
        totals->hurried_collections++;
        totals->hurried_conservative_words += walks->conservative_words;
    }
    if (walks->fallback.status) {
        totals->fallback = walks->fallback;
    }
}

void rgc_host_scan_roots(void *host, rgc_thread *collector, stackwalk_visitor visit, void *context)
{
    (void)host;
    RIGEL_ASSERT(rgc_kernel_holds_lock() && rgc_kernel_is_world_stopped());
    stackwalk_result walks = {0};
    rgc_dotnet_scan scan = {&rgc_kernel.program.walker, visit, context, &walks};
    for (rgc_thread *each = rgc_first_thread(rgc_dotnet_heap); each != NULL; each = each->next) {
        if (each == collector) {
            rgc_kernel_at_rest(scan_collector, &scan);
        } else {
            scan_thread(&scan, (rgc_kernel_thread *)each);
        }
    }
    // To compact or to verify, the collector asks for the same roots again.
    if (!rgc_kernel.is_scan_counted) {
        rgc_kernel.is_scan_counted = true;
        count_scan(&walks);
    }
}

void rgc_kernel_get_scans(rgc_kernel_scans *scans)
{
    uintptr_t entered = rgc_kernel_enter();
    *scans = rgc_kernel.scans;
    rgc_kernel_leave(entered);
}
