// Places the stock runtime's hijack where its signals seldom land: on a method that goes on to
// collect, and on a cold interface call's resolver, which returns into the dispatch stub.
#include "../../src/runtime/stock_layouts.h"
#include "proof.h"

#include <rigel/stackwalk_entry.h>

#include <string.h>
#include <unistd.h>

enum {
    NAP_MICROSECONDS = 50,
    MOST_NAPS = 20,
};

extern volatile uint32_t RhpTrapThreads;
void RhpGcProbeHijack(void);
// The resolver's last call, up to .NET 10.
__attribute__((weak)) void *
real_update(void *cell, void *target, void *type,
            void *cell_info) __asm__("__real_RhpUpdateDispatchCellCache");

STACKWALK_HANDLER void *on_cache_update(stackwalk_registers *resolver, void *cell, void *target,
                                        void *type, void *cell_info);
STACKWALK_DEFINE_ENTRY(__wrap_RhpUpdateDispatchCellCache, on_cache_update);
STACKWALK_HANDLER void on_stock_hijack_request(stackwalk_registers *caller);
STACKWALK_DEFINE_ENTRY(proof_stock_hijack_caller, on_stock_hijack_request);

static __thread bool is_wanted;

void proof_hijack_next_resolver(void)
{
    is_wanted = true;
}

static bool returns_to_stub(uint64_t address)
{
    return address == process.labels.universal_transition ||
           address == process.labels.universal_transition_2;
}

// In .NET 8 the resolver has two frames, and it is the outer one that returns into the stub.
static void move_hijack_to_stub(stackwalk_hijack_state *state, const stackwalk_registers *resolver)
{
    stackwalk_unhijack(state);
    stackwalk_walk walk;
    stackwalk_frame frame = {0};
    stackwalk_context context = {.saved = (void *)resolver, .stop = STACKWALK_AT_CALL};
    stackwalk_stock_begin_at(&walk, &proof_walker, &process.stock, process_current_thread(),
                             &context);
    do {
        if (!stackwalk_next_frame(&walk, &frame)) {
            process_fail("the resolver has no dispatch stub");
        }
    } while (!returns_to_stub(frame.pc));
    state->place = (uint64_t *)(uintptr_t)frame.sp - 1;
    state->return_address = frame.pc;
    *state->place = (uintptr_t)RhpGcProbeHijack;
}

static uint8_t *own_field(uint16_t offset)
{
    return (uint8_t *)process_current_thread() + offset;
}

static bool is_hijacked(void)
{
    return load_u64(own_field(process.stock.release->thread->hijacked_address)) != 0;
}

static void tell_runtime(const stackwalk_hijack_state *state)
{
    const stock_thread_layout *layout = process.stock.release->thread;
    memcpy(own_field(layout->hijack_place), &state->place, sizeof state->place);
    memcpy(own_field(layout->hijacked_address), &state->return_address, sizeof(uint64_t));
}

void on_stock_hijack_request(stackwalk_registers *caller)
{
    if (!is_hijacked()) {
        stackwalk_hijack_state state = {0};
        hijack_caller_with(&state, caller, RhpGcProbeHijack);
        tell_runtime(&state);
    }
}

// The trampoline stops the thread only while a collection is starting.
static void hijack_resolver(stackwalk_registers *resolver)
{
    for (int nap = 0; nap < MOST_NAPS && !RhpTrapThreads; nap++) {
        usleep(NAP_MICROSECONDS);
    }
    if (!is_hijacked()) {
        stackwalk_hijack_state state = {0};
        hijack_caller_with(&state, resolver, RhpGcProbeHijack);
        if (!returns_to_stub(state.return_address)) {
            move_hijack_to_stub(&state, resolver);
        }
        tell_runtime(&state);
    }
}

void *on_cache_update(stackwalk_registers *resolver, void *cell, void *target, void *type,
                      void *cell_info)
{
    if (is_wanted) {
        is_wanted = false;
        hijack_resolver(resolver);
    }
    return real_update(cell, target, type, cell_info);
}
