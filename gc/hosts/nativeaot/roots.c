// Roots. The runtime goes through its threads and reports their statics; the link sends each of its
// calls of Thread::GcScanRoots here, where our walker takes the stack.
#include "host.h"

#include <rigel/stackwalk_stock_link.h>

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

uint32_t aot_start_walker(void)
{
    gcinfo_error error = stackwalk_open_linked_image(&methods, &image.text);
    if (error.status) {
        aot_fail("cannot read this program's tables: %s", stackwalk_status_message(error.status));
    }
    uint32_t release = 8 + (uint32_t)(methods.target.version - GCINFO_NET8);
    stackwalk_stock_labels labels;
    const char *missing = stackwalk_find_linked_labels(&labels);
    if (missing != NULL) {
        aot_fail("this runtime is not supported: it has no %s", missing);
    }
    if (stackwalk_stock_init(&stock, methods.target, &labels).status) {
        aot_fail(".NET %u is not supported on this processor", release);
    }
    return release;
}

void aot_register_frozen_early(void)
{
    static rgc_range frozen;
    const module_header *module = stackwalk_linked_modules[0];
    const module_section *sections = module->sections;
    for (size_t index = 0; index < module->section_count; index++) {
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

static void scan_thread(void *thread, stock_visitor visit, scan_context *context)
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

STACKWALK_WRAP_STOCK_SCAN(scan_thread, aot_scan_stock, stock_visitor, scan_context *)
