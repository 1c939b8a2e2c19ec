// Running the program to its calls, and looking at its stack there.
#ifndef TESTS_STOPPING_H
#define TESTS_STOPPING_H

#include "machine.h"

enum {
    MOST_DEPTH = 64,
    // The optimised Linux programs of .NET 10.
    FIRST_NET10 = 4 * TARGET_COUNT,
    AFTER_NET10 = FIRST_NET10 + 2,
};

// Runs a scenario and calls `visit` at each allocation and collection.
int64_t run_with(machine *vm, scenario which, int64_t size,
                 void (*visit)(machine *vm, const stackwalk_context *context));

// Two such visitors. The first fails on any conservative word; the second leaves its result in the
// stackwalk_result that `vm->test` points to.
void collect_precisely(machine *vm, const stackwalk_context *context);
void collect_somehow(machine *vm, const stackwalk_context *context);

// Runs a scenario until it calls Collect. The context's registers are `stopped_registers`.
stackwalk_context run_until_collect(machine *vm, scenario which, int64_t size);
extern stackwalk_registers stopped_registers;
uint64_t *stopped_sp(const machine *vm);

uint64_t *stack_pointer(const machine *vm, uint64_t address);

// Scans take turns among the forms, and a buffer uses the cache only for frames that fit it. One of
// two scans is in the callback form.
stackwalk_result scan_twice(machine *vm, const stackwalk_context *context);

// Whether the last scan reported the place.
bool is_reported(const machine *vm, const void *place);

#endif
