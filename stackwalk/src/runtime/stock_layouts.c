#include "stock_layouts.h"

#define WORD(index) STACKWALK_AT((index)*STACK_WORD)

enum {
    RBX = 3,
    RSP = GCINFO_X64_RSP,
    RBP = GCINFO_X64_RBP,
};

// After its locals come rbp, rbx, r12 to r15 and the return address.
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

// After d8 to d15 and its locals come the frame record and x19 to x28.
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

static const stock_release stock_releases[] = {
    // CPU, version; deferred, cached, return kind, ExInfo, abort; owner's SP and PC; thunks
    {GCINFO_X64, GCINFO_NET8, 72, 80, 120, 128, 136, 184, 200, &x64_thunks},
    {GCINFO_X64, GCINFO_NET9, 72, 80, 120, 128, 136, 184, 192, &x64_thunks},
    {GCINFO_X64, GCINFO_NET10, 80, 88, 0, 120, 128, 184, 192, &x64_thunks},
    {GCINFO_ARM64, GCINFO_NET10, 80, 88, 0, 120, 128, 312, 320, &arm64_thunks},
};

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
