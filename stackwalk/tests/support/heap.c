#include "heap.h"

#include <stdlib.h>
#include <string.h>

enum {
    CELL_WORDS = HEAP_CELL_SIZE / sizeof(uint64_t),
    POISON = 0xdb,
    // Longer lists are not searched for places that are reported twice.
    MOST_COMPARED_ROOTS = 256,
};

static uint64_t cell_of(uint64_t address)
{
    return (address - HEAP_ADDRESS) / HEAP_CELL_SIZE;
}

static uint64_t address_of(uint32_t cell)
{
    return HEAP_ADDRESS + (uint64_t)cell * HEAP_CELL_SIZE;
}

static uint64_t *words_of(heap *memory, uint32_t cell)
{
    return (uint64_t *)memory->bytes[cell];
}

bool heap_is_live(const heap *memory, uint64_t address)
{
    return cell_of(address) < HEAP_CELLS && memory->cells[cell_of(address)].is_live;
}

// Cells are used in turn, so a stale reference stays stale for a long time.
static uint32_t take_cell(heap *memory)
{
    do {
        memory->next_cell = (memory->next_cell + 1) % HEAP_CELLS;
    } while (memory->cells[memory->next_cell].is_live);
    memory->cells[memory->next_cell] = (heap_cell){.is_live = true};
    return memory->next_cell;
}

static void free_cell(heap *memory, uint32_t cell)
{
    memory->cells[cell] = (heap_cell){0};
    memset(memory->bytes[cell], POISON, HEAP_CELL_SIZE);
}

uint64_t heap_allocate(heap *memory, uint64_t type, uint64_t length)
{
    if (memory->object_count == MOST_OBJECTS) {
        abort();
    }
    uint32_t cell = memory->objects[memory->object_count++] = take_cell(memory);
    memset(memory->bytes[cell], 0, HEAP_CELL_SIZE);
    words_of(memory, cell)[0] = type;
    words_of(memory, cell)[1] = length;
    return address_of(cell);
}

bool heap_holds(const heap *memory, uint64_t value)
{
    for (uint32_t index = 0; index < memory->object_count; index++) {
        const uint64_t *words = (const uint64_t *)memory->bytes[memory->objects[index]];
        for (uint32_t word = 0; word < CELL_WORDS; word++) {
            if (words[word] == value) {
                return true;
            }
        }
    }
    return false;
}

// The program's integers are small, so any word that points at an object is a reference.
static void mark_from(heap *memory, uint32_t first)
{
    uint32_t pending[MOST_OBJECTS];
    uint32_t count = 0;
    if (!memory->cells[first].is_marked) {
        memory->cells[first].is_marked = true;
        pending[count++] = first;
    }
    while (count > 0) {
        const uint64_t *words = words_of(memory, pending[--count]);
        for (uint32_t word = 0; word < CELL_WORDS; word++) {
            if (heap_is_live(memory, words[word]) &&
                !memory->cells[cell_of(words[word])].is_marked) {
                memory->cells[cell_of(words[word])].is_marked = true;
                pending[count++] = (uint32_t)cell_of(words[word]);
            }
        }
    }
}

static const char *mark_root(heap *memory, stackwalk_root root)
{
    uint64_t value = (uintptr_t)*root.slot;
    bool is_object = heap_is_live(memory, value) && value % HEAP_CELL_SIZE == 0;
    if (!(root.flags & STACKWALK_ROOT_INTERIOR) && value != 0 && !is_object) {
        return "an exact root is not an object";
    }
    if (!heap_is_live(memory, value)) {
        bool is_stale = cell_of(value) < HEAP_CELLS && !(root.flags & STACKWALK_ROOT_CONSERVATIVE);
        return is_stale ? "an interior root points into a dead object" : NULL;
    }
    memory->cells[cell_of(value)].is_pinned |= (root.flags & STACKWALK_ROOT_PINNED) != 0;
    mark_from(memory, (uint32_t)cell_of(value));
    return NULL;
}

// A collector that updates a place once for each report would move such an object twice.
static bool has_movable_duplicate(const heap *memory, const stackwalk_root *roots, size_t count)
{
    for (size_t first = 0; first < count && count <= MOST_COMPARED_ROOTS; first++) {
        uint64_t value = (uintptr_t)*roots[first].slot;
        if (!heap_is_live(memory, value) || memory->cells[cell_of(value)].is_pinned) {
            continue;
        }
        for (size_t second = first + 1; second < count; second++) {
            if (roots[second].slot == roots[first].slot) {
                return true;
            }
        }
    }
    return false;
}

static void relocate(const heap *memory, uint64_t *place)
{
    if (heap_is_live(memory, *place) && memory->cells[cell_of(*place)].moved_to) {
        *place = address_of(memory->cells[cell_of(*place)].moved_to - 1) + *place % HEAP_CELL_SIZE;
    }
}

static void move_objects(heap *memory, const stackwalk_root *roots, size_t count)
{
    for (uint32_t index = 0; index < memory->object_count; index++) {
        heap_cell *cell = &memory->cells[memory->objects[index]];
        cell->moved_to = cell->is_pinned ? 0 : take_cell(memory) + 1;
    }
    for (size_t index = 0; index < count; index++) {
        relocate(memory, (uint64_t *)roots[index].slot);
    }
    for (uint32_t index = 0; index < memory->object_count; index++) {
        for (uint32_t word = 0; word < CELL_WORDS; word++) {
            relocate(memory, &words_of(memory, memory->objects[index])[word]);
        }
    }
    for (uint32_t index = 0; index < memory->object_count; index++) {
        uint32_t old = memory->objects[index];
        if (memory->cells[old].moved_to) {
            memory->objects[index] = memory->cells[old].moved_to - 1;
            memcpy(memory->bytes[memory->objects[index]], memory->bytes[old], HEAP_CELL_SIZE);
            free_cell(memory, old);
            memory->moves++;
        }
    }
}

static void sweep(heap *memory)
{
    uint32_t kept = 0;
    for (uint32_t index = 0; index < memory->object_count; index++) {
        uint32_t cell = memory->objects[index];
        if (memory->cells[cell].is_marked) {
            memory->objects[kept++] = cell;
        } else {
            free_cell(memory, cell);
        }
    }
    memory->object_count = kept;
}

const char *heap_collect(heap *memory, const stackwalk_root *roots, size_t count, bool moves)
{
    for (uint32_t index = 0; index < memory->object_count; index++) {
        memory->cells[memory->objects[index]] = (heap_cell){.is_live = true};
    }
    for (size_t index = 0; index < count; index++) {
        const char *problem = mark_root(memory, roots[index]);
        if (problem) {
            return problem;
        }
    }
    if (has_movable_duplicate(memory, roots, count)) {
        return "a place is reported twice and not pinned";
    }
    sweep(memory);
    if (moves) {
        move_objects(memory, roots, count);
    }
    return NULL;
}
