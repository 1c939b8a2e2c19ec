#include "roots.h"

#include "../../abi/request.h"
#include "../../dotnet/stacks/program.h"
#include "../../dotnet/stacks/scan.h"
#include "../../dotnet/system/history.h"
#include "../../dotnet/system/start.h"
#include "compare.h"
#include "failure.h"
#include "runtime.h"
#include "settings.h"

#include <rigel/gc_host.h>
#include <rigel/stackwalk_stock_link.h>

typedef struct root_scan {
    scan_context runtime; // first, so that the runtime hands the whole back
    rgc_dotnet_scan ours;
} root_scan;

stackwalk_result aot_walks;

static stackwalk_stock stock;

// The runtime's own Thread::GcScanRoots.
void aot_scan_stock(void *thread, stock_visitor visit, scan_context *context);

void aot_start_roots(void)
{
    const char *failure = rgc_dotnet_open_program();
    if (failure != NULL) {
        aot_fail("cannot read this program's tables: %s", failure);
    }
    stackwalk_stock_labels labels;
    const char *missing = stackwalk_find_linked_labels(&labels);
    if (missing != NULL) {
        aot_fail("this runtime is not supported: it has no %s", missing);
    }
    const gcinfo_image *methods = &rgc_dotnet_program.methods;
    if (stackwalk_stock_init(&stock, methods->target, &labels).status) {
        aot_fail(".NET %u is not supported on this processor", rgc_dotnet_release_of(methods));
    }
}

// Not at start-up, as a program that never collects need not touch the frame cache's pages.
static stackwalk_walker *started_walker(void)
{
    stackwalk_walker *walker = &rgc_dotnet_program.walker;
    if (walker->config.images == NULL) {
        const char *failure =
            rgc_dotnet_start_walker((stackwalk_config){.has_transition_frames = true});
        if (failure != NULL) {
            aot_fail("cannot walk stacks: %s", failure);
        }
    }
    return walker;
}

static void pass_root_on(void **slot, scan_context *runtime, uint32_t flags)
{
    const rgc_dotnet_scan *scan = &((const root_scan *)runtime)->ours;
    scan->visit(scan->context, slot, flags);
}

void rgc_host_scan_roots(void *host, rgc_thread *collector, stackwalk_visitor visit, void *context)
{
    (void)host, (void)collector;
    aot_walks = (stackwalk_result){0};
    root_scan scan = {{.thread_count = 1, .is_marking = true},
                      {started_walker(), visit, context, &aot_walks}};
    ee_scan_roots(pass_root_on, rgc_dotnet_condemned_generation(), RGC_OLDEST_GENERATION,
                  &scan.runtime);
}

static void scan_thread(void *thread, stock_visitor visit, scan_context *context)
{
    if (visit != pass_root_on) {
        aot_scan_stock(thread, visit, context);
        return;
    }
    const rgc_dotnet_scan *scan = &((const root_scan *)context)->ours;
    stackwalk_walk walk;
    stackwalk_stock_begin(&walk, scan->walker, &stock, thread, thread == ee_current_thread());
    if (aot_configured.verifies) {
        aot_compare_with_stock(&walk, aot_scan_stock);
    }
    rgc_dotnet_scan_walk(scan, &walk);
}

STACKWALK_WRAP_STOCK_SCAN(scan_thread, aot_scan_stock, stock_visitor, scan_context *)
