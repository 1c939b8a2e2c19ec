// Stops real ILC code at every instruction, on every release, on x64 and arm64 and for Windows.
#include "support/machine.h"

#include <rigel/stackwalk_hijack.h>
#include <string.h>
#include <testing.h>

enum {
    MOST_DEPTH = 64,
    RED_ZONE = 128,
    RECENT_INSTRUCTIONS = 32,
    MOST_REPEATS = 64,
    // A helper, and the method that called it.
    MOST_CONSERVATIVE_FRAMES = 2,
};

typedef struct trial {
    scenario which;
    int32_t size;
    bool has_stub_frames; // that are scanned conservatively wherever the thread stops
    bool has_funclets;
} trial;

static const trial trials[] = {
    {SAVES, 7, false, false},        {LOOPS, 0, false, false},
    {LARGE_FRAMES, 9, false, false}, {BYREFS, 0, false, false},
    {SHORT_CALLS, 0, false, false},  {ARGUMENTS, 0, false, false},
    {STRUCTS, 0, false, false},      {FINALLY, 0, false, true},
    {HANDLERS, 0, true, true},       {NATIVE_FRAMES, 0, true, false},
    {DISPATCH, 0, true, false},      {RAW_POINTER, 0, true, false},
};

typedef struct stepping {
    const trial *current;
    uint64_t stops;
    uint64_t exact_stops;
    uint64_t arrivals;
    stackwalk_hijack_state hijack;
    void (*stop)(machine *vm);
    uint64_t last_pcs[RECENT_INSTRUCTIONS];
    uint32_t repeats;
} stepping;

// Loops that clear a large frame would take most of the time, so their later turns run freely.
static void stop_unless_looping(machine *vm)
{
    stepping *test = vm->test;
    uint64_t *last = &test->last_pcs[vm->cpu.pc % RECENT_INSTRUCTIONS];
    test->repeats = *last == vm->cpu.pc ? test->repeats + 1 : 0;
    *last = vm->cpu.pc;
    if (test->repeats < MOST_REPEATS) {
        test->stop(vm);
    }
}

// The answer must be the one that the program gives when nothing is collected.
static stepping step_through(uint32_t program, void (*stop)(machine *vm))
{
    machine *vm = machine_open(program, MOST_DEPTH);
    stepping test = {.stop = stop};
    vm->test = &test;
    for (size_t index = 0; index < sizeof trials / sizeof trials[0]; index++) {
        test.current = &trials[index];
        vm->before_instruction = NULL;
        int64_t expected = machine_run(vm, trials[index].which, trials[index].size);
        vm->before_instruction = stop_unless_looping;
        ck_assert_int_eq(machine_run(vm, trials[index].which, trials[index].size), expected);
    }
    machine_close(vm);
    ck_assert_uint_gt(test.stops, 2000);
    return test;
}

static void check_completeness(const machine *vm, const stackwalk_result *result)
{
    if (result->failure.status && vm->cpu.pc != vm->at.stack_cut) {
        machine_fail(vm, stackwalk_status_message(result->failure.status));
    }
}

// --- The callers that the walker finds are the ones that the emulator saw call

static void check_caller(const machine *vm, const stackwalk_walk *walk,
                         const stackwalk_registers *caller, bool has_same_registers)
{
    enum {
        X64_PRESERVED = 0xf028,
        RSI_AND_RDI = 0xc0,
        ARM64_PRESERVED = 0x3ff80000
    };
    if (walk->pc != caller->pc || walk->sp != caller->general[emulator_sp_register(&vm->cpu)]) {
        machine_fail(vm, "a caller is not the true one");
    }
    uint32_t preserved = vm->cpu.cpu == GCINFO_X64 ? X64_PRESERVED : ARM64_PRESERVED;
    preserved |= vm->file.image.target.abi == GCINFO_WINDOWS ? RSI_AND_RDI : 0;
    for (uint32_t number = 0; number < STACKWALK_REGISTERS && has_same_registers; number++) {
        if ((preserved >> number & 1) &&
            (!(walk->known >> number & 1) ||
             memcmp(walk->locations[number], &caller->general[number], sizeof(uint64_t)) != 0)) {
            machine_fail(vm, "a caller's register is not where the walker says");
        }
    }
}

static void check_backtrace(machine *vm)
{
    stepping *test = vm->test;
    stackwalk_context context = machine_interrupt(vm);
    stackwalk_walk walk;
    stackwalk_frame frame;
    stackwalk_begin(&walk, &vm->walker, &vm->stack, &context);
    test->stops++;
    for (size_t depth = vm->cpu.depth; depth > 0 && vm->cpu.pc != vm->at.stack_cut; depth--) {
        stackwalk_next_frame(&walk, &frame);
        check_completeness(vm, &walk.result);
        // A funclet shares its method's registers, and Windows' by-reference barrier changes two.
        bool is_barrier = frame.pc >= vm->at.barriers && frame.pc < vm->at.barriers_end;
        bool preserves = frame.body == GCINFO_BODY_MAIN && !is_barrier;
        check_caller(vm, &walk, &vm->cpu.callers[depth - 1], preserves);
    }
    if (!stackwalk_next_frame(&walk, &frame) || stackwalk_next_frame(&walk, &frame)) {
        machine_fail(vm, "the backtrace does not end at the thread's start");
    }
}

