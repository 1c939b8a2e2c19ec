// Offsets are in bytes. A thunk's frame is given in words from its SP, as its prolog builds it.
#include "stock_layouts.h"

#define WORD(index) STACKWALK_AT((index)*STACK_WORD)

enum {
    RBX = 3,
    RSP = GCINFO_X64_RSP,
    RBP = GCINFO_X64_RBP,
};

// A thunk that calls a funclet. After `locals` words come rbp, rbx, r12 to r15 and the return
// address.
#define X64_FUNCLET_THUNK(locals)                                                               \
    {                                                                                           \
        .general =                                                                              \
            {[RBP] = WORD(locals),      [RBX] = WORD((locals) + 1), [12] = WORD((locals) + 2),  \
             [13] = WORD((locals) + 3), [14] = WORD((locals) + 4),  [15] = WORD((locals) + 5)}, \
        .pc = WORD((locals) + 6), .size = ((locals) + 7) * STACK_WORD,                          \
    }

static const stock_thunks x64_thunks = {
    .call_catch = X64_FUNCLET_THUNK(7),
    .call_finally = X64_FUNCLET_THUNK(3),
    .call_filter = X64_FUNCLET_THUNK(1),
    .universal_transition = {.pc = WORD(25), .size = 26 * STACK_WORD},
    .throw_context = {.general = {[RSP] = WORD(1),
                                  [RBP] = WORD(2),
                                  [RBX] = WORD(4),
                                  [12] = WORD(6),
                                  [13] = WORD(7),
                                  [14] = WORD(8),
                                  [15] = WORD(9)},
                      .pc = WORD(0),
                      .size = 10 * STACK_WORD},
    .spilled_arguments = WORD(16),
};

#define X19_TO_X28(first)                                                                          \
    [19] = WORD(first), WORD((first) + 1), WORD((first) + 2), WORD((first) + 3),                   \
    WORD((first) + 4), WORD((first) + 5), WORD((first) + 6), WORD((first) + 7), WORD((first) + 8), \
    WORD((first) + 9)

// The same. After d8 to d15 and `locals` words come the frame record and x19 to x28.
#define ARM64_FUNCLET_THUNK(locals)                                                     \
    {                                                                                   \
        .general = {X19_TO_X28((locals) + 10), [GCINFO_ARM64_FP] = WORD((locals) + 8)}, \
        .pc = WORD((locals) + 9), .size = ((locals) + 20) * STACK_WORD,                 \
    }

static const stock_thunks arm64_thunks = {
    .call_catch = ARM64_FUNCLET_THUNK(6),
    .call_finally = ARM64_FUNCLET_THUNK(4),
    .call_filter = ARM64_FUNCLET_THUNK(0),
    .universal_transition = {.general = {[GCINFO_ARM64_FP] = WORD(0)},
                             .pc = WORD(1),
                             .size = 32 * STACK_WORD},
    .throw_context =
        {.general = {X19_TO_X28(4), [GCINFO_ARM64_FP] = WORD(0), [GCINFO_ARM64_SP] = WORD(14)},
         .pc = WORD(15),
         .size = 16 * STACK_WORD},
    .spilled_arguments = WORD(18),
};

// And that of .NET 9.
static const stock_thread_layout net8_thread = {
    .size = 208,
    .transition_frame = 64,
    .deferred_frame = 72,
    .cached_frame = 80,
    .hijack_place = 104,
    .hijacked_address = 112,
    .newest_exinfo = 128,
    .abort_exception = 136,
    .registrations = 160,
    .stack_low = 168,
    .stack_high = 176,
    .interrupted_context = 200,
};

static const stock_thread_layout net10_thread = {
    .size = 208,
    .transition_frame = 72,
    .deferred_frame = 80,
    .cached_frame = 88,
    .hijack_place = 104,
    .hijacked_address = 112,
    .newest_exinfo = 120,
    .abort_exception = 128,
    .registrations = 160,
    .stack_low = 168,
    .stack_high = 176,
    .interrupted_context = 200,
};

static const stock_thread_layout net11_x64_thread = {
    .size = 200,
    .transition_frame = 72,
    .deferred_frame = 80,
    .cached_frame = 88,
    .hijack_place = 104,
    .hijacked_address = 112,
    .newest_exinfo = 120,
    .registrations = 152,
    .stack_low = 160,
    .stack_high = 168,
    .interrupted_context = 192,
};

static const stock_thread_layout net11_arm64_thread = {
    .size = 208,
    .transition_frame = 72,
    .deferred_frame = 80,
    .cached_frame = 88,
    .hijack_place = 104,
    .hijacked_address = 112,
    .newest_exinfo = 128,
    .registrations = 160,
    .stack_low = 168,
    .stack_high = 176,
    .interrupted_context = 200,
};

// clang-format off
static const stock_release stock_releases[] = {
    {.cpu = GCINFO_X64, .version = GCINFO_NET8, .owner_sp = 184, .owner_pc = 200,
     .thread = &net8_thread, .thunks = &x64_thunks},
    {.cpu = GCINFO_X64, .version = GCINFO_NET9, .owner_sp = 184, .owner_pc = 192,
     .thread = &net8_thread, .thunks = &x64_thunks},
    {.cpu = GCINFO_X64, .version = GCINFO_NET10, .owner_sp = 184, .owner_pc = 192,
     .thread = &net10_thread, .thunks = &x64_thunks},
    {.cpu = GCINFO_X64, .version = GCINFO_NET11, .owner_sp = 184, .owner_pc = 192,
     .thread = &net11_x64_thread, .thunks = &x64_thunks},
    {.cpu = GCINFO_ARM64, .version = GCINFO_NET8, .owner_sp = 312, .owner_pc = 328,
     .thread = &net8_thread, .thunks = &arm64_thunks},
    {.cpu = GCINFO_ARM64, .version = GCINFO_NET9, .owner_sp = 312, .owner_pc = 320,
     .thread = &net8_thread, .thunks = &arm64_thunks},
    {.cpu = GCINFO_ARM64, .version = GCINFO_NET10, .owner_sp = 312, .owner_pc = 320,
     .thread = &net10_thread, .thunks = &arm64_thunks},
    {.cpu = GCINFO_ARM64, .version = GCINFO_NET11, .owner_sp = 312, .owner_pc = 320,
     .thread = &net11_arm64_thread, .thunks = &arm64_thunks},
};
// clang-format on

const stock_release *stackwalk_find_stock_release(gcinfo_target target)
{
    for (size_t index = 0; index < sizeof stock_releases / sizeof stock_releases[0]; index++) {
        const stock_release *release = &stock_releases[index];
        if (target_is_known(target) && target.abi == GCINFO_SYSTEM_V &&
            release->cpu == target.cpu && release->version == target.version) {
            return release;
        }
    }
    return NULL;
}
