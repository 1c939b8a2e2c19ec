// Bounded access to the memory of a process, which may be this one or a copy of another.
#ifndef STACKWALK_RUNTIME_ADDRESS_SPACE_H
#define STACKWALK_RUNTIME_ADDRESS_SPACE_H

#include <rigel/stackwalk.h>

// The region that holds `address`, or an empty one. This process, for which `memory` is null, is
// one region in which every byte lies at its own address.
static inline stackwalk_region find_region(const stackwalk_address_space *memory, uint64_t address)
{
    if (!memory) {
        return (stackwalk_region){.data = NULL, .size = UINTPTR_MAX, .address = 0};
    }
    for (size_t index = 0; index < memory->region_count; index++) {
        if (address - memory->regions[index].address < memory->regions[index].size) {
            return memory->regions[index];
        }
    }
    return (stackwalk_region){0};
}

// Where `address` would lie. Only one inside the region may be read.
static inline uint8_t *place_in_region(const stackwalk_region *region, uint64_t address)
{
    return (uint8_t *)((uintptr_t)region->data + (uintptr_t)(address - region->address));
}

// The bytes at `address`, or null unless one region holds them all.
static inline uint8_t *find_bytes(const stackwalk_address_space *memory, uint64_t address,
                                  uint64_t size)
{
    stackwalk_region region = find_region(memory, address);
    uint64_t offset = address - region.address;
    bool is_inside = offset < region.size && size <= region.size - offset;
    return is_inside ? place_in_region(&region, address) : NULL;
}

#endif
