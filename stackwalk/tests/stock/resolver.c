// Stops a cold interface call just as its resolver returns into the dispatch stub. Signals seldom
// land there, so the resolver's last call places the hijack, with the stock runtime's trampoline.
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
void *real_update(void *cell, void *target, void *type,
                  void *cell_info) __asm__("__real_RhpUpdateDispatchCellCache");

STACKWALK_HANDLER void *on_cache_update(stackwalk_registers *resolver, void *cell, void *target,
                                        void *type, void *cell_info);
STACKWALK_DEFINE_ENTRY(__wrap_RhpUpdateDispatchCellCache, on_cache_update);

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

// The trampoline stops the thread only while a collection is starting.
static void place_stock_hijack(stackwalk_registers *resolver)
{
    for (int nap = 0; nap < MOST_NAPS && !RhpTrapThreads; nap++) {
        usleep(NAP_MICROSECONDS);
    }
    uint8_t *thread = process_current_thread();
    if (load_u64(thread + THREAD_HIJACKED_ADDRESS) == 0) {
        stackwalk_hijack_state state = {0};
        hijack_caller_with(&state, resolver, RhpGcProbeHijack);
        if (!returns_to_stub(state.return_address)) {
            move_hijack_to_stub(&state, resolver);
        }
        memcpy(thread + THREAD_HIJACK_PLACE, &state.place, sizeof state.place);
        memcpy(thread + THREAD_HIJACKED_ADDRESS, &state.return_address, sizeof(uint64_t));
    }
}

void *on_cache_update(stackwalk_registers *resolver, void *cell, void *target, void *type,
                      void *cell_info)
{
    if (is_wanted) {
        is_wanted = false;
        place_stock_hijack(resolver);
    }
    return real_update(cell, target, type, cell_info);
}
