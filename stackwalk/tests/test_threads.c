// Threads of another process. The emulated program's addresses mean nothing in this one, so a read
// that bypassed the address space would fault. tests/stock walks copies of real threads.
#include "../src/runtime/stock_layouts.h"
#include "support/stopping.h"

#include <stdlib.h>
#include <string.h>
#include <testing.h>

enum {
    RECORD_ADDRESS = 0x50000000,
    SIGNAL_ADDRESS = 0x60000000,
    TRAMPOLINE = 0x70000000,
    // Of the stack, below the program's frames.
    SPARE_BYTES = 1024,
    // Linux's ucontext_t, and on x64 its FXSAVE area.
    SIGNAL_SIZE = 1024,
    X64_GREGS_RSP = 40 + 15 * 8,
    X64_GREGS_RIP = 40 + 16 * 8,
    X64_FPREGS = 224,
    X64_FXSAVE = 512,
    X64_MAGIC = X64_FXSAVE + 464,
    X64_XSTATE_SIZE = X64_FXSAVE + 480,
    ARM64_SP = 184 + 31 * 8,
    ARM64_PC = 184 + 32 * 8,
};

enum {
    STACK,
    RECORD,
    SIGNAL,
    REGION_COUNT
};

static machine *vm;
static stackwalk_context stopped;
static stackwalk_stock stock;
static const stock_thread_layout *layout;
static stackwalk_region regions[REGION_COUNT];
static const stackwalk_address_space memory = {.regions = regions, .region_count = REGION_COUNT};
static stackwalk_stock_thread thread;
static root_list roots;

static void put(int region, uint64_t offset, uint64_t value)
{
    memcpy((uint8_t *)regions[region].data + offset, &value, sizeof value);
}

// Each region has memory of just its size, so that the sanitizer sees a read outside it.
static void stop_thread(uint32_t program)
{
    vm = machine_open(program, MOST_DEPTH);
    stopped = run_until_collect(vm, SAVES, 7);
    machine_scan(vm, &stopped);
    ck_assert(
        !stackwalk_stock_init(&stock, vm->file.image.target, &(stackwalk_stock_labels){0}).status);
    layout = stock.release->thread;

    uint64_t low = *stopped_sp(vm) - SPARE_BYTES;
    uint64_t high = vm->stack.address + vm->stack.size;
    void *copy = memcpy(malloc(high - low), stack_pointer(vm, low), high - low);
    regions[STACK] = (stackwalk_region){copy, high - low, low};
    regions[RECORD] = (stackwalk_region){calloc(1, layout->size), layout->size, RECORD_ADDRESS};
    regions[SIGNAL] = (stackwalk_region){calloc(1, SIGNAL_SIZE), SIGNAL_SIZE, SIGNAL_ADDRESS};
    // The copy lacks the stack's low end, as a core lacks a main thread's.
    put(RECORD, layout->stack_low, vm->stack.address);
    put(RECORD, layout->stack_high, high);
    thread = (stackwalk_stock_thread){.memory = &memory, .address = RECORD_ADDRESS};
}

static void release_thread(void)
{
    for (int region = 0; region < REGION_COUNT; region++) {
        free(regions[region].data);
    }
    machine_close(vm);
}

static void enter_pinvoke(uint16_t field)
{
    stackwalk_save_transition(vm->file.image.target, &stopped, regions[STACK].data);
    put(RECORD, field, regions[STACK].address);
}

static stackwalk_result scan_thread(void)
{
    stackwalk_walk walk;
    roots.count = 0;
    stackwalk_stock_begin_thread(&walk, &vm->walker, &stock, &thread);
    stackwalk_scan(&walk, root_list_add, &roots);
    return walk.result;
}

static void assert_same_roots(void)
{
    stackwalk_result result = scan_thread();
    ck_assert_uint_eq(result.failure.status, GCINFO_OK);
    ck_assert_uint_eq(result.conservative_words, 0);
    ck_assert_uint_eq(roots.count, vm->roots.count + (layout->abort_exception != 0));
    for (size_t index = 0; index < vm->roots.count; index++) {
        ck_assert_ptr_eq(*roots.roots[index].slot, *vm->roots.roots[index].slot);
    }
}

static void assert_refused(uint64_t address)
{
    stackwalk_result result = scan_thread();
    ck_assert_uint_eq(result.failure.status, STACKWALK_BAD_RUNTIME_RECORD);
    ck_assert_uint_eq(result.failure.address, address);
    ck_assert_uint_ge(result.conservative_words, (regions[STACK].size - SPARE_BYTES) / 8);
}

START_TEST(a_thread_is_found_wherever_it_has_left_its_registers)
{
    stop_thread(_i);
    assert_refused(RECORD_ADDRESS);
    thread.running = &stopped;
    assert_same_roots();
    thread.running = NULL;

    const uint16_t fields[] = {layout->transition_frame, layout->cached_frame,
                               layout->deferred_frame};
    for (size_t index = 0; index < sizeof fields / sizeof fields[0]; index++) {
        thread.is_collecting = fields[index] == layout->deferred_frame;
        enter_pinvoke(fields[index]);
        assert_same_roots();
        put(RECORD, fields[index], STACKWALK_NO_MANAGED_FRAMES);
        ck_assert_uint_eq(scan_thread().precise_frames, 0);
        ck_assert_uint_eq(scan_thread().failure.status, GCINFO_OK);
        put(RECORD, fields[index], 0);
    }
}
END_TEST

