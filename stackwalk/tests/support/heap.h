// The emulated program's heap, with a collector that is as unforgiving as can be: it moves every
// object that is not pinned, poisons the rest, and fails the test on a root that is no object.
#ifndef TESTS_HEAP_H
#define TESTS_HEAP_H

#include <rigel/stackwalk.h>

enum {
    HEAP_ADDRESS = 0x10000000,
    HEAP_CELL_SIZE = 128,
    HEAP_CELLS = 8192,
    MOST_OBJECTS = 512,
};

typedef struct heap_cell {
    bool is_live;
    bool is_marked;
    bool is_pinned;
    uint32_t moved_to;
} heap_cell;

typedef struct heap {
    uint8_t bytes[HEAP_CELLS][HEAP_CELL_SIZE] __attribute__((aligned(4096)));
    heap_cell cells[HEAP_CELLS];
    uint32_t objects[MOST_OBJECTS];
    uint32_t object_count;
    uint32_t next_cell;
    uint64_t moves;
} heap;

// Returns the address of a zeroed object. An array's length follows its type.
uint64_t heap_allocate(heap *memory, uint64_t type, uint64_t length);

bool heap_is_live(const heap *memory, uint64_t address);

// Whether any object has this value in one of its words.
bool heap_holds(const heap *memory, uint64_t value);

// Returns null, or what is wrong with the roots.
const char *heap_collect(heap *memory, const stackwalk_root *roots, size_t count, bool moves);

#endif
