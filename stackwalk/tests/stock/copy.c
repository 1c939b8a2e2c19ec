#include "copy.h"

#include "../../src/runtime/stock_layouts.h"

#include <string.h>
#include <sys/mman.h>

enum {
    // Room for a signal's frame, and for the frames of a trampoline.
    BELOW_SP = 32 << 10,
};

static stackwalk_region copy_region(uint64_t address, uint64_t size)
{
    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED ||
        mprotect(memcpy(data, (const void *)(uintptr_t)address, size), size, PROT_READ) != 0) {
        process_fail("cannot copy a thread");
    }
    return (stackwalk_region){data, size, address};
}

static void **original_slot(const stackwalk_address_space *memory, void **slot)
{
    for (size_t index = 0; index < memory->region_count; index++) {
        uint64_t offset = (uintptr_t)slot - (uintptr_t)memory->regions[index].data;
        if (offset < memory->regions[index].size) {
            return (void **)(uintptr_t)(memory->regions[index].address + offset);
        }
    }
    process_fail("a root lies outside the copy");
}

void check_copy_of_thread(const root_list *ours, const stackwalk_walk *start)
{
    static root_list copied;
    uint64_t high = start->stack.address + start->stack.size;
    uint64_t low = (start->sp ? start->sp : high) - BELOW_SP;
    // The record may lie inside the bounds of the stack, so the stack comes first.
    stackwalk_region regions[] = {
        copy_region(low, high - low),
        copy_region((uintptr_t)start->thread, process.stock.release->thread->size),
    };
    stackwalk_address_space memory = {regions, sizeof regions / sizeof regions[0]};
    stackwalk_stock_thread thread = {.memory = &memory,
                                     .address = (uintptr_t)start->thread,
                                     .is_collecting = start->thread == process_current_thread()};
    stackwalk_walk walk;
    stackwalk_stock_begin_thread(&walk, start->walker, &process.stock, &thread);
    gather_our_roots(&copied, &walk, 0);
    for (size_t index = 0; index < copied.count; index++) {
        copied.roots[index].slot = original_slot(&memory, copied.roots[index].slot);
    }
    if (walk.result.failure.status || !root_lists_equal(ours, &copied)) {
        process_fail("a copy of the thread has other roots");
    }
    for (size_t index = 0; index < memory.region_count; index++) {
        munmap(regions[index].data, regions[index].size);
    }
}
