// Signals stop the threads, so managed code needs no transitions or polls.
#include <rigel/gc_abi.h>
#include <rigel/gc_managed.h>
#include <rigel/stackwalk_entry.h>

#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker defines these
extern RGC_ABI_HIDDEN const uint8_t __ehdr_start[];
extern const uint8_t __start___managedcode[], __stop___managedcode[];
extern const void *const __start___modules[];
// NOLINTEND(bugprone-reserved-identifier)

// Guards frames that use stackalloc.
uintptr_t __security_cookie; // NOLINT(bugprone-reserved-identifier): ILC names it

typedef struct managed_thread {
    rgc_thread *allocator;
    void *outermost_entry; // in the frame of the oldest method that native code has called
} managed_thread;

static __thread managed_thread this_thread __attribute__((tls_model("initial-exec")));

static struct {
    const managed_thread *scanned;
    gcinfo_image methods;
    stackwalk_image image;
    stackwalk_stub stubs[2];
    stackwalk_walker walker;
    stackwalk_result walks;
    rgc_range frozen;
    uint64_t cache[STACKWALK_CACHE_SIZE / sizeof(uint64_t)];
} program;

// --- Scanning

static void add_walk(const stackwalk_result *walk)
{
    stackwalk_result *sum = &program.walks;
    sum->precise_frames += walk->precise_frames;
    sum->conservative_frames += walk->conservative_frames;
    sum->conservative_words += walk->conservative_words;
    sum->fallback = walk->fallback.status ? walk->fallback : sum->fallback;
    sum->failure = walk->failure.status ? walk->failure : sum->failure;
}

static void scan_native(void **low, void **high, stackwalk_visitor visit, void *context)
{
    rgc_posix_scan_words(low, high, visit, context);
    program.walks.conservative_words += (uint64_t)(high - low);
}

// The C library's frames cannot be unwound, and need not be once all managed ones lie behind.
static bool end_past_managed_frames(void *unused, uint64_t pc, uint64_t sp, stackwalk_stub *stub)
{
    (void)unused, (void)pc;
    uintptr_t entry = (uintptr_t)program.scanned->outermost_entry;
    stub->kind = STACKWALK_STUB_TOP;
    return entry != 0 && sp > entry;
}

static void scan_managed_thread(void *thread, const rgc_posix_stack *stack, stackwalk_visitor visit,
                                void *context)
{
    program.scanned = thread;
    void *caller = program.scanned->allocator->caller;
    stackwalk_context registers = {.saved = caller, .stop = STACKWALK_AT_CALL};
    if (caller == NULL && stack->signal_context == NULL) {
        scan_native(stack->low, stack->high, visit, context);
        return;
    }
    if (caller == NULL) {
        registers = stackwalk_signal_context(program.methods.target.cpu, stack->signal_context);
    } else if (thread != &this_thread) {
        // Another thread's allocation may be over, with the object still on its way back.
        scan_native(stack->low, caller, visit, context);
    }
    uint64_t size = (uint64_t)((char *)stack->high - (char *)stack->low);
    stackwalk_walk walk;
    stackwalk_begin(&walk, &program.walker,
                    &(stackwalk_stack){stack->low, size, (uintptr_t)stack->low}, &registers);
    stackwalk_scan(&walk, visit, context);
    add_walk(&walk.result);
}

stackwalk_result rgc_managed_walks(void)
{
    return program.walks;
}

// --- Starting

static stackwalk_stub leaf_stub(const char *start, const char *end)
{
    return (stackwalk_stub){(uintptr_t)start, (uintptr_t)end, .kind = STACKWALK_STUB_LEAF};
}

static const char *start_walker(void)
{
    gcinfo_loaded_elf loaded = {__ehdr_start, __start___managedcode, __stop___managedcode,
                                __start___modules[0]};
    gcinfo_error error = gcinfo_open_loaded_elf(&program.methods, &loaded, &program.image.text);
    program.image.methods = &program.methods;
    program.stubs[0] = leaf_stub(rgc_abi_barriers_start, rgc_abi_barriers_end);
    program.stubs[1] = leaf_stub(rgc_abi_allocators_start, rgc_abi_allocators_end);
    stackwalk_config config = {&program.image, program.stubs, .image_count = 1, .stub_count = 2,
                               .resolve = end_past_managed_frames};
    if (!error.status) {
        error = stackwalk_init(&program.walker, &config, program.cache, sizeof program.cache);
    }
    return error.status ? stackwalk_status_message(error.status) : NULL;
}

rgc_posix_options rgc_managed_options(void)
{
    this_thread.allocator = &rgc_current_thread;
    return (rgc_posix_options){.scan = scan_managed_thread, .argument = &this_thread};
}

static rgc_thread *attach_managed_thread(void)
{
    rgc_posix_options options = rgc_managed_options();
    return rgc_posix_attach(&options);
}

const char *rgc_managed_start(const rgc_config *config)
{
    if (getentropy(&__security_cookie, sizeof __security_cookie) != 0) {
        return "the system gave no random bytes";
    }
    const char *failure = start_walker();
    if (failure != NULL) {
        return failure;
    }
    rgc_config completed = config != NULL ? *config : (rgc_config){0};
    completed.cards = rgc_abi_cards;
    completed.dotnet_version = 8 + (uint32_t)(program.methods.target.version - GCINFO_NET8);
    if (rgc_posix_create(&completed) == NULL || attach_managed_thread() == NULL ||
        !rgc_abi_start_module(&rgc_current_thread, __start___modules[0], &program.frozen)) {
        return "there is not enough memory to start the heap";
    }
    return NULL;
}

// --- What ILC's code calls besides gc/abi

void RhpReversePInvoke(void *frame);
void RhpReversePInvokeReturn(void *frame);
void RhpFallbackFailFast(void);

uint32_t RhpTrapThreads;

void RhpReversePInvoke(void *frame)
{
    if (rgc_current_thread.heap == NULL && attach_managed_thread() == NULL) {
        rgc_host_panic(NULL, "C# was called before rgc_managed_start", frame);
    }
    if (this_thread.outermost_entry == NULL) {
        this_thread.outermost_entry = frame;
    }
}

void RhpReversePInvokeReturn(void *frame)
{
    if (this_thread.outermost_entry == frame) {
        this_thread.outermost_entry = NULL;
    }
}

void RhpFallbackFailFast(void)
{
    rgc_host_panic(NULL, "managed code failed fast", __builtin_return_address(0));
}

void rgc_host_allocation_failed(rgc_abi_failure failure, void *caller)
{
    rgc_host_panic(NULL, failure == RGC_ABI_OVERFLOW ? "bad array length" : "out of memory",
                   (const void *)(uintptr_t)((const stackwalk_registers *)caller)->pc);
}

STACKWALK_ASM_FUNCTION(RhpPInvoke, "ret\n");
STACKWALK_ASM_FUNCTION(RhpPInvokeReturn, "ret\n");
STACKWALK_ASM_FUNCTION(RhpGcPoll, "ret\n");

#ifdef __x86_64__
// Touches each page down to the new stack pointer, which is in r11. Changes only rax.
STACKWALK_ASM_FUNCTION(RhpStackProbe, "mov %rsp, %rax\n"
                                      "1: sub $4096, %rax\n"
                                      "cmp %r11, %rax\n"
                                      "jb 2f\n"
                                      "test %eax, (%rax)\n"
                                      "jmp 1b\n"
                                      "2: test %eax, (%r11)\n"
                                      "ret\n");
#endif
