// Walks from calls, the host's descriptions of its own code, and damaged stacks.
#include "support/machine.h"

#include <rigel/stackwalk_hijack.h>
#include <stdlib.h>
#include <string.h>
#include <testing.h>

enum {
    MOST_DEPTH = 64,
    DEEP_FRAMES = 100000,
    // The optimised Linux programs of .NET 10.
    FIRST_NET10 = 4 * TARGET_COUNT,
    AFTER_NET10 = FIRST_NET10 + 2,
    STALE_SUM = 101 + 102 + 103 + 104,
};

// Runs a scenario and calls `visit` at each allocation and collection.
static int64_t run_with(machine *vm, scenario which, int64_t size,
                        void (*visit)(machine *vm, const stackwalk_context *context))
{
    vm->at_call = visit;
    return machine_run(vm, which, size);
}

// Runs it until it calls Collect, and returns a copy of the context there.
static stackwalk_registers stopped_registers;

static void stop_at_collect(machine *vm, const stackwalk_context *context)
{
    if (vm->cpu.pc == vm->at.collect) {
        stopped_registers = *(const stackwalk_registers *)context->saved;
        uc_emu_stop(vm->cpu.engine);
    }
}

static stackwalk_context run_until_collect(machine *vm, scenario which, int64_t size)
{
    run_with(vm, which, size, stop_at_collect);
    return (stackwalk_context){.saved = &stopped_registers, .stop = STACKWALK_AT_CALL};
}

static uint64_t *stopped_sp(const machine *vm)
{
    return &stopped_registers.general[emulator_sp_register(&vm->cpu)];
}

static uint64_t *stack_pointer(const machine *vm, uint64_t address)
{
    return (uint64_t *)((uint8_t *)vm->stack.data + (address - vm->stack.address));
}

static bool is_reported(const machine *vm, const void *place)
{
    for (size_t index = 0; index < vm->roots.count; index++) {
        if (vm->roots.roots[index].slot == place) {
            return true;
        }
    }
    return false;
}

static void collect_precisely(machine *vm, const stackwalk_context *context)
{
    stackwalk_result result = machine_collect(vm, context, true);
    if (result.conservative_words > 0 || result.fallback.status || result.failure.status) {
        machine_fail(vm, "a walk from a call is not precise");
    }
}

static void collect_somehow(machine *vm, const stackwalk_context *context)
{
    stackwalk_result *last = vm->test;
    *last = machine_collect(vm, context, true);
}

// --- From calls

START_TEST(walks_from_calls_are_precise)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    const scenario precise[] = {SAVES,     LOOPS,   LARGE_FRAMES, BYREFS,       SHORT_CALLS,
                                ARGUMENTS, STRUCTS, FINALLY,      NATIVE_FRAMES};
    for (size_t index = 0; index < sizeof precise / sizeof precise[0]; index++) {
        int64_t expected = run_with(vm, precise[index], 7, NULL);
        ck_assert_int_eq(run_with(vm, precise[index], 7, collect_precisely), expected);
    }
    ck_assert_uint_gt(vm->memory.moves, 500);
    ck_assert_uint_gt(vm->walker.entries_used, 30);
    machine_close(vm);
}
END_TEST

START_TEST(a_stale_copy_keeps_nothing_alive)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    vm->checks_deaths = true;
    ck_assert_int_eq(run_with(vm, STALE_COPIES, 0, collect_precisely), STALE_SUM);
    machine_close(vm);
}
END_TEST

START_TEST(a_stack_has_no_limit_on_its_depth)
{
    machine *vm = machine_open(_i, DEEP_FRAMES + MOST_DEPTH);
    stackwalk_result last;
    vm->test = &last;
    ck_assert_int_eq(run_with(vm, DEEP, DEEP_FRAMES, collect_somehow), 10 * (DEEP_FRAMES + 1) + 1);
    ck_assert_uint_gt(last.precise_frames, DEEP_FRAMES);
    ck_assert_uint_eq(last.conservative_words, 0);
    machine_close(vm);
}
END_TEST

// The cache is emptied again and again, and must still agree with the slow path.
START_TEST(a_tiny_cache_gives_the_same_roots)
{
    enum {
        TINY = 2048
    };
    machine *vm = machine_open(_i, MOST_DEPTH);
    uint8_t *cache = malloc(TINY + 1);
    ck_assert(!stackwalk_init(&vm->walker, &vm->config, cache + 1, TINY).status);
    bool has_emptied = false;
    for (scenario which = SAVES; which <= FINALLY; which++) {
        uint32_t used = vm->walker.entries_used;
        run_with(vm, which, 7, collect_precisely);
        has_emptied |= vm->walker.entries_used < used;
    }
    ck_assert(has_emptied);
    free(cache);
    machine_close(vm);
}
END_TEST

