// What a host gives the walker: its stubs, its contexts and its hijacks.
#include "support/stopping.h"

#include <rigel/stackwalk_hijack.h>
#include <string.h>
#include <testing.h>

static const stackwalk_layout *mystery_layout(const machine *vm)
{
    static const stackwalk_layout x64 = {
        .general = {[15] = STACKWALK_AT(0)}, .pc = STACKWALK_AT(8), .size = 16};
    static const stackwalk_layout arm64 = {
        .general = {[28] = STACKWALK_AT(0)}, .pc = STACKWALK_AT(8), .size = 16};
    return vm->cpu.cpu == GCINFO_X64 ? &x64 : &arm64;
}

START_TEST(an_unknown_stub_makes_the_rest_conservative_registers_included)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    stackwalk_result last;
    vm->test = &last;
    ck_assert_int_eq(run_with(vm, MYSTERY_STUB, 0, collect_somehow), 1 + 8 + 9);
    ck_assert_uint_eq(last.failure.status, STACKWALK_UNKNOWN_CODE);
    ck_assert_uint_gt(last.failure.address, machine_symbol(vm, "mystery_stub"));
    ck_assert_uint_lt(last.failure.address, machine_symbol(vm, "mystery_stub_end"));
    ck_assert_uint_eq(last.precise_frames, 1);
    machine_close(vm);
}
END_TEST

START_TEST(a_described_stub_is_crossed_precisely)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    machine_describe(
        vm, "mystery_stub",
        (stackwalk_stub){.kind = STACKWALK_STUB_FRAME_AT_CALL, .layout = mystery_layout(vm)});
    machine_configure(vm);
    ck_assert_int_eq(run_with(vm, MYSTERY_STUB, 0, collect_precisely), 1 + 8 + 9);
    machine_close(vm);
}
END_TEST

static bool resolve_mystery(void *context, uint64_t pc, uint64_t sp, stackwalk_stub *stub)
{
    const machine *vm = context;
    stub->kind = STACKWALK_STUB_FRAME_AT_CALL;
    stub->layout = mystery_layout(vm);
    stub->saved = stack_pointer(vm, sp);
    return pc < machine_symbol(vm, "mystery_stub_end");
}

START_TEST(a_hook_can_describe_a_stub)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    vm->config.resolve = resolve_mystery;
    vm->config.resolve_context = vm;
    machine_configure(vm);
    ck_assert_int_eq(run_with(vm, MYSTERY_STUB, 0, collect_precisely), 1 + 8 + 9);
    machine_close(vm);
}
END_TEST

static void collect_in_barrier(machine *vm)
{
    if (vm->cpu.pc >= vm->stubs[vm->config.stub_count - 1].start &&
        vm->cpu.pc < vm->stubs[vm->config.stub_count - 1].end) {
        stackwalk_context context = machine_interrupt(vm);
        collect_somehow(vm, &context);
        emulator_store_state(&vm->cpu);
    }
}

START_TEST(a_described_leaf_needs_no_code_bytes)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    stackwalk_result last = {0};
    int64_t expected = machine_run(vm, LOOPS, 0);
    vm->image.text = (gcinfo_bytes){0};
    machine_describe(vm, "barriers", (stackwalk_stub){.kind = STACKWALK_STUB_LEAF});
    machine_configure(vm);
    vm->test = &last;
    vm->before_instruction = collect_in_barrier;
    ck_assert_int_eq(machine_run(vm, LOOPS, 0), expected);
    ck_assert_uint_eq(last.fallback.status, STACKWALK_IN_HELPER);
    ck_assert_uint_eq(last.conservative_frames, 2);
    ck_assert_uint_eq(last.failure.status, GCINFO_OK);
    machine_close(vm);
}
END_TEST

