// Finding the stock runtime in the ELF program that this header is compiled into, by the linker's
// symbols, and taking over its scan of each thread. Include it in one file of the program.
#ifndef RIGEL_STACKWALK_STOCK_LINK_H
#define RIGEL_STACKWALK_STOCK_LINK_H

#include <rigel/stackwalk_stock.h>

#ifdef __cplusplus
extern "C" {
#endif

extern const char stackwalk_linked_elf_header[] __asm__("__ehdr_start")
    __attribute__((visibility("hidden")));
extern const char stackwalk_linked_code_start[] __asm__("__start___managedcode");
extern const char stackwalk_linked_code_end[] __asm__("__stop___managedcode");
extern const void *const stackwalk_linked_modules[] __asm__("__start___modules");

// gcinfo_open_loaded_elf for this program.
static inline gcinfo_error stackwalk_open_linked_image(gcinfo_image *methods, gcinfo_bytes *text)
{
    gcinfo_loaded_elf loaded = {stackwalk_linked_elf_header, stackwalk_linked_code_start,
                                stackwalk_linked_code_end, stackwalk_linked_modules[0]};
    return gcinfo_open_loaded_elf(methods, &loaded, text);
}

// Private: each field of stackwalk_stock_labels, with its symbols up to .NET 10 and in .NET 11.
#define STACKWALK_STOCK_LABEL_LIST(X)                                                             \
    X(call_catch, RhpCallCatchFunclet2, RhpCallCatchFunclet2)                                     \
    X(call_finally, RhpCallFinallyFunclet2, RhpCallFinallyFunclet2)                               \
    X(call_filter, RhpCallFilterFunclet2, RhpCallFilterFunclet2)                                  \
    X(throw_exception, RhpThrowEx2, RhpThrowImpl2)                                                \
    X(throw_hardware, RhpThrowHwEx2, RhpThrowHwEx2)                                               \
    X(rethrow, RhpRethrow2, RhpRethrow2)                                                          \
    X(universal_transition, ReturnFromUniversalTransition, ReturnFromUniversalTransitionTailCall) \
    X(universal_transition_2, ReturnFromUniversalTransition_DebugStepTailCall,                    \
      ReturnFromUniversalTransitionTailCall)

// Private. .NET 8 has a variable that points to each label, and later releases the label itself.
#define STACKWALK_DECLARE_LABEL(field, name, new_name)     \
    extern const uint8_t name[] __attribute__((weak));     \
    extern const uint8_t new_name[] __attribute__((weak)); \
    extern const uint64_t PointerTo##name __attribute__((weak));
#define STACKWALK_FIND_LABEL(field, name, new_name)                         \
    labels->field = &PointerTo##name ? PointerTo##name : (uintptr_t)(name); \
    labels->field = labels->field ? labels->field : (uintptr_t)(new_name);  \
    missing = labels->field ? missing : #name;

STACKWALK_STOCK_LABEL_LIST(STACKWALK_DECLARE_LABEL)

// Returns null, or the name of a label that this runtime lacks.
static inline const char *stackwalk_find_linked_labels(stackwalk_stock_labels *labels)
{
    const char *missing = NULL;
    STACKWALK_STOCK_LABEL_LIST(STACKWALK_FIND_LABEL)
    return missing;
}

// The names of Thread::GcScanRoots in .NET 8 and in later releases. Link with --wrap for both.
#define STACKWALK_SCAN_ROOTS_8 "_ZN6Thread11GcScanRootsEPvS0_"
#define STACKWALK_SCAN_ROOTS "_ZN6Thread11GcScanRootsEPFvPP6ObjectP11ScanContextjES4_"

// Private.
#define STACKWALK_WRAP_ONE_SCAN(suffix, name, handler, visitor_type, context_type)               \
    void stackwalk_real_scan##suffix(void *, visitor_type, context_type) __asm__("__real_" name) \
        __attribute__((weak));                                                                   \
    void stackwalk_wrapped_scan##suffix(void *, visitor_type,                                    \
                                        context_type) __asm__("__wrap_" name);                   \
    void stackwalk_wrapped_scan##suffix(void *thread, visitor_type visit, context_type context)  \
    {                                                                                            \
        handler(thread, visit, context);                                                         \
    }

// Sends the runtime's calls of Thread::GcScanRoots to `handler`, and defines `original` as that
// function. Both are declared already, and take a thread, a `visitor_type` and a `context_type`.
#define STACKWALK_WRAP_STOCK_SCAN(handler, original, visitor_type, context_type)             \
    STACKWALK_WRAP_ONE_SCAN(_8, STACKWALK_SCAN_ROOTS_8, handler, visitor_type, context_type) \
    STACKWALK_WRAP_ONE_SCAN(, STACKWALK_SCAN_ROOTS, handler, visitor_type, context_type)     \
    void original(void *thread, visitor_type visit, context_type context)                    \
    {                                                                                        \
        (stackwalk_real_scan ? stackwalk_real_scan : stackwalk_real_scan_8)(thread, visit,   \
                                                                            context);        \
    }

#ifdef __cplusplus
}
#endif

#endif