START_TEST(finds_the_true_callers_at_every_instruction)
{
    step_through(_i, check_backtrace);
}
END_TEST

// --- A moving collection at every instruction loses nothing

static void check_precision(machine *vm, const stackwalk_result *result)
{
    stepping *test = vm->test;
    bool is_safe = stackwalk_is_safe_stop(&vm->walker, vm->cpu.pc);
    test->stops++;
    test->exact_stops += result->conservative_words == 0;
    check_completeness(vm, result);
    if (test->current->has_stub_frames) {
        return;
    }
    if (is_safe != (result->conservative_words == 0)) {
        machine_fail(vm, "exactly the safe stops should be precise");
    }
    if (!test->current->has_funclets && result->conservative_frames > MOST_CONSERVATIVE_FRAMES) {
        machine_fail(vm, "more than the top of the stack is conservative");
    }
}

static void collect_here(machine *vm)
{
    stackwalk_context context = machine_interrupt(vm);
    stackwalk_result result = machine_collect(vm, &context, true);
    emulator_store_state(&vm->cpu);
    check_precision(vm, &result);
}

START_TEST(loses_no_object_at_any_instruction)
{
    stepping test = step_through(_i, collect_here);
    ck_assert_uint_gt(test.exact_stops, test.stops / 20);
}
END_TEST

// The same, as an interrupt handler that collects sees it: the context lies in a stub's frame.
static void collect_in_handler(machine *vm)
{
    machine_interrupt(vm);
    uint64_t frame = vm->cpu.sp - RED_ZONE - sizeof(cpu_state);
    uint8_t *saved = (uint8_t *)vm->stack.data + (frame - vm->stack.address);
    memcpy(saved, &vm->cpu.state, sizeof(cpu_state));

    stackwalk_registers handler = {.pc = vm->at.interrupt_return};
    handler.general[emulator_sp_register(&vm->cpu)] = frame;
    stackwalk_context context = {.saved = &handler, .stop = STACKWALK_AT_CALL};
    stackwalk_result result = machine_collect(vm, &context, true);
    memcpy(&vm->cpu.state, saved, sizeof(cpu_state));
    emulator_store_state(&vm->cpu);
    check_precision(vm, &result);
}

START_TEST(loses_no_object_below_an_interrupt_stub)
{
    step_through(_i, collect_in_handler);
}
END_TEST

// --- With hijacking, no word is conservative

static void collect_exactly(machine *vm, const stackwalk_context *context)
{
    const stepping *test = vm->test;
    stackwalk_result result = machine_collect(vm, context, true);
    emulator_store_state(&vm->cpu);
    check_completeness(vm, &result);
    if (!test->current->has_stub_frames && result.conservative_words > 0) {
        machine_fail(vm, "a word is conservative");
    }
}

static void hijack_or_collect(machine *vm)
{
    stepping *test = vm->test;
    stackwalk_context context = machine_interrupt(vm);
    test->stops++;
    if (vm->cpu.pc == vm->at.trampoline) {
        context = stackwalk_hijack_arrived(&test->hijack, &vm->cpu.state.registers);
        collect_exactly(vm, &context);
        emulator_jump(&vm->cpu, vm->cpu.state.registers.pc);
        test->arrivals++;
    } else if (stackwalk_is_safe_stop(&vm->walker, vm->cpu.pc)) {
        stackwalk_unhijack(&test->hijack);
        collect_exactly(vm, &context);
    } else {
        gcinfo_error error =
            stackwalk_hijack(&test->hijack, &vm->walker, &vm->stack, &context, vm->at.trampoline);
        if (error.status && error.status != STACKWALK_CANNOT_HIJACK) {
            machine_fail(vm, stackwalk_status_message(error.status));
        }
    }
}

START_TEST(hijacking_makes_every_stop_exact)
{
    stepping test = step_through(_i, hijack_or_collect);
    ck_assert_uint_gt(test.arrivals, 50);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("stepping");
    // A case for each program, so that CK_RUN_CASE can pick one.
    for (int one = 0; one < PROGRAM_COUNT; one++) {
        TCase *tests = test_case(suite, program_name(one));
        tcase_add_loop_test(tests, finds_the_true_callers_at_every_instruction, one, one + 1);
        tcase_add_loop_test(tests, loses_no_object_at_any_instruction, one, one + 1);
        tcase_add_loop_test(tests, loses_no_object_below_an_interrupt_stub, one, one + 1);
        tcase_add_loop_test(tests, hijacking_makes_every_stop_exact, one, one + 1);
    }
    return suite;
}