// Such code may have handed its only pointer to a callee, as an integer.
START_TEST(unsafe_code_is_conservative_with_its_callees_and_its_caller)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    stackwalk_context context = run_until_collect(vm, RAW_POINTER, 0);
    stackwalk_result result = machine_scan(vm, &context);
    ck_assert_uint_eq(result.fallback.status, STACKWALK_IN_HELPER);
    ck_assert_uint_eq(result.conservative_frames, 2);

    // Run has called RawPointer, which has called the unsafe method.
    uint64_t end = vm->cpu.callers[1].general[emulator_sp_register(&vm->cpu)];
    for (uint64_t address = *stopped_sp(vm); address < end; address += sizeof(uint64_t)) {
        ck_assert(is_reported(vm, stack_pointer(vm, address)));
    }
    uint32_t count = vm->cpu.cpu == GCINFO_X64 ? GCINFO_X64_REGISTERS : GCINFO_ARM64_REGISTERS;
    for (uint32_t number = 0; number < count; number++) {
        ck_assert(is_reported(vm, &stopped_registers.general[number]));
    }
    machine_close(vm);
}
END_TEST

START_TEST(a_thread_that_never_ran_has_no_roots)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    memset(vm->stack.data, 0xff, vm->stack.size);
    stackwalk_result result = machine_scan(vm, &(stackwalk_context){.stop = STACKWALK_NEVER_RUN});
    ck_assert_uint_eq(vm->roots.count, 0);
    ck_assert_uint_eq(result.failure.status, GCINFO_OK);
    machine_close(vm);
}
END_TEST

// Such a thread's first frame has no return address: its stack ends where that would be.
START_TEST(a_thread_started_by_a_jump_ends_cleanly)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    stackwalk_context context = run_until_collect(vm, SAVES, 3);
    stackwalk_result whole = machine_scan(vm, &context);
    uint64_t first_sp = vm->cpu.callers[0].general[emulator_sp_register(&vm->cpu)];
    vm->stack.size = first_sp - vm->stack.address - (vm->cpu.cpu == GCINFO_X64 ? 8 : 0);
    stackwalk_result cut = machine_scan(vm, &context);
    ck_assert_uint_eq(cut.failure.status, GCINFO_OK);
    ck_assert_uint_eq(cut.precise_frames, whole.precise_frames);
    ck_assert_uint_eq(cut.conservative_words, 0);
    machine_close(vm);
}
END_TEST

// A context switch pushes the preserved registers and keeps only the resulting SP.
START_TEST(a_parked_thread_is_read_through_a_layout)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    stackwalk_context plain = run_until_collect(vm, SAVES, 7);
    stackwalk_result expected = machine_scan(vm, &plain);
    size_t root_count = vm->roots.count;

    stackwalk_layout layout = {.pc = STACKWALK_AT(0), .size = sizeof stopped_registers};
    uint64_t *pushed = stack_pointer(vm, *stopped_sp(vm) - layout.size);
    pushed[0] = stopped_registers.pc;
    for (uint32_t number = 0; number < STACKWALK_REGISTERS; number++) {
        uint32_t word = STACKWALK_REGISTERS - number;
        pushed[word] = stopped_registers.general[number];
        layout.general[number] = STACKWALK_AT(word * sizeof(uint64_t));
    }
    layout.general[emulator_sp_register(&vm->cpu)] = 0;
    stackwalk_context parked = {.saved = pushed, .layout = &layout, .stop = STACKWALK_AT_CALL};
    stackwalk_result result = machine_collect(vm, &parked, false);
    ck_assert_uint_eq(result.precise_frames, expected.precise_frames);
    ck_assert_uint_eq(result.conservative_words, 0);
    ck_assert_uint_eq(vm->roots.count, root_count);
    machine_close(vm);
}
END_TEST

