#include "machine.h"

#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE = 4096,
    STACK_ADDRESS = 0x40000000,
    BYTES_PER_FRAME = 128,
    SPARE_STACK = 128 * 1024,
    // What the thread's start routine keeps above the first frame.
    START_FRAME = 256,
    X64_PARENT_SP_OFFSET = 32,
    X64_RCX = 1,
    X64_RDX = 2,
    X64_RSI = 6,
    X64_RDI = 7,
    ARM64_X9 = 9,
};

static bool is_x64(const machine *vm)
{
    return vm->cpu.cpu == GCINFO_X64;
}

static uint64_t *argument(machine *vm, uint32_t index)
{
    static const uint8_t system_v[] = {X64_RDI, X64_RSI};
    static const uint8_t windows[] = {X64_RCX, X64_RDX};
    const uint8_t *x64 = vm->file.image.target.abi == GCINFO_WINDOWS ? windows : system_v;
    uint32_t number = is_x64(vm) ? x64[index] : index;
    return &vm->cpu.state.registers.general[number];
}

void machine_fail(const machine *vm, const char *problem)
{
    ck_abort_msg("%s at %#lx: %s", vm->name, vm->cpu.pc, problem);
    abort();
}

uint64_t machine_symbol(const machine *vm, const char *name)
{
    uint64_t address = fixture_symbol(&vm->file, name);
    ck_assert_msg(address != 0, "%s has no %s", vm->name, name);
    return address;
}

stackwalk_context machine_interrupt(machine *vm)
{
    emulator_load_state(&vm->cpu);
    return (stackwalk_context){
        .saved = &vm->cpu.state.registers,
        .vectors = vm->cpu.state.vectors,
        .vectors_size = sizeof vm->cpu.state.vectors,
        .stop = STACKWALK_INTERRUPTED,
    };
}

// --- The runtime

// At a helper's first instruction, as an entry stub would.
static void call_helper(machine *vm)
{
    emulator_load_state(&vm->cpu);
    if (!vm->at_call) {
        return;
    }
    stackwalk_registers *registers = &vm->cpu.state.registers;
    uint32_t sp = emulator_sp_register(&vm->cpu);
    registers->pc =
        is_x64(vm) ? emulator_read_word(&vm->cpu, vm->cpu.sp) : registers->general[GCINFO_ARM64_LR];
    registers->general[sp] += is_x64(vm) ? sizeof(uint64_t) : 0;
    vm->at_call(vm, &(stackwalk_context){.saved = registers, .stop = STACKWALK_AT_CALL});
    registers->general[sp] = vm->cpu.sp;
    emulator_store_state(&vm->cpu);
}

static void allocate(machine *vm, bool is_array)
{
    call_helper(vm);
    vm->cpu.state.registers.general[0] =
        heap_allocate(&vm->memory, *argument(vm, 0), is_array ? (uint32_t)*argument(vm, 1) : 0);
    emulator_store_state(&vm->cpu);
}

// The program's handlers catch everything, and each method has at most one of each kind.
static uint64_t find_funclet(const machine *vm, uint64_t method_start, uint8_t body)
{
    const gcinfo_image *image = &vm->file.image;
    for (uint32_t position = 0; position < gcinfo_function_count(image); position++) {
        gcinfo_function function;
        if (!gcinfo_function_at(image, position, &function).status && function.is_managed &&
            function.method_start == method_start && function.body == body) {
            return function.start;
        }
    }
    return 0;
}

static void prepare_funclet(machine *vm, uint8_t body)
{
    stackwalk_context context = machine_interrupt(vm);
    stackwalk_walk walk;
    stackwalk_walk parent;
    stackwalk_frame frame;
    stackwalk_begin(&walk, &vm->uncached_walker, &vm->stack, &context);
    do {
        parent = walk;
        if (!stackwalk_next_frame(&walk, &frame)) {
            machine_fail(vm, "the exception has no handler");
        }
    } while (!frame.method_start || !find_funclet(vm, frame.method_start, GCINFO_BODY_HANDLER));

    uint64_t *general = vm->cpu.state.registers.general;
    for (uint32_t number = 0; number < STACKWALK_REGISTERS; number++) {
        if (parent.known >> number & 1) {
            memcpy(&general[number], parent.locations[number], sizeof general[number]);
        }
    }
    general[is_x64(vm) ? 0 : ARM64_X9] = find_funclet(vm, frame.method_start, body);
    emulator_write_word(&vm->cpu, vm->cpu.sp + (is_x64(vm) ? X64_PARENT_SP_OFFSET : 0), frame.sp);
    emulator_store_state(&vm->cpu);
}

