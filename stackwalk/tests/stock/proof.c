// Runs the stock moving collector on our roots, and checks each scan.
#include "proof.h"

#include "../../src/runtime/stock_layouts.h"
#include "compare.h"
#include "copy.h"
#include "seeded.h"

#include <stdlib.h>

enum {
    SAMPLED_SCANS = 5000,
    // On each of the three releases for x64, and under the emulator.
    FULL_SCANS = 330000,
    FULL_EMULATED_SCANS = 30000,
    JUNK_WORDS = 64,
};

stackwalk_walker proof_walker;
static bool is_comparing;

static stackwalk_stub dispatch_stub(uint64_t label)
{
    const stock_thunks *thunks = process.stock.release->thunks;
    return (stackwalk_stub){.start = label - 1,
                            .end = label,
                            .layout = &thunks->universal_transition,
                            .kind = STACKWALK_STUB_FRAME_AT_CALL,
                            .spilled_arguments = thunks->spilled_arguments};
}

// A resolver is hijacked only if the walker has been told of the stub that it returns to.
static void init_proof_walker(void)
{
    static stackwalk_stub stubs[2];
    static uint8_t cache[STACKWALK_CACHE_SIZE];
    stubs[0] = dispatch_stub(process.labels.universal_transition);
    stubs[1] = dispatch_stub(process.labels.universal_transition_2);
    stackwalk_config config = {.images = &process.image,
                               .stubs = stubs,
                               .image_count = 1,
                               .stub_count = 2,
                               .has_transition_frames = true};
    if (stackwalk_init(&proof_walker, &config, cache, sizeof cache).status) {
        process_fail("the dispatch stubs were refused");
    }
}

void hijack_caller_with(stackwalk_hijack_state *state, stackwalk_registers *caller,
                        void (*trampoline)(void))
{
    stackwalk_stack stack = stackwalk_stock_stack(&process.stock, process_current_thread());
    stackwalk_context context = {.saved = caller, .stop = STACKWALK_AT_CALL};
    gcinfo_error error =
        stackwalk_hijack(state, &proof_walker, &stack, &context, (uintptr_t)trampoline);
    if (error.status) {
        process_fail("hijack: %s", stackwalk_status_message(error.status));
    }
}

void proof_start(int compares_with_stock)
{
    is_comparing = compares_with_stock;
    process_open();
    init_proof_walker();
    compare_start();
}

static kind_set promised_kinds(void)
{
    kind_set kinds = (KIND(KIND_FAULT_UNTRACKED) - 1) | KIND(KIND_STILL_HIJACKED);
    uint32_t version = process.methods.target.version;
    if (is_comparing && version < GCINFO_NET11) {
        kinds |= KIND(KIND_FAULT_UNTRACKED) | KIND(KIND_STOCK_JUNK);
    }
    if (version >= GCINFO_NET11) { // resolver.c cannot stop its resolver
        kinds &= ~KIND(KIND_RETURNED_TO_DISPATCH);
    }
    if (is_comparing && version == GCINFO_NET10) {
        kinds |= KIND(KIND_HIJACK_IN_DISPATCH);
    }
    return kinds;
}

static uint64_t least_scans(void)
{
    uint64_t full = process.methods.target.cpu == GCINFO_X64 ? FULL_SCANS : FULL_EMULATED_SCANS;
    return full_run() && is_comparing ? full : SAMPLED_SCANS;
}

int proof_wants_more(void)
{
    return needs_more_scans(promised_kinds(), least_scans());
}

int proof_finish(void)
{
    return report_kinds(promised_kinds(), least_scans());
}

void proof_call_back(void (*callback)(int), int depth)
{
    // The store keeps this frame on the stack.
    volatile int calls = 0;
    callback(depth);
    calls++;
}

void proof_leave_junk(void)
{
    void *volatile words[JUNK_WORDS];
    for (size_t index = 0; index < JUNK_WORDS; index++) {
        words[index] = JUNK;
    }
    (void)words;
}

typedef struct collection {
    stock_visitor visit;
    scan_context *context;
    stackwalk_stack stack;
    bool has_moved;
} collection;

static void give_to_collector(void *context, void **slot, uint32_t flags)
{
    collection *collector = context;
    // The target of a conservative word is pinned, so there is nothing to relocate.
    bool is_needed = collector->context->is_marking || !(flags & STACKWALK_ROOT_CONSERVATIVE);
    if (is_needed && stock_would_report(&collector->stack, (stackwalk_root){slot, flags})) {
        void *before = *slot;
        collector->visit(slot, collector->context, flags & ~STACKWALK_ROOT_CONSERVATIVE);
        collector->has_moved |= *slot != before;
    }
}

// The collector scans each thread twice, to mark and to relocate. Only the first is counted.
void scan_thread(void *thread, stock_visitor visit, scan_context *context)
{
    static root_list ours;
    stackwalk_walk walk;
    const stackwalk_context *parked = own_hijack_prepare_scan(thread);
    if (parked) {
        stackwalk_stock_begin_at(&walk, &proof_walker, &process.stock, thread, parked);
    } else {
        process_begin_walk(&walk, &proof_walker, thread);
    }
    if (context->is_marking) {
        kind_set kinds = gather_checked_roots(&ours, &walk);
        if (!parked && !is_comparing) {
            check_copy_of_thread(&ours, &walk);
        }
        count_kinds(kinds | (is_comparing ? compare_with_stock(&ours, &walk, kinds) : 0));
    }
    collection collector = {visit, context, walk.stack, false};
    stackwalk_scan(&walk, give_to_collector, &collector);
    count_kinds(collector.has_moved ? KIND(KIND_ROOT_MOVED) : 0);
}
