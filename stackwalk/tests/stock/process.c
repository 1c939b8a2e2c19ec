#include "process.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYMBOL(name) __asm__(name)
#define SCAN_ROOTS_NET8 "_ZN6Thread11GcScanRootsEPvS0_"
#define SCAN_ROOTS "_ZN6Thread11GcScanRootsEPFvPP6ObjectP11ScanContextjES4_"

extern const uint8_t elf_header[] SYMBOL("__ehdr_start");
extern const uint8_t managed_start[] SYMBOL("__start___managedcode");
extern const uint8_t managed_end[] SYMBOL("__stop___managedcode");
extern const uint8_t *const modules[] SYMBOL("__start___modules");
extern const uint8_t *g_lowest_address, *g_highest_address;
extern __thread uint8_t tls_CurrentThread[];

typedef void thread_scanner(void *thread, stock_visitor visit, scan_context *context);
__attribute__((weak)) thread_scanner real_scan_net8 SYMBOL("__real_" SCAN_ROOTS_NET8);
__attribute__((weak)) thread_scanner real_scan SYMBOL("__real_" SCAN_ROOTS);
thread_scanner wrapped_scan_net8 SYMBOL("__wrap_" SCAN_ROOTS_NET8);
thread_scanner wrapped_scan SYMBOL("__wrap_" SCAN_ROOTS);

// Each release defines one of the two.
#define DECLARE_LABEL(name)                            \
    extern const uint8_t name[] __attribute__((weak)); \
    extern const uint64_t PointerTo##name __attribute__((weak))
#define LABEL(name) (&PointerTo##name ? PointerTo##name : (uintptr_t)(name))

DECLARE_LABEL(RhpCallCatchFunclet2);
DECLARE_LABEL(RhpCallFinallyFunclet2);
DECLARE_LABEL(RhpCallFilterFunclet2);
DECLARE_LABEL(RhpThrowEx2);
DECLARE_LABEL(RhpThrowHwEx2);
DECLARE_LABEL(RhpRethrow2);
DECLARE_LABEL(ReturnFromUniversalTransition);
DECLARE_LABEL(ReturnFromUniversalTransition_DebugStepTailCall);

stock_process process;

void process_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    vdprintf(STDERR_FILENO, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _exit(EXIT_FAILURE);
}

static void require_success(gcinfo_error error)
{
    if (error.status) {
        process_fail("set-up: %s at %#lx", stackwalk_status_message(error.status), error.address);
    }
}

void process_open(void)
{
    gcinfo_loaded_elf loaded = {elf_header, managed_start, managed_end, modules[0]};
    require_success(gcinfo_open_loaded_elf(&process.methods, &loaded, &process.image.text));
    gcinfo_target target = process.methods.target;
    size_t index_size = gcinfo_index_size(&process.methods);
    require_success(gcinfo_build_index(&process.methods, malloc(index_size), index_size));
    process.image.methods = &process.methods;
    process.labels = (stackwalk_stock_labels){
        .call_catch = LABEL(RhpCallCatchFunclet2),
        .call_finally = LABEL(RhpCallFinallyFunclet2),
        .call_filter = LABEL(RhpCallFilterFunclet2),
        .throw_exception = LABEL(RhpThrowEx2),
        .throw_hardware = LABEL(RhpThrowHwEx2),
        .rethrow = LABEL(RhpRethrow2),
        .universal_transition = LABEL(ReturnFromUniversalTransition),
        .universal_transition_2 = LABEL(ReturnFromUniversalTransition_DebugStepTailCall),
    };
    require_success(stackwalk_stock_init(&process.stock, target, &process.labels));
}

void process_init_walker(stackwalk_walker *walker, size_t cache_size)
{
    stackwalk_config config = {
        .images = &process.image, .image_count = 1, .has_transition_frames = true};
    void *cache = cache_size > 0 ? malloc(cache_size) : NULL;
    require_success(stackwalk_init(walker, &config, cache, cache_size));
}

void *process_current_thread(void)
{
    return tls_CurrentThread;
}

void process_begin_walk(stackwalk_walk *walk, stackwalk_walker *walker, void *thread)
{
    stackwalk_stock_begin(walk, walker, &process.stock, thread, thread == process_current_thread());
}

void stock_scan_thread(void *thread, stock_visitor visit, scan_context *context)
{
    (real_scan ? real_scan : real_scan_net8)(thread, visit, context);
}

void wrapped_scan(void *thread, stock_visitor visit, scan_context *context)
{
    (process.image.methods ? scan_thread : stock_scan_thread)(thread, visit, context);
}

void wrapped_scan_net8(void *thread, stock_visitor visit, scan_context *context)
{
    wrapped_scan(thread, visit, context);
}

bool stock_would_report(const stackwalk_stack *stack, stackwalk_root root)
{
    const uint8_t *value = *root.slot;
    bool is_in_stack = (uintptr_t)value - stack->address < stack->size;
    bool is_in_heap = value >= g_lowest_address && value <= g_highest_address;
    return !((root.flags & STACKWALK_ROOT_INTERIOR) && is_in_stack) &&
           (is_in_heap || !(root.flags & STACKWALK_ROOT_CONSERVATIVE));
}
