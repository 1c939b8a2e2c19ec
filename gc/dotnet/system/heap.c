#include "heap.h"

#include "../../../base/assertion.h"
#include "../../abi/request.h"

// What four levels of page tables give to each half of the address space, on both CPUs.
static const uint64_t address_space_size = (uint64_t)1 << 47;

rgc_heap *rgc_dotnet_heap;

static rgc_dotnet_machine this_machine = {.high_load_percent = RGC_USUAL_HIGH_LOAD_PERCENT};

// Stands in for a thread that reads statistics before it has allocated.
static rgc_thread bystander;

void rgc_dotnet_set_heap(rgc_heap *heap)
{
    RIGEL_ASSERT(heap != NULL);
    rgc_dotnet_heap = heap;
    bystander.heap = heap;
}

void rgc_dotnet_set_machine(rgc_dotnet_machine machine)
{
    RIGEL_ASSERT(machine.high_load_percent < RGC_PERCENT);
    this_machine = machine;
}

rgc_statistics rgc_dotnet_statistics(void)
{
    const rgc_heap *heap = rgc_dotnet_started_heap();
    rgc_thread *thread = rgc_abi_thread();
    rgc_statistics statistics;
    rgc_get_statistics(thread->heap == heap ? thread : &bystander, &statistics);
    return statistics;
}

int32_t rgc_dotnet_generation_of(const void *object)
{
    if (object == NULL || rgc_is_frozen(rgc_dotnet_started_heap(), object)) {
        return RGC_FROZEN_GENERATION;
    }
    return rgc_is_old(rgc_dotnet_heap, object) ? RGC_OLDEST_GENERATION : 0;
}

uint64_t rgc_dotnet_hard_limit(void)
{
    size_t limit =
        __atomic_load_n(&rgc_get_config(rgc_dotnet_started_heap())->limit, __ATOMIC_RELAXED);
    return limit != SIZE_MAX ? limit : 0;
}

uint64_t rgc_dotnet_physical_memory(void)
{
    if (this_machine.physical_memory != 0) {
        return this_machine.physical_memory;
    }
    uint64_t limit = rgc_dotnet_hard_limit();
    return limit != 0 && limit < address_space_size ? limit : address_space_size;
}

uint64_t rgc_dotnet_available_memory(void)
{
    uint64_t limit = rgc_dotnet_hard_limit();
    return limit != 0 && limit <= INT64_MAX ? limit : rgc_dotnet_physical_memory();
}

uint32_t rgc_dotnet_high_load_percent(void)
{
    return this_machine.high_load_percent;
}