static void forget_cut_frames(emulator *cpu)
{
    while (cpu->callers[cpu->depth - 1].general[emulator_sp_register(cpu)] <= cpu->sp) {
        cpu->depth--;
    }
}

static void on_instruction(void *context)
{
    machine *vm = context;
    uint64_t pc = vm->cpu.pc;
    if (pc == vm->at.stack_cut) {
        forget_cut_frames(&vm->cpu);
    }
    if (vm->before_instruction) {
        vm->before_instruction(vm);
    }
    if (pc == vm->at.new_object || pc == vm->at.new_array) {
        allocate(vm, pc == vm->at.new_array);
    } else if (pc == vm->at.collect || pc == vm->at.collect_without) {
        call_helper(vm);
        bool is_kept = pc == vm->at.collect_without && heap_holds(&vm->memory, *argument(vm, 0));
        if (vm->checks_deaths && is_kept) {
            machine_fail(vm, "a stale copy has kept an object alive");
        }
    } else if (pc == vm->at.filter_ready || pc == vm->at.catch_ready) {
        prepare_funclet(vm, pc == vm->at.filter_ready ? GCINFO_BODY_FILTER : GCINFO_BODY_HANDLER);
    }
}

static void on_heap_access(uc_engine *engine, uc_mem_type type, uint64_t address, int size,
                           int64_t value, void *context)
{
    (void)engine, (void)type, (void)size, (void)value;
    const machine *vm = context;
    if (!heap_is_live(&vm->memory, address)) {
        machine_fail(vm, "the program has used an object that was lost");
    }
}

// --- Setting up

void machine_describe(machine *vm, const char *name, stackwalk_stub stub)
{
    char end[64];
    snprintf(end, sizeof end, "%s_end", name);
    stub.start = machine_symbol(vm, name);
    stub.end = machine_symbol(vm, end);
    vm->stubs[vm->config.stub_count++] = stub;
}

static void describe_stubs(machine *vm)
{
    static const stackwalk_layout x64_dispatch = {.pc = STACKWALK_AT(88), .size = 96};
    static const stackwalk_layout arm64_dispatch = {
        .general = {[GCINFO_ARM64_FP] = STACKWALK_AT(0)}, .pc = STACKWALK_AT(8), .size = 80};
    machine_describe(vm, "dispatch",
                     (stackwalk_stub){.kind = STACKWALK_STUB_FRAME_AT_CALL,
                                      .layout = is_x64(vm) ? &x64_dispatch : &arm64_dispatch,
                                      .spilled_arguments = STACKWALK_AT(is_x64(vm) ? 40 : 16)});
    machine_describe(vm, "juggle", (stackwalk_stub){.kind = STACKWALK_STUB_LEAF});
    machine_describe(vm, "stack_cut", (stackwalk_stub){.kind = STACKWALK_STUB_OPAQUE});
    machine_describe(vm, "thread_start", (stackwalk_stub){.kind = STACKWALK_STUB_TOP});

    for (size_t number = 0; number < STACKWALK_REGISTERS; number++) {
        vm->interrupt_layout.general[number] = STACKWALK_AT(number * sizeof(uint64_t));
    }
    vm->interrupt_layout.pc = STACKWALK_AT(offsetof(stackwalk_registers, pc));
    vm->interrupt_layout.size = sizeof(cpu_state);
    machine_describe(
        vm, "interrupt_stub",
        (stackwalk_stub){.kind = STACKWALK_STUB_INTERRUPT, .layout = &vm->interrupt_layout});

    gcinfo_function helper;
    ck_assert(
        !gcinfo_find_method(&vm->file.image, machine_symbol(vm, "unsafe_helper"), &helper).status);
    vm->stubs[vm->config.stub_count++] = (stackwalk_stub){
        .start = helper.start, .end = helper.start + helper.size, .kind = STACKWALK_STUB_UNSAFE};
}

void machine_configure(machine *vm)
{
    ck_assert(!stackwalk_init(&vm->walker, &vm->config, vm->cache, sizeof vm->cache).status);
    ck_assert(!stackwalk_init(&vm->uncached_walker, &vm->config, NULL, 0).status);
}

static size_t whole_pages(size_t size)
{
    return (size + PAGE - 1) / PAGE * PAGE;
}