START_TEST(a_register_with_no_known_place_is_an_error_that_says_where)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    run_until_collect(vm, DEEP, 2);
    stackwalk_layout layout = {.pc = STACKWALK_AT(offsetof(stackwalk_registers, pc)),
                               .size = sizeof stopped_registers};
    uint32_t kept[] = {emulator_sp_register(&vm->cpu),
                       vm->cpu.cpu == GCINFO_X64 ? GCINFO_X64_RBP : GCINFO_ARM64_FP};
    layout.general[kept[0]] = STACKWALK_AT(kept[0] * sizeof(uint64_t));
    layout.general[kept[1]] = STACKWALK_AT(kept[1] * sizeof(uint64_t));
    stackwalk_context context = {.saved = &stopped_registers, .layout = &layout};
    stackwalk_result result = machine_scan(vm, &context);
    ck_assert_uint_eq(result.failure.status, STACKWALK_UNKNOWN_REGISTER);
    ck_assert_uint_eq(result.failure.address, vm->cpu.callers[vm->cpu.depth - 2].pc);
    ck_assert(!is_reported(vm, NULL));
    ck_assert(is_reported(vm, stack_pointer(vm, vm->stack.address + vm->stack.size - 8)));
    machine_close(vm);
}
END_TEST

START_TEST(a_bad_configuration_is_refused_and_walks_are_then_conservative)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    stackwalk_context context = run_until_collect(vm, SAVES, 1);
    uint64_t managed = vm->file.image.code.address;
    const stackwalk_stub bad[] = {
        {.start = 2, .end = 1},
        {.start = 1, .end = 2, .kind = STACKWALK_STUB_INTERRUPT},
        {.start = 1, .end = 2, .kind = 99},
        {.start = managed, .end = managed + 1, .kind = STACKWALK_STUB_TOP},
    };
    for (size_t index = 0; index < sizeof bad / sizeof bad[0]; index++) {
        stackwalk_config config = {&vm->image, &bad[index], 1, 1, NULL, NULL, 0};
        gcinfo_error error = stackwalk_init(&vm->walker, &config, NULL, 0);
        ck_assert_uint_eq(error.status, STACKWALK_BAD_CONFIG);
        ck_assert_uint_eq(error.address, bad[index].start);
    }
    vm->uncached_walker = vm->walker;
    ck_assert_uint_eq(machine_collect(vm, &context, false).failure.status, STACKWALK_UNKNOWN_CODE);
    ck_assert(heap_holds(&vm->memory, 2));
    machine_close(vm);
}
END_TEST

#define CHECK_MESSAGE(name, message) ck_assert_str_eq(stackwalk_status_message(name), message);

START_TEST(the_statuses_of_both_libraries_have_messages){
    STACKWALK_STATUS_LIST(CHECK_MESSAGE) GCINFO_STATUS_LIST(CHECK_MESSAGE)
        CHECK_MESSAGE(STACKWALK_BEFORE_FIRST_STATUS, "unknown status")
            CHECK_MESSAGE(STACKWALK_AFTER_LAST_STATUS, "unknown status")} END_TEST

    static bool resolve_to_same_frame(void *context, uint64_t pc, uint64_t sp, stackwalk_stub *stub)
{
    static stackwalk_layout layout = {.pc = STACKWALK_AT(0), .size = 16};
    static uint64_t saved[2];
    const machine *vm = context;
    saved[0] = pc;
    saved[1] = sp;
    layout.general[emulator_sp_register(&vm->cpu)] = STACKWALK_AT(8);
    *stub =
        (stackwalk_stub){.kind = STACKWALK_STUB_FRAME_AT_CALL, .layout = &layout, .saved = saved};
    return true;
}

START_TEST(a_description_that_goes_round_in_a_circle_ends_the_walk)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    vm->config.resolve = resolve_to_same_frame;
    vm->config.resolve_context = vm;
    machine_configure(vm);
    stackwalk_result last;
    vm->test = &last;
    ck_assert_int_eq(run_with(vm, MYSTERY_STUB, 0, collect_somehow), 1 + 8 + 9);
    ck_assert_uint_eq(last.failure.status, STACKWALK_NO_PROGRESS);
    machine_close(vm);
}
END_TEST

