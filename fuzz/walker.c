// The walker, on any stack and context, over the captured images.
//
// Input: an image, settings, the registers, and the stack's words. A word is a tag and an operand,
// so that most are return addresses, code addresses and stack addresses.
//
// Every root must lie in the stack or the context, a walk that gives up must cover the top of the
// stack, and the buffer form must give the roots that the visitor gets.
#include "fuzz.h"

#include <fixture.h>
#include <glob.h>
#include <rigel/stackwalk_hijack.h>

#define STACK_ADDRESS 0x7ff000000000

enum {
    MOST_IMAGES = 32,
    MOST_RETURNS = 4096,
    MOST_WORDS = 2048,
    WORD = sizeof(uint64_t),
    STUB_KINDS = STACKWALK_STUB_UNSAFE + 1,
    STUBS_ADDRESS = 0x100,
    STUB_SIZE = 4,
    STUBS_SIZE = (STUB_KINDS + 2) * STUB_SIZE, // the described ones, a resolved one and an unknown
    SMALL_CACHE = 16 * 1024,
    LARGEST_BUFFER = 80,
    HASH_FACTOR = 31,
};

enum word_tag {
    TAG_ZEROS,
    TAG_RETURN,
    TAG_RETURNS, // several of the same, so that one is in a frame's return slot
    TAG_CODE,
    TAG_STACK,
    TAG_STACK_ABOVE,
    TAG_STUB,
    TAG_ANY,
    TAG_COUNT,
};

typedef struct program {
    fixture file;
    stackwalk_image image;
    uint64_t method_start;
    uint64_t returns[MOST_RETURNS];
    size_t return_count;
} program;

typedef struct stopped_thread {
    stackwalk_stack stack;
    stackwalk_context context;
    uint64_t hash;
    bool covers_top;
} stopped_thread;

static program programs[MOST_IMAGES];
static size_t program_count;

static const stackwalk_layout stub_layout = {
    .general = {[3] = STACKWALK_AT(0),
                [GCINFO_X64_RBP] = STACKWALK_AT(WORD),
                [GCINFO_ARM64_FP] = STACKWALK_AT(WORD),
                [GCINFO_ARM64_LR] = STACKWALK_AT(2 * WORD)},
    .pc = STACKWALK_AT(3 * WORD),
    .size = 4 * WORD,
};

static void add_return(void *context, uint32_t offset)
{
    program *app = context;
    REQUIRE(app->return_count < MOST_RETURNS);
    app->returns[app->return_count++] = app->method_start + offset;
}

// A function's last byte stands in for the calls of funclets and fully interruptible methods.
static void open_program(program *app, const char *path)
{
    REQUIRE(!fixture_open(&app->file, path).status && !fixture_build_index(&app->file).status);
    app->image = (stackwalk_image){&app->file.image, app->file.memory};
    gcinfo_function function;
    for (uint32_t i = 0; !gcinfo_function_at(&app->file.image, i, &function).status; i++) {
        app->method_start = function.start;
        add_return(app, (uint32_t)function.size / 2 & ~3U);
        if (function.is_managed && function.body == GCINFO_BODY_MAIN) {
            gcinfo_list_safepoints(&function.blob, add_return, app);
        }
    }
}

static void open_programs(void)
{
    glob_t found;
    REQUIRE(glob(FIXTURE_PATH("*.{so,dll,dylib}"), GLOB_BRACE, NULL, &found) == 0);
    for (; program_count < found.gl_pathc && program_count < MOST_IMAGES; program_count++) {
        open_program(&programs[program_count], found.gl_pathv[program_count]);
    }
    globfree(&found);
    REQUIRE(program_count > 0);
}

// Sets `*count` to how many words have the value. `position` is the first one's in the stack.
static uint64_t next_word(fuzz_input *input, const program *app, size_t position, size_t *count)
{
    uint8_t tag = next_byte(input);
    size_t operand = next_number(input, sizeof(uint16_t));
    bool repeats = tag % TAG_COUNT == TAG_ZEROS || tag % TAG_COUNT == TAG_RETURNS;
    *count = 1 + (repeats ? tag / TAG_COUNT : 0);
    switch (tag % TAG_COUNT) {
    case TAG_ZEROS:
        return 0;
    case TAG_RETURN:
    case TAG_RETURNS:
        return app->returns[operand % app->return_count];
    case TAG_CODE:
        return app->file.memory.address + operand % app->file.memory.size;
    case TAG_STACK:
        return STACK_ADDRESS + operand % MOST_WORDS * WORD - tag / TAG_COUNT % 2;
    case TAG_STACK_ABOVE:
        return STACK_ADDRESS + (position + tag / TAG_COUNT) * WORD;
    case TAG_STUB:
        return STUBS_ADDRESS + operand % STUBS_SIZE;
    default:
        return next_number(input, WORD);
    }
}

static stackwalk_stack next_stack(fuzz_input *input, const program *app)
{
    static uint64_t words[MOST_WORDS];
    size_t used = 0;
    while (input->size > 0 && used < MOST_WORDS) {
        size_t count;
        uint64_t word = next_word(input, app, used, &count);
        for (; count > 0 && used < MOST_WORDS; count--) {
            words[used++] = word;
        }
    }
    gcinfo_bytes copy = exact_copy((gcinfo_bytes){(const uint8_t *)words, used * WORD, 0});
    return (stackwalk_stack){(void *)copy.data, copy.size, STACK_ADDRESS};
}

