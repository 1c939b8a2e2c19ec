// A hash table from addresses to numbers other than zero. A zeroed map is empty.
#ifndef TOOL_ADDRESS_MAP_H
#define TOOL_ADDRESS_MAP_H

#include <stddef.h>
#include <stdint.h>

typedef struct address_map {
    struct address_entry *entries;
    size_t count;
    unsigned capacity_bits;
} address_map;

// A hash of 1 to 64 bits: the top of the key times the golden ratio.
static inline size_t hash_bits(uint64_t key, unsigned bits)
{
    return key * 0x9e3779b97f4a7c15 >> (64 - bits);
}

// Zero if the address has no value.
uint32_t address_map_get(const address_map *map, uint64_t address);

// Returns the value that the address had before.
uint32_t address_map_set(address_map *map, uint64_t address, uint32_t value);

// Saves the rehashing when the number of entries is known.
void address_map_reserve(address_map *map, size_t count);
void address_map_free(address_map *map);

#endif