START_TEST(a_hijack_is_read_past_and_left_in_place)
{
    stop_thread(_i);
    enter_pinvoke(layout->cached_frame);
    uint64_t return_address = vm->cpu.callers[vm->cpu.depth / 2].pc;
    uint64_t *place = (uint64_t *)regions[STACK].data + SPARE_BYTES / sizeof *place;
    while (*place != return_address) {
        place++;
    }
    *place = TRAMPOLINE;
    put(RECORD, layout->hijacked_address, return_address);
    put(RECORD, layout->hijack_place,
        regions[STACK].address + ((uintptr_t)place - (uintptr_t)regions[STACK].data));
    assert_same_roots();
    ck_assert_uint_eq(*place, TRAMPOLINE);
    put(RECORD, layout->hijack_place, TRAMPOLINE);
    assert_refused(TRAMPOLINE);
}
END_TEST

START_TEST(a_pointer_that_leads_out_of_the_copy_is_named)
{
    stop_thread(_i);
    enter_pinvoke(layout->cached_frame);
    const uint16_t lists[] = {layout->newest_exinfo, layout->registrations};
    for (size_t index = 0; index < sizeof lists / sizeof lists[0]; index++) {
        put(RECORD, lists[index], TRAMPOLINE);
        assert_refused(TRAMPOLINE);
        put(RECORD, lists[index], 0);
    }
    put(RECORD, layout->cached_frame, THREAD_WAS_INTERRUPTED);
    put(RECORD, layout->interrupted_context, SIGNAL_ADDRESS + SIGNAL_SIZE - 8);
    assert_refused(SIGNAL_ADDRESS + SIGNAL_SIZE - 8);

    thread.address += 8;
    ck_assert_uint_eq(scan_thread().failure.status, STACKWALK_BAD_RUNTIME_RECORD);
    ck_assert_uint_eq(roots.count, 0);
}
END_TEST

START_TEST(a_signal_context_is_read_only_inside_the_copy)
{
    stop_thread(_i);
    bool is_x64 = vm->cpu.cpu == GCINFO_X64;
    put(SIGNAL, is_x64 ? X64_GREGS_RSP : ARM64_SP, *stopped_sp(vm));
    put(SIGNAL, is_x64 ? X64_GREGS_RIP : ARM64_PC, stopped_registers.pc);
    put(SIGNAL, X64_FPREGS, SIGNAL_ADDRESS + X64_FXSAVE);
    stackwalk_context context;
    ck_assert(
        !stackwalk_read_signal_context(vm->cpu.cpu, &memory, SIGNAL_ADDRESS, &context).status);
    ck_assert_uint_eq(context.vectors_size, is_x64 ? 16 * 16 : 32 * 16);
    stackwalk_walk walk;
    stackwalk_frame frame;
    stackwalk_begin(&walk, &vm->walker, &regions[STACK], &context);
    ck_assert(stackwalk_next_frame(&walk, &frame));
    ck_assert(frame.pc == stopped_registers.pc && frame.sp == *stopped_sp(vm));

    // Extended state that runs on past the copy.
    put(SIGNAL, X64_MAGIC, 0x46505853);
    put(SIGNAL, X64_XSTATE_SIZE, SIGNAL_SIZE);
    ck_assert_uint_eq(
        stackwalk_read_signal_context(vm->cpu.cpu, &memory, SIGNAL_ADDRESS, &context).status,
        is_x64 ? STACKWALK_BAD_RUNTIME_RECORD : GCINFO_OK);
}
END_TEST

static bool is_in_copy(const void *place)
{
    for (int region = 0; region < REGION_COUNT; region++) {
        if ((uintptr_t)place - (uintptr_t)regions[region].data <= regions[region].size - 8) {
            return true;
        }
    }
    return false;
}

START_TEST(no_damage_to_a_record_leads_out_of_the_copy)
{
    stop_thread(_i);
    enter_pinvoke(layout->cached_frame);
    void *sound = memcpy(malloc(layout->size), regions[RECORD].data, layout->size);
    seeded random = seeded_start(_i);
    for (uint32_t round = 0; round < (full_run() ? 50000 : 1000); round++) {
        memcpy(regions[RECORD].data, sound, layout->size);
        for (int change = 0; change < 4; change++) {
            const stackwalk_region *near = &regions[seeded_below(&random, REGION_COUNT)];
            uint64_t values[] = {near->address + seeded_below(&random, near->size + 16),
                                 near->address + seeded_below(&random, near->size / 8 + 2) * 8,
                                 THREAD_WAS_INTERRUPTED, seeded_next(&random)};
            put(RECORD, seeded_below(&random, layout->size / 8) * 8,
                values[seeded_below(&random, sizeof values / sizeof values[0])]);
        }
        scan_thread();
        for (size_t index = 0; index < roots.count; index++) {
            if (!is_in_copy(roots.roots[index].slot)) {
                ck_abort_msg("a root lies outside the copy in round %u", round);
            }
        }
    }
    free(sound);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("threads");
    TCase *tests = test_case(suite, "threads");
    tcase_add_checked_fixture(tests, NULL, release_thread);
    const TTest *all[] = {
        a_thread_is_found_wherever_it_has_left_its_registers,
        a_hijack_is_read_past_and_left_in_place,
        a_pointer_that_leads_out_of_the_copy_is_named,
        a_signal_context_is_read_only_inside_the_copy,
        no_damage_to_a_record_leads_out_of_the_copy,
    };
    // The optimised Linux programs of each release.
    for (int first = 0; first < PROGRAM_COUNT; first += 2 * TARGET_COUNT) {
        for (size_t index = 0; index < sizeof all / sizeof all[0]; index++) {
            tcase_add_loop_test(tests, all[index], first, first + 2);
        }
    }
    return suite;
}
