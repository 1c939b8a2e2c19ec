// Walking the stacks of stopped threads, and summing what the walks found.
#ifndef RIGEL_GC_DOTNET_SCAN_H
#define RIGEL_GC_DOTNET_SCAN_H

#include <rigel/gc_abi.h>
#include <rigel/stackwalk.h>

typedef struct rgc_dotnet_scan {
    stackwalk_walker *walker;
    stackwalk_visitor visit;
    void *context;
    stackwalk_result *sum; // gains each walk's counts, and keeps the latest reasons
} rgc_dotnet_scan;

// Reports the roots of a walk that has just begun.
RGC_ABI_HIDDEN void rgc_dotnet_scan_walk(const rgc_dotnet_scan *scan, stackwalk_walk *walk);

RGC_ABI_HIDDEN void rgc_dotnet_scan_stack(const rgc_dotnet_scan *scan, const stackwalk_stack *stack,
                                          const stackwalk_context *context);

// Scans the managed frames above an entry point of gc/abi, given its rgc_thread.caller.
RGC_ABI_HIDDEN void rgc_dotnet_scan_callers(const rgc_dotnet_scan *scan,
                                            const stackwalk_stack *stack, void *caller);

#endif
