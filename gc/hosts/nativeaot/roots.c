// Roots. The runtime goes through its threads and reports their statics; the link sends each of its
// calls of Thread::GcScanRoots here, where our walker takes the stack.
#include "host.h"

#include <rigel/stackwalk_stock.h>

extern RGC_ABI_HIDDEN const char elf_header[] SYMBOL("__ehdr_start");
extern const char managed_start[] SYMBOL("__start___managedcode");
extern const char managed_end[] SYMBOL("__stop___managedcode");
extern const module_header *const modules[] SYMBOL("__start___modules");

// Each release defines one of the two.
__attribute__((weak)) thread_scanner stock_scan_8 SYMBOL("__real_" THREAD_SCAN_ROOTS_8);
__attribute__((weak)) thread_scanner stock_scan SYMBOL("__real_" THREAD_SCAN_ROOTS);
thread_scanner aot_scan_thread_8 SYMBOL("__wrap_" THREAD_SCAN_ROOTS_8);
thread_scanner aot_scan_thread SYMBOL("__wrap_" THREAD_SCAN_ROOTS);

// .NET 8 has a variable that points to each label, and later releases the label itself.
#define DECLARE_LABEL(name)                            \
    extern const uint8_t name[] __attribute__((weak)); \
    extern const uint64_t PointerTo##name __attribute__((weak))
#define LABEL(name) required(&PointerTo##name ? PointerTo##name : (uintptr_t)(name), #name)

DECLARE_LABEL(RhpCallCatchFunclet2);
DECLARE_LABEL(RhpCallFinallyFunclet2);
DECLARE_LABEL(RhpCallFilterFunclet2);
DECLARE_LABEL(RhpThrowEx2);
DECLARE_LABEL(RhpThrowHwEx2);
DECLARE_LABEL(RhpRethrow2);
DECLARE_LABEL(ReturnFromUniversalTransition);
DECLARE_LABEL(ReturnFromUniversalTransition_DebugStepTailCall);

typedef struct root_scan {
    scan_context runtime; // first, so that the runtime hands the whole back
    stackwalk_visitor visit;
    void *context;
} root_scan;

stackwalk_result aot_walks;

static gcinfo_image methods;
static stackwalk_image image = {.methods = &methods};
static stackwalk_stock stock;
static stackwalk_walker walker;
static uint64_t frame_cache[STACKWALK_CACHE_SIZE / sizeof(uint64_t)];

static uint64_t required(uint64_t label, const char *name)
{
    if (label == 0) {
        aot_fail("this runtime is not supported: it has no %s", name);
    }
    return label;
}

uint32_t aot_start_walker(void)
{
    gcinfo_loaded_elf loaded = {elf_header, managed_start, managed_end, modules[0]};
    gcinfo_error error = gcinfo_open_loaded_elf(&methods, &loaded, &image.text);
    if (error.status) {
        aot_fail("cannot read this program's tables: %s", stackwalk_status_message(error.status));
    }
    uint32_t release = 8 + (uint32_t)(methods.target.version - GCINFO_NET8);
    stackwalk_stock_labels labels = {
        .call_catch = LABEL(RhpCallCatchFunclet2),
        .call_finally = LABEL(RhpCallFinallyFunclet2),
        .call_filter = LABEL(RhpCallFilterFunclet2),
        .throw_exception = LABEL(RhpThrowEx2),
        .throw_hardware = LABEL(RhpThrowHwEx2),
        .rethrow = LABEL(RhpRethrow2),
        .universal_transition = LABEL(ReturnFromUniversalTransition),
        .universal_transition_2 = LABEL(ReturnFromUniversalTransition_DebugStepTailCall),
    };
    if (stackwalk_stock_init(&stock, methods.target, &labels).status) {
        aot_fail(".NET %u is not supported on this processor", release);
    }
    return release;
}

void aot_register_frozen_early(void)
{
    static rgc_range frozen;
    const module_section *sections = modules[0]->sections;
    for (size_t index = 0; index < modules[0]->section_count; index++) {
        if (sections[index].id == FROZEN_OBJECTS_SECTION) {
            frozen.start = sections[index].start + RGC_HEADER_SIZE;
            frozen.size = (size_t)(sections[index].end - (char *)frozen.start);
            rgc_add_frozen(aot_heap, &frozen);
        }
    }
}

// Not at start-up, because it touches the cache's pages.
static void prepare_walker(void)
{
    stackwalk_config config = {&image, .image_count = 1, .has_transition_frames = true};
    gcinfo_error error = stackwalk_init(&walker, &config, frame_cache, sizeof frame_cache);
    if (error.status) {
        aot_fail("cannot walk stacks: %s", stackwalk_status_message(error.status));
    }
}

static void pass_root_on(void **slot, scan_context *runtime, uint32_t flags)
{
    const root_scan *scan = (const root_scan *)runtime;
    scan->visit(scan->context, slot, flags);
}

void rgc_host_scan_roots(void *host, rgc_thread *collector, stackwalk_visitor visit, void *context)
{
    (void)host, (void)collector;
    if (walker.config.images == NULL) {
        prepare_walker();
    }
    aot_walks = (stackwalk_result){0};
    root_scan scan = {{.thread_count = 1, .is_marking = true}, visit, context};
    ee_scan_roots(pass_root_on, aot_condemned_generation(NULL), OLDEST_GENERATION, &scan.runtime);
}

void aot_scan_stock(void *thread, stock_visitor visit, scan_context *context)
{
    (stock_scan != NULL ? stock_scan : stock_scan_8)(thread, visit, context);
}

void aot_scan_thread(void *thread, stock_visitor visit, scan_context *context)
{
    if (visit != pass_root_on) {
        aot_scan_stock(thread, visit, context);
        return;
    }
    const root_scan *scan = (const root_scan *)context;
    stackwalk_walk walk;
    stackwalk_stock_begin(&walk, &walker, &stock, thread, thread == ee_current_thread());
    if (aot_configured.verifies) {
        aot_compare_with_stock(&walk, image.text);
    }
    stackwalk_scan(&walk, scan->visit, scan->context);
    aot_walks.precise_frames += walk.result.precise_frames;
    aot_walks.conservative_frames += walk.result.conservative_frames;
    aot_walks.failure = walk.result.failure.status ? walk.result.failure : aot_walks.failure;
}

void aot_scan_thread_8(void *thread, stock_visitor visit, scan_context *context)
{
    aot_scan_thread(thread, visit, context);
}