// --- Hijacks

static void try_hijack(machine *vm)
{
    uint64_t *refusals = vm->test;
    stackwalk_context context = machine_interrupt(vm);
    gcinfo_function function;
    bool is_managed = !gcinfo_find_method(&vm->file.image, vm->cpu.pc, &function).status;
    bool is_forbidden = !is_managed || function.body != GCINFO_BODY_MAIN ||
                        (function.flags & GCINFO_METHOD_REVERSE_PINVOKE) ||
                        function.start == machine_symbol(vm, "unsafe_helper");
    stackwalk_hijack_state state = {0};
    gcinfo_error error =
        stackwalk_hijack(&state, &vm->walker, &vm->stack, &context, vm->at.trampoline);
    *refusals += is_forbidden;
    if (is_forbidden
            ? error.status != STACKWALK_CANNOT_HIJACK || state.place
            : !error.status && state.return_address != vm->cpu.callers[vm->cpu.depth - 1].pc) {
        machine_fail(vm, "the wrong thing is hijacked");
    }
    if (!error.status && (uintptr_t)state.place - (uintptr_t)vm->stack.data >= vm->stack.size) {
        machine_fail(vm, "a return address in a register is hijacked, which cannot be undone");
    }
    stackwalk_unhijack(&state);
}

// The program would end in the trampoline if any hijack were not undone.
START_TEST(only_plain_methods_are_hijacked_and_it_can_be_undone)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    uint64_t refusals = 0;
    vm->test = &refusals;
    const scenario varied[] = {SAVES, FINALLY, HANDLERS, NATIVE_FRAMES, RAW_POINTER};
    for (size_t index = 0; index < sizeof varied / sizeof varied[0]; index++) {
        vm->before_instruction = NULL;
        int64_t expected = machine_run(vm, varied[index], 4);
        vm->before_instruction = try_hijack;
        ck_assert_int_eq(machine_run(vm, varied[index], 4), expected);
    }
    ck_assert_uint_gt(refusals, 100);
    machine_close(vm);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("hosts");
    TCase *tests = test_case(suite, "hosts");
    tcase_add_loop_test(tests, an_unknown_stub_makes_the_rest_conservative_registers_included,
                        FIRST_NET10, AFTER_NET10);
    tcase_add_loop_test(tests, a_described_stub_is_crossed_precisely, FIRST_NET10, AFTER_NET10);
    tcase_add_loop_test(tests, a_hook_can_describe_a_stub, FIRST_NET10, AFTER_NET10);
    tcase_add_loop_test(tests, a_described_leaf_needs_no_code_bytes, FIRST_NET10, AFTER_NET10);
    tcase_add_loop_test(tests, unsafe_code_is_conservative_with_its_callees_and_its_caller,
                        FIRST_NET10, AFTER_NET10);
    tcase_add_loop_test(tests, a_thread_that_never_ran_has_no_roots, FIRST_NET10, AFTER_NET10);
    tcase_add_loop_test(tests, a_thread_started_by_a_jump_ends_cleanly, FIRST_NET10, AFTER_NET10);
    tcase_add_loop_test(tests, a_parked_thread_is_read_through_a_layout, FIRST_NET10, AFTER_NET10);
    tcase_add_loop_test(tests, a_register_with_no_known_place_is_an_error_that_says_where,
                        FIRST_NET10, AFTER_NET10);
    tcase_add_loop_test(tests, a_bad_configuration_is_refused_and_walks_are_then_conservative,
                        FIRST_NET10, AFTER_NET10);
    tcase_add_test(tests, the_statuses_of_both_libraries_have_messages);
    tcase_add_loop_test(tests, a_description_that_goes_round_in_a_circle_ends_the_walk, FIRST_NET10,
                        AFTER_NET10);
    tcase_add_loop_test(tests, only_plain_methods_are_hijacked_and_it_can_be_undone, FIRST_NET10,
                        AFTER_NET10);
    return suite;
}
