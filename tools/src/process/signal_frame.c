// The runtime's C++ has no unwind tables, but it keeps frame pointers. The kernel's context lies
// just above the handler's frame, so it is looked for at SP and above each link of that chain. A
// search of the whole stack could find the remains of an earlier signal instead.
#include "process/signal_frame.h"

#include "program/frame.h"

enum {
    ARM64_SIGINFO_SIZE = 128, // before the context; on x64 it follows it
    // From a frame pointer to the top of its frame: at most the registers that arm64 saves.
    SAVED_REGISTERS_SIZE = 160,
    MOST_NATIVE_FRAMES = 32,
};

static uint64_t saved_register(const stackwalk_context *context, uint16_t field)
{
    uint64_t value;
    memcpy(&value, (const uint8_t *)context->saved + (field - STACKWALK_AT(0)), sizeof value);
    return value;
}

// The interrupted SP rules out a return address that only happens to lie where the PC would.
static bool is_context_at(const process *target, const stackwalk_address_space *memory,
                          uint64_t top, stackwalk_context *context)
{
    bool is_x64 = target->core.cpu == GCINFO_X64;
    uint64_t address = top + (is_x64 ? 0 : ARM64_SIGINFO_SIZE);
    if (stackwalk_read_signal_context(target->core.cpu, memory, address, context).status) {
        return false;
    }
    uint64_t sp =
        saved_register(context, context->layout->general[stack_pointer_register(target->core.cpu)]);
    return bytes_contain(target->app->image.code,
                         saved_register(context, context->layout->pc) - target->slide) &&
           process_bytes_from(target, sp).data;
}

bool find_signal_context(const process *target, const stackwalk_address_space *memory,
                         const core_thread *saved, stackwalk_context *context)
{
    gcinfo_cpu cpu = target->core.cpu;
    uint64_t frame = saved->registers.general[stack_pointer_register(cpu)];
    uint64_t next = saved->registers.general[cpu == GCINFO_X64 ? GCINFO_X64_RBP : GCINFO_ARM64_FP];
    uint64_t reach = cpu == GCINFO_X64 ? 2 * WORD_SIZE : SAVED_REGISTERS_SIZE;
    for (int count = 0; count < MOST_NATIVE_FRAMES; count++) {
        for (uint64_t distance = 0; distance <= reach; distance += WORD_SIZE) {
            if (is_context_at(target, memory, frame + distance, context)) {
                return true;
            }
        }
        bool returns_to_managed = bytes_contain(
            target->app->image.code, process_word(target, frame + WORD_SIZE) - target->slide);
        if (next < frame || (count > 0 && returns_to_managed)) {
            break;
        }
        frame = next;
        next = process_word(target, frame);
    }
    return false;
}