static void map_memory(machine *vm, size_t most_depth)
{
    const gcinfo_bytes *image = &vm->file.memory;
    vm->image_bytes = aligned_alloc(PAGE, whole_pages(image->size));
    memcpy(vm->image_bytes, image->data, image->size);
    emulator_map(&vm->cpu, image->address, vm->image_bytes, whole_pages(image->size));

    size_t stack_size = whole_pages(most_depth * BYTES_PER_FRAME + SPARE_STACK);
    vm->stack = (stackwalk_stack){aligned_alloc(PAGE, stack_size), stack_size, STACK_ADDRESS};
    emulator_map(&vm->cpu, STACK_ADDRESS, vm->stack.data, stack_size);

    uc_hook hook;
    emulator_map(&vm->cpu, HEAP_ADDRESS, vm->memory.bytes, sizeof vm->memory.bytes);
    ck_assert(!uc_hook_add(vm->cpu.engine, &hook, UC_HOOK_MEM_READ | UC_HOOK_MEM_WRITE,
                           on_heap_access, vm, HEAP_ADDRESS,
                           HEAP_ADDRESS + sizeof vm->memory.bytes - 1));
}

const char *program_name(uint32_t program)
{
    enum {
        FIRST_RELEASE = 8
    };
    static const char *const targets[] = {"linux-x64", "linux-arm64", "windows-x64"};
    static char names[PROGRAM_COUNT][64];
    snprintf(names[program], sizeof names[program], "net%u-%s%s",
             FIRST_RELEASE + program / TARGET_COUNT / 2, targets[program % TARGET_COUNT],
             program / TARGET_COUNT % 2 ? "-unoptimised" : "");
    return names[program];
}

static void load_program(machine *vm, uint32_t program)
{
    vm->name = program_name(program);
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("RIGEL_PROGRAMS"), vm->name);
    ck_assert(!fixture_open(&vm->file, path).status);
    vm->image = (stackwalk_image){&vm->file.image, vm->file.memory};
    vm->at.new_object = machine_symbol(vm, "RhpNewFast");
    vm->at.new_array = machine_symbol(vm, "RhpNewArray");
    vm->at.collect = machine_symbol(vm, "collect");
    vm->at.collect_without = machine_symbol(vm, "collect_without");
    vm->at.filter_ready = machine_symbol(vm, "filter_ready");
    vm->at.catch_ready = machine_symbol(vm, "catch_ready");
    vm->at.stack_cut = machine_symbol(vm, "stack_cut");
    vm->at.interrupt_return = machine_symbol(vm, "interrupt_stub_end");
    vm->at.barriers = machine_symbol(vm, "barriers");
    vm->at.barriers_end = machine_symbol(vm, "barriers_end");
    vm->at.trampoline = machine_symbol(vm, "trampoline");
}

machine *machine_open(uint32_t program, size_t most_depth)
{
    machine *vm = aligned_alloc(PAGE, sizeof *vm);
    memset(vm, 0, sizeof *vm);
    load_program(vm, program);
    emulator_open(&vm->cpu, vm->file.image.target.cpu, most_depth);
    vm->cpu.before_instruction = on_instruction;
    vm->cpu.context = vm;
    map_memory(vm, most_depth);
    vm->config = (stackwalk_config){.images = &vm->image, .image_count = 1, .stubs = vm->stubs};
    describe_stubs(vm);
    machine_configure(vm);
    return vm;
}

void machine_close(machine *vm)
{
    emulator_close(&vm->cpu);
    fixture_close(&vm->file);
    free(vm->image_bytes);
    free(vm->stack.data);
    free(vm->roots.roots);
    free(vm->other_roots.roots);
    free(vm);
}

int64_t machine_run(machine *vm, scenario which, int64_t size)
{
    heap_collect(&vm->memory, NULL, 0, false);
    memset(vm->stack.data, 0, vm->stack.size);
    stackwalk_registers *registers = &vm->cpu.state.registers;
    *registers = (stackwalk_registers){.pc = machine_symbol(vm, "thread_start")};
    registers->general[emulator_sp_register(&vm->cpu)] =
        STACK_ADDRESS + vm->stack.size - START_FRAME;
    registers->general[is_x64(vm) ? 0 : ARM64_X9] = machine_symbol(vm, "run");
    *argument(vm, 0) = which;
    *argument(vm, 1) = (uint64_t)size;
    emulator_run(&vm->cpu, machine_symbol(vm, "thread_start_end"));
    return (int64_t)registers->general[0];
}
