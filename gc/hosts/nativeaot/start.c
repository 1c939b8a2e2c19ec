// The runtime's way in. Defining these symbols keeps the stock collector out of the link.
#include "../../dotnet/system/start.h"
#include "../../abi/statics.h"
#include "../../dotnet/stacks/program.h"
#include "../../dotnet/system/heap.h"
#include "../posix/own_threads.h"
#include "events.h"
#include "failure.h"
#include "handle_interface.h"
#include "heap_interface.h"
#include "roots.h"
#include "runtime.h"
#include "settings.h"
#include "spare_chunks.h"
#include "threads.h"

#include <rigel/gc_posix.h>

enum {
    // Marking is bound by memory, and stops gaining at about this many threads.
    MOST_MARKING_THREADS = 8
};

// --- Helper threads start at the first collection that is large enough to want them

static rgc_helpers started_helpers;

static void run_on_helpers(void *host, void (*work)(void *argument), void *argument)
{
    if (started_helpers.run == NULL) {
        started_helpers = rgc_posix_start_helpers(rgc_get_config(rgc_dotnet_heap)->helpers.count);
    }
    started_helpers.run(host, work, argument);
}

static void yield_to_helpers(void *host)
{
    started_helpers.yield(host);
}

static rgc_helpers plan_helpers(void)
{
    uint32_t processors = ee_processor_count();
    uint32_t markers = processors < MOST_MARKING_THREADS ? processors : MOST_MARKING_THREADS;
    return (rgc_helpers){markers - 1, run_on_helpers, yield_to_helpers};
}

// --- Starting

static bool finalize_eagerly(void *host, void *object)
{
    (void)host;
    return ee_finalize_eagerly(object);
}

static bool is_counted(void *host, void *object)
{
    (void)host;
    return ee_has_counted_references(object);
}

static void start_heap(void)
{
    rgc_config config = {
        .limit = aot_configured.limit,
        .smallest_budget = aot_configured.smallest_budget,
        .roomy_budget = aot_configured.roomy_budget,
        .stress = aot_configured.stress,
        .verify = aot_configured.verifies,
        .handles_pass_limit = true,
        .helpers = plan_helpers(),
        .on_event = aot_on_event,
        .discard_pages = rgc_posix_discard_pages,
        .finalize_eagerly = finalize_eagerly,
        .is_counted = is_counted,
        .compacts = true,
        .page_size = rgc_posix_page_size(),
        .acquire_dense_pages = aot_acquire_dense_pages,
    };
    rgc_dotnet_configure(&config, &rgc_dotnet_program.methods, RGC_RESERVE_FOR_STOCK_RUNTIME);
    rgc_heap *heap = rgc_create(&config);
    if (heap == NULL) {
        aot_fail("there is not enough memory to start the heap; is its hard limit too low?");
    }
    rgc_dotnet_start(heap);
}

// The runtime registers the program's frozen objects only after static fields refer to them, which
// verification would take for a fault.
static void add_frozen_objects_early(void)
{
    static rgc_range frozen;
    if (!rgc_abi_add_frozen_objects(rgc_dotnet_heap, rgc_dotnet_module(), &frozen)) {
        aot_fail("cannot read this program's frozen objects");
    }
}

int GC_Initialize(void *runtime, virtual_object **heap, virtual_object **handles, void *debugger);

int GC_Initialize(void *runtime, virtual_object **heap, virtual_object **handles, void *debugger)
{
    (void)runtime, (void)debugger;
    rgc_posix_note_processors();
    aot_read_settings();
    aot_start_roots();
    start_heap();
    aot_start_threads();
    if (aot_configured.verifies) {
        add_frozen_objects_early();
    }
    g_heap_type = WORKSTATION_HEAP;
    // Only the stock walk reads these, to filter conservative roots.
    g_lowest_address = RGC_PAGE_SIZE;
    g_highest_address = UINTPTR_MAX;
    *heap = aot_heap_interface();
    *handles = aot_handle_interface();
    return 0;
}
