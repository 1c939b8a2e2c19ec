// Walks from calls, and the frame cache.
#include "support/stopping.h"

#include <stdlib.h>
#include <testing.h>

enum {
    DEEP_FRAMES = 100000,
    SMALL_BUFFER = 8,
    LARGE_BUFFER = 256,
    STALE_SUM = 101 + 102 + 103 + 104,
};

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
        TINY = 4096
    };
    machine *vm = machine_open(_i, MOST_DEPTH);
    uint8_t *cache = malloc(TINY + 1);
    ck_assert(!stackwalk_init(&vm->walker, &vm->config, cache + 1, TINY).status);
    for (scenario which = SAVES; which <= FINALLY; which++) {
        run_with(vm, which, 7, collect_precisely);
    }
    ck_assert_uint_gt(vm->walker.counts.flushes, 0);
    free(cache);
    machine_close(vm);
}
END_TEST

static stackwalk_cache_counts count_walk(machine *vm, const stackwalk_context *context,
                                         size_t capacity)
{
    stackwalk_walk walk;
    stackwalk_root roots[LARGE_BUFFER];
    vm->walker.counts = (stackwalk_cache_counts){0};
    stackwalk_begin(&walk, &vm->walker, &vm->stack, context);
    if (capacity == 0) {
        stackwalk_scan(&walk, root_list_add, &vm->other_roots);
    }
    while (capacity > 0 && stackwalk_fill(&walk, roots, capacity) > 0) {
    }
    return vm->walker.counts;
}

START_TEST(the_counts_tell_a_first_walk_from_a_second)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    stackwalk_context context = run_until_collect(vm, DEEP, 20);
    // The emulator has seen one call for each managed frame, and one for the thread's start.
    size_t managed_frames = vm->cpu.depth - 1;
    size_t sites = 0;
    for (size_t depth = 1; depth <= managed_frames; depth++) {
        sites += vm->cpu.callers[depth].pc != vm->cpu.callers[depth - 1].pc;
    }
    const size_t capacities[] = {0, 0, LARGE_BUFFER};
    for (size_t turn = 0; turn < sizeof capacities / sizeof capacities[0]; turn++) {
        stackwalk_cache_counts counts = count_walk(vm, &context, capacities[turn]);
        ck_assert_uint_eq(counts.frames, managed_frames);
        ck_assert_uint_eq(counts.misses, turn == 0 ? sites : 0);
        ck_assert_uint_eq(counts.slow_frames, 1);
        ck_assert_uint_eq(counts.flushes, 0);
    }
    machine_close(vm);
}
END_TEST

static void add_named_root(void *context, void **place, uint32_t flags, gcinfo_slot slot)
{
    ck_assert_uint_eq(flags, slot.flags & (GCINFO_SLOT_INTERIOR | GCINFO_SLOT_PINNED));
    root_list_add(context, place, flags);
}

START_TEST(frame_by_frame_a_debugger_gets_the_same_roots)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    stackwalk_context context = run_until_collect(vm, SAVES, 7);
    machine_scan(vm, &context);
    root_list found = {0};
    stackwalk_walk walk;
    stackwalk_frame frame;
    size_t depth = vm->cpu.depth;
    stackwalk_begin(&walk, &vm->walker, &vm->stack, &context);
    while (stackwalk_scan_frame(&walk, &frame, add_named_root, root_list_add, &found)) {
        ck_assert_uint_eq(frame.pc, vm->cpu.callers[--depth].pc);
    }
    ck_assert_uint_eq(depth, 0);
    ck_assert_uint_eq(found.count, vm->roots.count);
    for (size_t index = 0; index < found.count; index++) {
        ck_assert_ptr_eq(found.roots[index].slot, vm->roots.roots[index].slot);
    }
    free(found.roots);
    machine_close(vm);
}
END_TEST

