// Runs C# in a process with no .NET runtime. Signals stop the threads, so managed code needs no
// transitions or polls.
#include "../../dotnet/exports/weak_references.h"
#include "../../dotnet/stacks/program.h"
#include "../../dotnet/stacks/scan.h"
#include "../../dotnet/stacks/stubs.h"
#include "../../dotnet/system/heap.h"
#include "../../dotnet/system/start.h"

#include <rigel/gc_abi.h>
#include <rigel/gc_managed.h>
#include <rigel/stackwalk_entry.h>

#include <unistd.h>

// Guards frames that use stackalloc.
uintptr_t __security_cookie; // NOLINT(bugprone-reserved-identifier): ILC names it

typedef struct managed_thread {
    rgc_thread *allocator;
    void *outermost_entry; // in the frame of the oldest method that native code has called
} managed_thread;

static __thread managed_thread this_thread __attribute__((tls_model("initial-exec")));

// Changed only by the thread that collects.
static const managed_thread *scanned_thread;
static stackwalk_result all_walks;

// --- Scanning

static void scan_native(void **low, void **high, stackwalk_visitor visit, void *context)
{
    rgc_posix_scan_words(low, high, visit, context);
    all_walks.conservative_words += (uint64_t)(high - low);
}

// The C library's frames cannot be unwound, and need not be once all managed ones lie behind.
static bool end_past_managed_frames(void *unused, uint64_t pc, uint64_t sp, stackwalk_stub *stub)
{
    (void)unused, (void)pc;
    uintptr_t entry = (uintptr_t)scanned_thread->outermost_entry;
    stub->kind = STACKWALK_STUB_TOP;
    return entry != 0 && sp > entry;
}

static void scan_managed_thread(void *thread, const rgc_posix_stack *used, stackwalk_visitor visit,
                                void *context)
{
    scanned_thread = thread;
    rgc_dotnet_scan scan = {&rgc_dotnet_program.walker, visit, context, &all_walks};
    uint64_t size = (uint64_t)((char *)used->high - (char *)used->low);
    stackwalk_stack stack = {used->low, size, (uintptr_t)used->low};
    void *caller = scanned_thread->allocator->caller;
    if (caller != NULL) {
        if (thread != &this_thread) {
            // Another thread's allocation may be over, with the object still on its way back.
            scan_native(used->low, caller, visit, context);
        }
        rgc_dotnet_scan_callers(&scan, &stack, caller);
    } else if (used->signal_context != NULL) {
        stackwalk_context registers =
            stackwalk_signal_context(rgc_dotnet_program.methods.target.cpu, used->signal_context);
        rgc_dotnet_scan_stack(&scan, &stack, &registers);
    } else {
        scan_native(used->low, used->high, visit, context);
    }
}

stackwalk_result rgc_managed_walks(void)
{
    return all_walks;
}

// --- Starting

static const char *start_walker(void)
{
    static stackwalk_stub stubs[RGC_HELPER_STUB_COUNT];
    rgc_dotnet_describe_helpers(stubs);
    stackwalk_config config = {
        .stubs = stubs, .stub_count = RGC_HELPER_STUB_COUNT, .resolve = end_past_managed_frames};
    const char *failure = rgc_dotnet_open_program();
    return failure != NULL ? failure : rgc_dotnet_start_walker(config);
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

static bool finalize_weak_reference(void *host, void *object)
{
    (void)host;
    return rgc_dotnet_finalize_weak_reference(object);
}

static bool start_heap(rgc_config config)
{
    static rgc_range frozen_objects;
    uint64_t physical_memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    rgc_dotnet_set_machine((rgc_dotnet_machine){physical_memory, RGC_USUAL_HIGH_LOAD_PERCENT});
    rgc_dotnet_configure(&config, &rgc_dotnet_program.methods, RGC_RESERVE_WITHOUT_RUNTIME);
    if (config.finalize_eagerly == NULL) {
        config.finalize_eagerly = finalize_weak_reference;
    }
    rgc_heap *heap = rgc_posix_create(&config);
    if (heap == NULL) {
        return false;
    }
    rgc_dotnet_start(heap);
    return attach_managed_thread() != NULL &&
           rgc_abi_start_module(&rgc_current_thread, rgc_dotnet_module(), &frozen_objects);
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
    bool has_started = start_heap(config != NULL ? *config : (rgc_config){0});
    return has_started ? NULL : "there is not enough memory to start the heap";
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

// A program with an exception dispatcher defines its own.
__attribute__((weak)) void rgc_host_allocation_failed(rgc_abi_failure failure, void *caller)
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
