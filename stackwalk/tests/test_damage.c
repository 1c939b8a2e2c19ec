// Damaged stacks and contexts.
#include "support/stopping.h"

#include <stdlib.h>
#include <string.h>
#include <testing.h>

static uint64_t plausible_word(const machine *vm, seeded *random, uint64_t old)
{
    const gcinfo_bytes *image = &vm->file.memory;
    switch (seeded_below(random, 6)) {
    case 0:
        return image->address + seeded_below(random, image->size);
    case 1:
        return vm->cpu.callers[seeded_below(random, vm->cpu.depth)].pc;
    case 2:
        return vm->stack.address + seeded_below(random, vm->stack.size / 8 + 4) * 8;
    case 3:
        return old + seeded_below(random, 65) - 32;
    case 4:
        return 0;
    default:
        return seeded_next(random);
    }
}

static void check_roots_are_inside(const machine *vm, const root_list *list)
{
    for (size_t index = 0; index < list->count; index++) {
        uintptr_t place = (uintptr_t)list->roots[index].slot;
        if (place - (uintptr_t)vm->stack.data > vm->stack.size - sizeof(uint64_t) &&
            place - (uintptr_t)&stopped_registers > sizeof stopped_registers - sizeof(uint64_t)) {
            machine_fail(vm, "a root lies outside the stack and the context");
        }
    }
}

static void check_damaged_walk(machine *vm, const stackwalk_context *context)
{
    stackwalk_result result = machine_scan(vm, context);
    check_roots_are_inside(vm, &vm->roots);
    check_roots_are_inside(vm, &vm->other_roots);
    uint64_t *last = stack_pointer(vm, vm->stack.address + vm->stack.size - sizeof(uint64_t));
    bool is_at_top = *stopped_sp(vm) == vm->stack.address + vm->stack.size;
    if (result.failure.status && !is_at_top && !is_reported(vm, last)) {
        machine_fail(vm, "a walk has given up without covering the rest");
    }
    *(uint64_t *)vm->test += result.failure.status != GCINFO_OK;
}

// The stack is copied to memory of just its size, so the sanitizer sees any read outside it.
START_TEST(damage_ends_in_a_result)
{
    const scenario varied[] = {SAVES, FINALLY, HANDLERS, NATIVE_FRAMES, DISPATCH, RAW_POINTER};
    machine *vm = machine_open(_i, MOST_DEPTH);
    seeded random = seeded_start(_i);
    uint64_t failures = 0;
    vm->test = &failures;
    vm->is_damaged = true;
    for (size_t index = 0; index < sizeof varied / sizeof varied[0]; index++) {
        stackwalk_context context = run_until_collect(vm, varied[index], 5);
        stackwalk_registers sound = stopped_registers;
        stackwalk_stack whole = vm->stack;
        uint64_t low = *stopped_sp(vm) - 256;
        const uint64_t *original = stack_pointer(vm, low);
        size_t size = whole.address + whole.size - low;
        vm->stack = (stackwalk_stack){malloc(size), size, low};
        for (uint32_t round = 0; round < (full_run() ? 20000 : 300); round++) {
            memcpy(vm->stack.data, original, size);
            stopped_registers = sound;
            for (uint64_t changes = 1 + seeded_below(&random, 4); changes > 0; changes--) {
                bool in_context = seeded_below(&random, 2);
                uint64_t *words = in_context ? (uint64_t *)&stopped_registers : vm->stack.data;
                uint64_t *word =
                    &words[seeded_below(&random, (in_context ? sizeof sound : size) / 8)];
                *word = plausible_word(vm, &random, *word);
            }
            context.stop = (uint8_t)seeded_below(&random, STACKWALK_RETURNED + 1);
            vm->config.has_transition_frames = round % 2;
            vm->walker.config = vm->uncached_walker.config = vm->config;
            check_damaged_walk(vm, &context);
        }
        free(vm->stack.data);
        vm->stack = whole;
        vm->config.has_transition_frames = false;
        machine_configure(vm);
    }
    ck_assert_uint_gt(failures, 100);
    machine_close(vm);
}
END_TEST

START_TEST(a_damaged_return_address_is_named_and_loses_nothing)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    stackwalk_context context = run_until_collect(vm, SAVES, 7);
    machine_collect(vm, &context, false);
    uint32_t live = vm->memory.object_count;
    uint64_t *word = stack_pointer(vm, *stopped_sp(vm));
    while (*word != vm->cpu.callers[vm->cpu.depth / 2].pc) {
        word++;
    }
    const uint64_t garbage[] = {0, 0x1234};
    for (size_t index = 0; index < sizeof garbage / sizeof garbage[0]; index++) {
        *word = garbage[index];
        stackwalk_result result = machine_collect(vm, &context, false);
        ck_assert_uint_eq(result.failure.status, STACKWALK_UNKNOWN_CODE);
        ck_assert_uint_eq(result.failure.address, garbage[index]);
        ck_assert_uint_eq(vm->memory.object_count, live);
    }
    *stopped_sp(vm) = vm->stack.address - 8;
    ck_assert_uint_eq(machine_collect(vm, &context, false).failure.status, STACKWALK_OUTSIDE_STACK);
    ck_assert_uint_eq(vm->memory.object_count, live);
    machine_close(vm);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("damage");
    TCase *tests = test_case(suite, "damage");
    tcase_add_loop_test(tests, damage_ends_in_a_result, 0, PROGRAM_COUNT);
    tcase_add_loop_test(tests, a_damaged_return_address_is_named_and_loses_nothing, FIRST_NET10,
                        AFTER_NET10);
    return suite;
}