static void scan_again(void *context, void **slot, uint32_t flags)
{
    machine *vm = context;
    uint32_t used = vm->walker.entries_used;
    stackwalk_walk walk;
    stackwalk_root roots[SMALL_BUFFER];
    size_t total = 0;
    stackwalk_begin(&walk, &vm->walker, &vm->stack, vm->test);
    for (size_t count; (count = stackwalk_fill(&walk, roots, SMALL_BUFFER)) > 0;) {
        total += count;
    }
    ck_assert_uint_eq(total, vm->roots.count);
    ck_assert_uint_eq(vm->walker.entries_used, used);
    ck_assert_ptr_eq(slot, vm->roots.roots[vm->other_roots.count].slot);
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

// An image that lies 4 GiB above another has the same offsets, and the same hashes.
START_TEST(an_entry_serves_only_its_own_image)
{
    const uint64_t distance = (uint64_t)1 << 32;
    machine *vm = machine_open(_i, MOST_DEPTH);
    gcinfo_image without_tables = vm->file.image;
    without_tables.code.address += distance;
    stackwalk_image images[] = {{.methods = &without_tables}, vm->image};
    vm->config.images = images;
    vm->config.image_count = 2;
    machine_configure(vm);
    stackwalk_context context = run_until_collect(vm, SAVES, 7);
    ck_assert_uint_eq(machine_scan(vm, &context).failure.status, GCINFO_OK);
    stopped_registers.pc += distance;
    ck_assert_uint_eq(scan_twice(vm, &context).precise_frames, 0);
    machine_close(vm);
}
END_TEST

static void fault_then_collect(machine *vm, const stackwalk_context *context)
{
    machine_scan(vm, &(stackwalk_context){.saved = context->saved, .stop = STACKWALK_FAULTED});
    collect_precisely(vm, context);
}

// The instruction after a call may fault, and nothing is live in a frame that will not resume.
START_TEST(a_fault_at_a_return_address_leaves_no_entry)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    int64_t expected = run_with(vm, SAVES, 3, NULL);
    ck_assert_int_eq(run_with(vm, SAVES, 3, fault_then_collect), expected);
    machine_close(vm);
}
END_TEST

START_TEST(a_new_configuration_empties_the_cache)
{
    machine *vm = machine_open(_i, MOST_DEPTH);
    stackwalk_context context = run_until_collect(vm, SAVES, 7);
    ck_assert_uint_eq(machine_scan(vm, &context).conservative_frames, 0);
    vm->stubs[vm->config.stub_count++] = (stackwalk_stub){.start = stopped_registers.pc - 1,
                                                          .end = stopped_registers.pc,
                                                          .kind = STACKWALK_STUB_UNSAFE};
    machine_configure(vm);
    ck_assert_uint_eq(scan_twice(vm, &context).conservative_frames, 2);
    machine_close(vm);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("walks");
    for (int one = 0; one < PROGRAM_COUNT; one++) {
        TCase *tests = test_case(suite, program_name(one));
        tcase_add_loop_test(tests, walks_from_calls_are_precise, one, one + 1);
        tcase_add_loop_test(tests, a_stale_copy_keeps_nothing_alive, one, one + 1);
    }
    tcase_add_loop_test(test_case(suite, "depth"), a_stack_has_no_limit_on_its_depth, FIRST_NET10,
                        AFTER_NET10);
    tcase_add_loop_test(test_case(suite, "frames"), frame_by_frame_a_debugger_gets_the_same_roots,
                        FIRST_NET10, AFTER_NET10);
    TCase *tests = test_case(suite, "cache");
    tcase_add_loop_test(tests, a_tiny_cache_gives_the_same_roots, FIRST_NET10, AFTER_NET10);
    tcase_add_loop_test(tests, the_counts_tell_a_first_walk_from_a_second, FIRST_NET10,
                        AFTER_NET10);
    tcase_add_loop_test(tests, a_nested_walk_leaves_the_cache_alone, FIRST_NET10, AFTER_NET10);
    tcase_add_loop_test(tests, frames_of_several_images_do_not_mix, FIRST_NET10, AFTER_NET10);
    tests = test_case(suite, "keys");
    tcase_add_loop_test(tests, an_entry_serves_only_its_own_image, FIRST_NET10, AFTER_NET10);
    tcase_add_loop_test(tests, a_fault_at_a_return_address_leaves_no_entry, FIRST_NET10,
                        AFTER_NET10);
    tcase_add_loop_test(tests, a_new_configuration_empties_the_cache, FIRST_NET10, AFTER_NET10);
    return suite;
}
