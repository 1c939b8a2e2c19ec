#include "stopping.h"

int64_t run_with(machine *vm, scenario which, int64_t size,
                 void (*visit)(machine *vm, const stackwalk_context *context))
{
    vm->at_call = visit;
    return machine_run(vm, which, size);
}

stackwalk_registers stopped_registers;

static void stop_at_collect(machine *vm, const stackwalk_context *context)
{
    if (vm->cpu.pc == vm->at.collect) {
        stopped_registers = *(const stackwalk_registers *)context->saved;
        uc_emu_stop(vm->cpu.engine);
    }
}

stackwalk_context run_until_collect(machine *vm, scenario which, int64_t size)
{
    run_with(vm, which, size, stop_at_collect);
    return (stackwalk_context){.saved = &stopped_registers, .stop = STACKWALK_AT_CALL};
}

uint64_t *stopped_sp(const machine *vm)
{
    return &stopped_registers.general[emulator_sp_register(&vm->cpu)];
}

uint64_t *stack_pointer(const machine *vm, uint64_t address)
{
    return (uint64_t *)((uint8_t *)vm->stack.data + (address - vm->stack.address));
}

bool is_reported(const machine *vm, const void *place)
{
    for (size_t index = 0; index < vm->roots.count; index++) {
        if (vm->roots.roots[index].slot == place) {
            return true;
        }
    }
    return false;
}

stackwalk_result scan_twice(machine *vm, const stackwalk_context *context)
{
    machine_scan(vm, context);
    return machine_scan(vm, context);
}

void collect_precisely(machine *vm, const stackwalk_context *context)
{
    scan_twice(vm, context);
    stackwalk_result result = machine_collect(vm, context, true);
    if (result.conservative_words > 0 || result.fallback.status || result.failure.status) {
        machine_fail(vm, "a walk from a call is not precise");
    }
}

void collect_somehow(machine *vm, const stackwalk_context *context)
{
    stackwalk_result *last = vm->test;
    *last = machine_collect(vm, context, true);
}
