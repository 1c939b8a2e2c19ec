#include "scan.h"

static void add_walk_to_sum(stackwalk_result *sum, const stackwalk_result *walk)
{
    sum->precise_frames += walk->precise_frames;
    sum->conservative_frames += walk->conservative_frames;
    sum->conservative_words += walk->conservative_words;
    if (walk->fallback.status) {
        sum->fallback = walk->fallback;
    }
    if (walk->failure.status) {
        sum->failure = walk->failure;
    }
}

void rgc_dotnet_scan_walk(const rgc_dotnet_scan *scan, stackwalk_walk *walk)
{
    stackwalk_scan(walk, scan->visit, scan->context);
    add_walk_to_sum(scan->sum, &walk->result);
}

void rgc_dotnet_scan_stack(const rgc_dotnet_scan *scan, const stackwalk_stack *stack,
                           const stackwalk_context *context)
{
    stackwalk_walk walk;
    stackwalk_begin(&walk, scan->walker, stack, context);
    rgc_dotnet_scan_walk(scan, &walk);
}

void rgc_dotnet_scan_callers(const rgc_dotnet_scan *scan, const stackwalk_stack *stack,
                             void *caller)
{
    stackwalk_context context = {.saved = caller, .stop = STACKWALK_AT_CALL};
    rgc_dotnet_scan_stack(scan, stack, &context);
}
