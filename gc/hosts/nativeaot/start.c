// The runtime's way in. Defining these symbols keeps the stock collector out of the link.
#include "host.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    // Marking is bound by memory, and stops gaining at about this many threads.
    MOST_MARKING_THREADS = 8,
    LONGEST_MESSAGE = 512,
};

rgc_heap *aot_heap;

void aot_fail(const char *format, ...)
{
    char message[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): the line above initialises it
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "rigel: %s\n", message);
    abort();
}

static void refuse_call(void)
{
    aot_fail("the runtime, at %p, called a function that this collector does not have",
             __builtin_return_address(0));
}

void aot_refuse_missing(virtual_function *functions, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        functions[index] = functions[index] != NULL ? functions[index] : refuse_call;
    }
}

// --- Helper threads start at the first collection that is large enough to want them

static rgc_helpers started_helpers;

static void run_on_helpers(void *host, void (*work)(void *argument), void *argument)
{
    if (started_helpers.run == NULL) {
        started_helpers = rgc_posix_start_helpers(rgc_get_config(aot_heap)->helpers.count);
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

int GC_Initialize(void *runtime, virtual_object **heap, virtual_object **handles, void *debugger);

int GC_Initialize(void *runtime, virtual_object **heap, virtual_object **handles, void *debugger)
{
    (void)runtime, (void)debugger;
    aot_read_settings();
    rgc_config config = {
        .cards = rgc_abi_cards,
        .limit = aot_configured.limit,
        .smallest_budget = aot_configured.smallest_budget,
        .roomy_budget = aot_configured.roomy_budget,
        .dotnet_version = aot_start_walker(),
        .stress = aot_configured.stress,
        .verify = aot_configured.verifies,
        .handles_pass_limit = true,
        .helpers = plan_helpers(),
        .on_event = aot_on_event,
        .discard_pages = rgc_posix_discard_pages,
        .finalize_eagerly = finalize_eagerly,
        .is_counted = is_counted,
    };
    aot_heap = rgc_create(&config);
    if (aot_heap == NULL) {
        aot_fail("there is not enough memory to start the heap; is its hard limit too low?");
    }
    aot_restore_reserve(0);
    aot_start_world();
    aot_start_history();
    if (config.verify) {
        aot_register_frozen_early();
    }
    g_heap_type = WORKSTATION_HEAP;
    // Only the stock walk reads these, to filter conservative roots.
    g_lowest_address = RGC_PAGE_SIZE;
    g_highest_address = UINTPTR_MAX;
    *heap = aot_heap_interface();
    *handles = aot_handle_interface();
    return 0;
}

// --- What the runtime names in the stock collector, past its interfaces

void read_stock_settings(void) SYMBOL("_ZN8GCConfig10InitializeEv");
bool cache_size_is_from_sysconf(void) SYMBOL("_ZN8GCConfig25GetGCCacheSizeFromSysConfEv");
bool parse_processor_range(void) SYMBOL("_Z17ParseIndexOrRangePPKcPmS2_");
void scan_handles_for_dump(void) SYMBOL("_Z16Ref_ScanPointersjjP11ScanContextPFvPP6ObjectS0_jE");

// One for public events and one for private. The runtime writes them.
int32_t event_levels[2] SYMBOL("_ZN13GCEventStatus13enabledLevelsE");
int32_t event_keywords[2] SYMBOL("_ZN13GCEventStatus15enabledKeywordsE");

void read_stock_settings(void)
{
}

// Only the stock collector leads to these three.

bool cache_size_is_from_sysconf(void)
{
    refuse_call();
    return false;
}

bool parse_processor_range(void)
{
    refuse_call();
    return false;
}

void scan_handles_for_dump(void)
{
    refuse_call();
}
