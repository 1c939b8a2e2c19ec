#include "support/address_map.h"

#include "support/memory.h"

typedef struct __attribute__((packed, aligned(4))) address_entry {
    uint64_t address;
    uint32_t value;
} address_entry;

static size_t capacity_of(const address_map *map)
{
    return map->entries ? (size_t)1 << map->capacity_bits : 0;
}

static address_entry *entry_for(const address_map *map, uint64_t address)
{
    size_t position = hash_bits(address, map->capacity_bits);
    while (map->entries[position].value && map->entries[position].address != address) {
        position = (position + 1) & (capacity_of(map) - 1);
    }
    return &map->entries[position];
}

uint32_t address_map_get(const address_map *map, uint64_t address)
{
    return map->entries ? entry_for(map, address)->value : 0;
}

void address_map_reserve(address_map *map, size_t count)
{
    size_t needed = count + count / 2 + 1;
    if (map->entries && needed <= capacity_of(map)) {
        return;
    }
    address_map grown = {.count = map->count, .capacity_bits = 64 - __builtin_clzll(needed)};
    grown.entries = allocate_zeroed((size_t)1 << grown.capacity_bits, sizeof(address_entry));
    for (size_t i = 0; i < capacity_of(map); i++) {
        if (map->entries[i].value) {
            *entry_for(&grown, map->entries[i].address) = map->entries[i];
        }
    }
    free(map->entries);
    *map = grown;
}

uint32_t address_map_set(address_map *map, uint64_t address, uint32_t value)
{
    address_map_reserve(map, map->count + 1);
    address_entry *entry = entry_for(map, address);
    uint32_t previous = entry->value;
    map->count += !previous;
    *entry = (address_entry){address, value};
    return previous;
}

void address_map_free(address_map *map)
{
    free(map->entries);
    *map = (address_map){0};
}