static void scan_again(void *context, void **slot, uint32_t flags)
{
    machine *vm = context;
    uint32_t used = vm->walker.entries_used;
    stackwalk_walk walk;
    root_list inner = {0};
    stackwalk_begin(&walk, &vm->walker, &vm->stack, vm->test);
    stackwalk_scan(&walk, root_list_add, &inner);
    ck_assert_uint_eq(inner.count, vm->roots.count);
    ck_assert_uint_eq(vm->walker.entries_used, used);
    free(inner.roots);
    root_list_add(&vm->other_roots, slot, flags);
}

START_TEST(a_nested_walk_leaves_the_cache_alone)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    stackwalk_context context = run_until_collect(vm, SAVES, 7);
    machine_scan(vm, &context);
    machine_configure(vm);
    ck_assert_uint_eq(vm->walker.entries_used, 0);

    stackwalk_walk walk;
    vm->test = &context;
    vm->other_roots.count = 0;
    stackwalk_begin(&walk, &vm->walker, &vm->stack, &context);
    stackwalk_scan(&walk, scan_again, vm);
    ck_assert_uint_eq(vm->other_roots.count, vm->roots.count);
    ck_assert_uint_gt(vm->walker.entries_used, 0);
    machine_close(vm);
}
END_TEST

// Its keys start where the other image's end.
START_TEST(frames_of_several_images_do_not_mix)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    fixture other;
    ck_assert(!fixture_open(&other, vm->cpu.cpu == GCINFO_X64 ? FIXTURE_PATH("net8-linux-x64.so")
                                                              : FIXTURE_PATH("net8-linux-arm64.so"))
                   .status);
    stackwalk_image images[] = {{&other.image, other.elf.memory}, vm->image};
    vm->config.images = images;
    vm->config.image_count = 2;
    machine_configure(vm);
    int64_t expected = run_with(vm, NATIVE_FRAMES, 0, NULL);
    ck_assert_int_eq(run_with(vm, NATIVE_FRAMES, 0, collect_precisely), expected);
    ck_assert_uint_gt(vm->walker.entries_used, 0);
    fixture_close(&other);
    machine_close(vm);
}
END_TEST

// --- The host's own code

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
    ck_assert_str_eq(stackwalk_status_message(STACKWALK_CANNOT_HIJACK),
                     "this frame's return cannot be redirected safely");
    ck_assert_str_eq(stackwalk_status_message(GCINFO_OK), gcinfo_status_message(GCINFO_OK));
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
    stackwalk_unhijack(&state);
}

// The program would end in the trampoline if any hijack were not undone.
START_TEST(only_plain_methods_are_hijacked_and_it_can_be_undone)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    uint64_t refusals = 0;
    vm->test = &refusals;
    const scenario varied[] = {SAVES, HANDLERS, NATIVE_FRAMES, RAW_POINTER};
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

// --- Damage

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
    Suite *suite = suite_create("walks");
    TCase *tests = test_case(suite, "walks");
    tcase_add_loop_test(tests, walks_from_calls_are_precise, 0, PROGRAM_COUNT);
    tcase_add_loop_test(tests, a_stale_copy_keeps_nothing_alive, 0, PROGRAM_COUNT);
    tcase_add_loop_test(tests, damage_ends_in_a_result, 0, PROGRAM_COUNT);
    const TTest *for_each_cpu[] = {
        a_stack_has_no_limit_on_its_depth,
        a_tiny_cache_gives_the_same_roots,
        a_nested_walk_leaves_the_cache_alone,
        frames_of_several_images_do_not_mix,
        an_unknown_stub_makes_the_rest_conservative_registers_included,
        a_described_stub_is_crossed_precisely,
        a_hook_can_describe_a_stub,
        a_described_leaf_needs_no_code_bytes,
        a_thread_that_never_ran_has_no_roots,
        a_thread_started_by_a_jump_ends_cleanly,
        a_parked_thread_is_read_through_a_layout,
        a_register_with_no_known_place_is_an_error_that_says_where,
        a_bad_configuration_is_refused_and_walks_are_then_conservative,
        only_plain_methods_are_hijacked_and_it_can_be_undone,
        a_damaged_return_address_is_named_and_loses_nothing,
    };
    for (size_t index = 0; index < sizeof for_each_cpu / sizeof for_each_cpu[0]; index++) {
        tcase_add_loop_test(tests, for_each_cpu[index], FIRST_NET10, AFTER_NET10);
    }
    return suite;
}
