// Starting the host, and adding threads to it.
#include "../../dotnet/system/start.h"
#include "../../dotnet/stacks/stubs.h"
#include "../../dotnet/system/heap.h"
#include "cpu.h"
#include "critical.h"
#include "finalizers.h"
#include "hijack.h"
#include "state.h"

enum {
    DEFAULT_PATIENCE_NANOSECONDS = 500 * 1000,
    DEFAULT_FRAME_CACHE_SIZE = 64 * 1024,
    OWN_STUB_COUNT = RGC_HELPER_STUB_COUNT + 1, // and the trampoline
};

static const char no_memory_to_start[] = "there is not enough memory to start the heap";

static void prepare_thread(rgc_kernel_thread *thread, void *stack, size_t stack_size)
{
    __builtin_memset(thread, 0, sizeof *thread);
    thread->stack = (stackwalk_stack){stack, stack_size, (uintptr_t)stack};
    thread->has_own_stack = stack != NULL;
    thread->transition = RGC_NOT_IN_MANAGED_CODE;
}

void rgc_kernel_attach(rgc_kernel_thread *thread, void *stack, size_t stack_size)
{
    prepare_thread(thread, stack, stack_size);
    rgc_attach(rgc_dotnet_started_heap(), &thread->allocator);
}

void rgc_kernel_detach(rgc_kernel_thread *thread)
{
    rgc_detach(&thread->allocator);
}

rgc_heap *rgc_kernel_heap(void)
{
    return rgc_dotnet_heap;
}

stackwalk_program *rgc_kernel_program(void)
{
    return &rgc_kernel.program;
}

// One run of pages holds the stubs, the index and the frame cache.
static const char *start_walker(const rgc_kernel_config *config)
{
    uint32_t stub_count = OWN_STUB_COUNT + config->stub_count;
    size_t stubs_size = stub_count * sizeof(stackwalk_stub);
    size_t size =
        stubs_size + stackwalk_program_index_size(&config->sections) + config->frame_cache_size;
    size = (size + RGC_PAGE_SIZE - 1) & -(size_t)RGC_PAGE_SIZE;
    stackwalk_stub *stubs = rgc_host_acquire_pages(config->heap.host, size, RGC_PAGE_SIZE);
    if (stubs == NULL) {
        return no_memory_to_start;
    }
    rgc_dotnet_describe_helpers(stubs);
    stubs[RGC_HELPER_STUB_COUNT] = rgc_kernel_describe_trampoline();
    for (uint32_t index = 0; index < config->stub_count; index++) {
        stubs[OWN_STUB_COUNT + index] = config->stubs[index];
    }
    stackwalk_config walker = {
        .stubs = stubs, .stub_count = stub_count, .has_transition_frames = 1};
    gcinfo_error error = stackwalk_open_program(&rgc_kernel.program, &config->sections, &walker,
                                                stubs + stub_count, size - stubs_size);
    if (error.status) {
        rgc_host_release_pages(config->heap.host, stubs, size);
        return stackwalk_status_message(error.status);
    }
    return NULL;
}

static const char *start_heap(rgc_kernel_config *config, rgc_thread *thread)
{
    static rgc_range frozen_objects;
    rgc_dotnet_set_machine((rgc_dotnet_machine){config->memory_size, RGC_USUAL_HIGH_LOAD_PERCENT});
    rgc_dotnet_configure(&config->heap, &rgc_kernel.program.methods, RGC_RESERVE_WITHOUT_RUNTIME);
    rgc_kernel_configure_finalizers(&config->heap);
    rgc_heap *heap = rgc_create(&config->heap);
    if (heap == NULL) {
        return no_memory_to_start;
    }
    rgc_dotnet_start(heap);
    rgc_attach(heap, thread);
    bool has_started =
        rgc_abi_start_module(thread, config->sections.module_header, &frozen_objects);
    return has_started ? NULL : no_memory_to_start;
}

const char *rgc_kernel_start(const rgc_kernel_config *config, rgc_kernel_thread *boot_thread,
                             void *stack, size_t stack_size)
{
    const stackwalk_layout *layout = config->interrupt_layout;
    if (rgc_dotnet_heap != NULL) {
        return "the heap has been started already";
    }
    if ((uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack >= stack_size) {
        return "the caller is not on the stack that it gave";
    }
    if (layout != NULL && (layout->pc == 0 || layout->pc > layout->size)) {
        return "the interrupt layout has no place for the PC";
    }
    rgc_kernel_config *own = &rgc_kernel.config;
    *own = *config;
    if (own->patience_nanoseconds == 0) {
        own->patience_nanoseconds = DEFAULT_PATIENCE_NANOSECONDS;
    }
    if (own->frame_cache_size == 0) {
        own->frame_cache_size = DEFAULT_FRAME_CACHE_SIZE;
    }
    prepare_thread(boot_thread, stack, stack_size);
    rgc_kernel_set_current(boot_thread);
    rgc_kernel.has_threads = true;
    // So that hooks in C# make no transitions before there is a heap.
    uintptr_t entered = rgc_kernel_enter();
    const char *failure = start_walker(own);
    if (failure == NULL) {
        failure = start_heap(own, &boot_thread->allocator);
    }
    rgc_kernel_leave(entered);
    return failure;
}
