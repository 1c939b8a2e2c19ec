#include "kinds.h"

#include "../../src/frames/slots.h"
#include "../../src/runtime/stock_layouts.h"
#include "seeded.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    DEEP_FRAMES = 100000,
    PATIENCE_SECONDS = 240,
    FULL_PATIENCE_SECONDS = 3600,
};

static _Atomic uint64_t counts[KIND_COUNT];

static kind_set kind_if(bool condition, scan_kind kind)
{
    return condition ? KIND(kind) : 0;
}

static bool is_dispatch_stub(uint64_t pc)
{
    return pc == process.labels.universal_transition || pc == process.labels.universal_transition_2;
}

static bool is_callback(uint64_t method_start)
{
    gcinfo_function method;
    return !gcinfo_find_method(&process.methods, method_start, &method).status &&
           (method.flags & GCINFO_METHOD_REVERSE_PINVOKE);
}

static kind_set classify_start(const stackwalk_walk *walk, const root_list *ours)
{
    uint32_t second_register = process.methods.target.cpu == GCINFO_X64 ? 2 : 1;
    uint32_t returned = 0;
    for (size_t index = 0; walk->stop == STACKWALK_RETURNED && index < ours->count; index++) {
        const uint8_t *place = (const uint8_t *)ours->roots[index].slot;
        returned += place == walk->locations[0] || place == walk->locations[second_register];
    }
    return kind_if(walk->trampoline, KIND_STILL_HIJACKED) |
           kind_if(returned > 0, KIND_RETURNED_REFERENCE) |
           kind_if(returned == 2, KIND_RETURNED_TWO) |
           kind_if(
               *(void **)((uint8_t *)walk->thread + process.stock.release->thread->registrations),
               KIND_REGISTRATION);
}

static kind_set classify_top(stackwalk_frame frame, bool is_collecting)
{
    bool is_interrupted = frame.stop == STACKWALK_INTERRUPTED;
    return kind_if(is_collecting, KIND_COLLECTING) |
           kind_if(!is_collecting && frame.stop == STACKWALK_AT_CALL, KIND_AT_CALL) |
           kind_if(is_interrupted, KIND_INTERRUPTED) |
           kind_if(is_interrupted && frame.body != GCINFO_BODY_MAIN, KIND_INTERRUPTED_HANDLER) |
           kind_if(is_dispatch_stub(frame.pc), KIND_RETURNED_TO_DISPATCH);
}

static kind_set classify_frame(stackwalk_frame frame, stackwalk_frame callee, uint32_t *throws)
{
    const stackwalk_stock_labels *labels = &process.labels;
    uint64_t pc = frame.pc;
    bool is_throw =
        pc == labels->throw_exception || pc == labels->throw_hardware || pc == labels->rethrow;
    *throws += is_throw;
    if (frame.stop == STACKWALK_FAULTED && callee.pc != labels->throw_hardware) {
        process_fail("a frame that called a throw is taken to have faulted");
    }
    bool in_callback = is_callback(callee.method_start);
    bool is_direct = callee.body == GCINFO_BODY_HANDLER && frame.method_start;
    return kind_if(pc == labels->call_catch, KIND_CATCH) |
           kind_if(pc == labels->call_filter, KIND_FILTER) |
           kind_if(pc == labels->call_finally, KIND_FINALLY) |
           kind_if(is_direct, KIND_DIRECT_FINALLY) | kind_if(*throws > 1, KIND_NESTED) |
           kind_if(pc == labels->rethrow, KIND_RETHROW) |
           kind_if(pc == labels->call_filter && *throws > 0, KIND_THROW_IN_FILTER) |
           kind_if(pc == labels->throw_hardware, KIND_FAULT) |
           kind_if(in_callback && callee.body == GCINFO_BODY_MAIN, KIND_CALLBACK) |
           kind_if(in_callback && pc == labels->call_catch, KIND_CALLBACK_CATCH) |
           kind_if(in_callback && pc == labels->call_finally, KIND_CALLBACK_FINALLY) |
           kind_if(is_dispatch_stub(pc), KIND_DISPATCH);
}

static void ignore_slot(void *context, gcinfo_slot slot)
{
    (void)context;
    (void)slot;
}

// For a walk that stands at a frame.
static kind_set classify_fault(const stackwalk_walk *walk)
{
    gcinfo_function method;
    if (walk->stop != STACKWALK_FAULTED ||
        gcinfo_find_method(&process.methods, walk->pc, &method).status) {
        return 0;
    }
    kind_set place = kind_if(method.body != GCINFO_BODY_MAIN, KIND_FAULT_IN_HANDLER);
    if (walk->link == LINK_UNCLEAR_FAULT && method.eh_info) {
        return place | KIND(KIND_FAULT_OF_UNKNOWN_KIND);
    }
    uint32_t state;
    gcinfo_query query = {code_offset(walk, &method), GCINFO_FRAME_FAULTED, method.body};
    gcinfo_live_slots(&method.blob, query, ignore_slot, NULL, &state);
    return KIND(walk->link == LINK_FAULTED_HELPER ? KIND_FAULT_IN_HELPER : KIND_FAULTED_FRAME) |
           kind_if(method.eh_info && state == GCINFO_UNRECORDED, KIND_FAULT_UNRECORDED) | place;
}

kind_set classify_walk(stackwalk_walk walk, const root_list *ours)
{
    kind_set kinds = KIND(KIND_SCAN) | classify_start(&walk, ours);
    uint64_t depth = 0;
    uint32_t throws = 0;
    stackwalk_frame callee = {0};
    for (stackwalk_frame frame; stackwalk_next_frame(&walk, &frame); callee = frame) {
        kinds |= depth++ == 0 ? classify_top(frame, walk.thread == process_current_thread()) : 0;
        kinds |= classify_frame(frame, callee, &throws) | classify_fault(&walk);
    }
    return kinds | kind_if(depth == 0, KIND_NO_FRAMES) | kind_if(depth >= DEEP_FRAMES, KIND_DEEP);
}

void count_kinds(kind_set kinds)
{
    for (; kinds; kinds &= kinds - 1) {
        counts[__builtin_ctzll(kinds)]++;
    }
}

static bool has_enough(kind_set promised, uint64_t least_scans)
{
    for (; promised; promised &= promised - 1) {
        if (counts[__builtin_ctzll(promised)] == 0) {
            return false;
        }
    }
    return counts[KIND_SCAN] >= least_scans;
}

bool needs_more_scans(kind_set promised, uint64_t least_scans)
{
    static time_t deadline;
    if (deadline == 0) {
        deadline = time(NULL) + (full_run() ? FULL_PATIENCE_SECONDS : PATIENCE_SECONDS);
    }
    return !has_enough(promised, least_scans) && time(NULL) < deadline;
}

int report_kinds(kind_set promised, uint64_t least_scans)
{
#define KIND_DESCRIPTION(name, description) description,
    static const char *const descriptions[] = {KIND_LIST(KIND_DESCRIPTION)};
    for (scan_kind kind = 0; kind < KIND_COUNT; kind++) {
        uint64_t count = counts[kind];
        if (count > 0 || (promised & KIND(kind))) {
            printf("%9lu  %s%s\n", count, descriptions[kind], count > 0 ? "" : ": NEVER OCCURRED");
        }
    }
    return has_enough(promised, least_scans) ? EXIT_SUCCESS : EXIT_FAILURE;
}