// Only these registers steer a walk.
static stackwalk_registers *next_registers(fuzz_input *input, const program *app)
{
    stackwalk_registers *registers = calloc(1, sizeof *registers);
    bool is_arm64 = app->file.image.target.cpu == GCINFO_ARM64;
    size_t count;
    registers->pc = next_word(input, app, 0, &count);
    uint64_t other = next_word(input, app, 0, &count);
    for (size_t number = 0; number < STACKWALK_REGISTERS; number++) {
        registers->general[number] = other;
    }
    registers->general[is_arm64 ? GCINFO_ARM64_SP : GCINFO_X64_RSP] =
        next_word(input, app, 0, &count);
    registers->general[is_arm64 ? GCINFO_ARM64_FP : GCINFO_X64_RBP] =
        next_word(input, app, 0, &count);
    registers->general[GCINFO_ARM64_LR] = next_word(input, app, 0, &count);
    return registers;
}

static bool resolve_stub(void *context, uint64_t pc, uint64_t sp, stackwalk_stub *stub)
{
    (void)context;
    (void)sp;
    stub->kind = pc % STUB_KINDS;
    stub->layout = &stub_layout;
    stub->spilled_arguments = pc % 2 ? STACKWALK_AT(WORD) : 0;
    return pc - STUBS_ADDRESS < STUBS_SIZE - STUB_SIZE;
}

static void describe_stubs(stackwalk_stub *stubs)
{
    for (uint32_t kind = 0; kind < STUB_KINDS; kind++) {
        uint64_t start = STUBS_ADDRESS + kind * STUB_SIZE;
        stubs[kind] = (stackwalk_stub){start, start + STUB_SIZE, &stub_layout, NULL, kind, 0};
    }
}

static void check_root(void *context, void **slot, uint32_t flags)
{
    stopped_thread *thread = context;
    uint64_t in_stack = (uintptr_t)slot - (uintptr_t)thread->stack.data;
    uint64_t in_context = (uintptr_t)slot - (uintptr_t)thread->context.saved;
    REQUIRE((in_stack < thread->stack.size && in_stack + WORD <= thread->stack.size) ||
            in_context <= sizeof(stackwalk_registers) - WORD);
    thread->covers_top |= in_stack + WORD == thread->stack.size;
    thread->hash = thread->hash * HASH_FACTOR + (uintptr_t)slot + flags;
}

static void scan_both_ways(stackwalk_walker *walker, stopped_thread *thread, size_t capacity)
{
    stackwalk_walk walk;
    thread->hash = thread->covers_top = 0;
    stackwalk_begin(&walk, walker, &thread->stack, &thread->context);
    stackwalk_scan(&walk, check_root, thread);
    bool has_rest = walk.sp < STACK_ADDRESS + thread->stack.size;
    REQUIRE(!walk.result.failure.status || !has_rest || thread->covers_top);

    uint64_t visited = thread->hash;
    thread->hash = 0;
    stackwalk_root *roots = malloc(capacity * sizeof *roots);
    stackwalk_begin(&walk, walker, &thread->stack, &thread->context);
    for (size_t count; (count = stackwalk_fill(&walk, roots, capacity)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            check_root(thread, roots[i].slot, roots[i].flags);
        }
    }
    free(roots);
    REQUIRE(walker->entries || thread->hash == visited);
}

static void trace_and_hijack(stackwalk_walker *walker, const stopped_thread *thread)
{
    stackwalk_walk walk;
    stackwalk_frame frame;
    stackwalk_begin(&walk, walker, &thread->stack, &thread->context);
    for (uint64_t frames = 0; stackwalk_next_frame(&walk, &frame); frames++) {
        REQUIRE(frames <= 2 * (thread->stack.size / WORD + 2));
        stackwalk_is_safe_stop(walker, frame.pc);
    }
    stackwalk_hijack_state state = {0};
    if (!stackwalk_hijack(&state, walker, &thread->stack, &thread->context, STUBS_ADDRESS).status) {
        REQUIRE((uintptr_t)state.place - (uintptr_t)thread->stack.data < thread->stack.size);
        stackwalk_unhijack(&state);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (program_count == 0) {
        open_programs();
    }
    fuzz_input input = {data, size};
    const program *app = &programs[next_byte(&input) % program_count];
    stackwalk_stub stubs[STUB_KINDS];
    describe_stubs(stubs);
    stackwalk_config config = {&app->image, stubs, 1, STUB_KINDS, resolve_stub, NULL, 0};
    config.has_transition_frames = next_byte(&input) % 2;
    size_t capacity = 1 + next_byte(&input) % LARGEST_BUFFER;

    stopped_thread thread = {0};
    thread.context.stop = next_byte(&input) % (STACKWALK_IN_PINVOKE + 1);
    thread.context.return_kind = next_byte(&input) % (1 << 2 * GCINFO_RETURN_KIND_BITS);
    stackwalk_registers *registers = next_registers(&input, app);
    thread.stack = next_stack(&input, app);
    thread.context.saved =
        thread.context.stop == STACKWALK_IN_PINVOKE ? thread.stack.data : registers;

    void *cache = malloc(SMALL_CACHE);
    for (int is_cached = 0; is_cached <= 1; is_cached++) {
        stackwalk_walker walker;
        REQUIRE(!stackwalk_init(&walker, &config, is_cached ? cache : NULL, SMALL_CACHE).status);
        scan_both_ways(&walker, &thread, capacity);
        if (!is_cached) {
            trace_and_hijack(&walker, &thread);
        }
    }
    free(cache);
    free(thread.stack.data);
    free(registers);
    return 0;
}
