#include "evacuation.h"

#include "lists.h"
#include "pool.h"

#if RGC_COMPACTION

enum {
    // Blocks are sorted into this many grades of density, which takes linear time.
    DENSITY_GRADES = 16,
};

typedef void (*block_visitor)(rgc_space *space, rgc_block *block);

static void each_block(rgc_space *space, block_visitor visit)
{
    for (rgc_zone *zone = space->zones; zone != NULL; zone = zone->next) {
        for (uint64_t blocks = zone->in_use; blocks != 0;) {
            visit(space, &zone->blocks[rgc_take_lowest(&blocks)]);
        }
    }
}

void rgc_anchor(rgc_space *space, uintptr_t address)
{
    rgc_block *block = rgc_block_of(space, address);
    if (block == NULL || block->role == RGC_BLOCK_HELD) {
        return;
    }
    size_t slot = rgc_slot_at(block, address);
    if (rgc_bit_is_set(block->bits->allocated, slot)) {
        rgc_clear_bit(block->bits->allocated, slot);
        block->role = RGC_BLOCK_ANCHORED;
    }
}

// --- Choosing the blocks

static bool may_take_part(const rgc_block *block)
{
    return block->list < RGC_MOVABLE_LIST_COUNT && block->slot_count > 1 &&
           block->role != RGC_BLOCK_HELD;
}

static void list_if_movable(rgc_space *space, rgc_block *block)
{
    if (may_take_part(block) && !block->is_listed) {
        rgc_list_block(space, block);
    }
}

// The sweep leaves some blocks with room off the lists.
static void list_if_it_has_room(rgc_space *space, rgc_block *block)
{
    if (block->survivors < block->slot_count) {
        list_if_movable(space, block);
    }
}

// An anchored block cannot be emptied, so it counts as the densest of all and is filled first.
static size_t grade_of(const rgc_block *block)
{
    if (block->role == RGC_BLOCK_ANCHORED) {
        return DENSITY_GRADES;
    }
    return (size_t)block->survivors * DENSITY_GRADES / ((size_t)block->slot_count + 1);
}

// Puts the densest blocks first. Returns how many objects they all hold.
static size_t sort_by_density(rgc_space *space, size_t list)
{
    rgc_block *grades[DENSITY_GRADES + 1] = {0};
    size_t objects = 0;
    while (space->with_room[list] != NULL) {
        rgc_block *block = rgc_unlist_first(space, list);
        rgc_block **grade = &grades[grade_of(block)];
        block->next = *grade;
        *grade = block;
        objects += block->survivors;
    }
    for (size_t grade = 0; grade <= DENSITY_GRADES; grade++) {
        for (rgc_block *block = grades[grade], *next = NULL; block != NULL; block = next) {
            next = block->next;
            rgc_list_block(space, block);
        }
    }
    return objects;
}

// The first blocks of the list have room for all of its objects. This marks the rest to be
// evacuated, and returns their bytes.
static size_t choose_sources(rgc_space *space, size_t list)
{
    size_t unplaced = sort_by_density(space, list);
    size_t bytes = 0;
    for (rgc_block *block = space->with_room[list]; block != NULL; block = block->next) {
        if (unplaced == 0 && block->role != RGC_BLOCK_ANCHORED) {
            block->role = RGC_BLOCK_EVACUATING;
            bytes += rgc_span_blocks(block) * RGC_BLOCK_SIZE;
        }
        unplaced = rgc_excess(unplaced, block->slot_count);
    }
    return bytes;
}

// --- Moving objects

// Where the next object of a list goes.
typedef struct target_slot {
    rgc_block *block;
    size_t slot;
} target_slot;

static void move_object(rgc_block *source, size_t slot, target_slot to)
{
    uintptr_t object = rgc_slot_object(source, slot);
    // The runtime's word before the object, with its hash code or lock, goes along.
    __builtin_memcpy((void *)rgc_slot_start(to.block, to.slot),
                     (void *)rgc_slot_start(source, slot), rgc_object_slot_size(object));
    rgc_set_bit(to.block->bits->allocated, to.slot);
    rgc_set_bit(to.block->bits->marked, to.slot);
    rgc_clear_bit(source->bits->marked, slot);
    *(rgc_reference *)object = (void *)rgc_slot_object(to.block, to.slot);
}

static bool is_movable(const rgc_block *source, size_t slot)
{
    return rgc_bit_is_set(source->bits->allocated, slot) &&
           rgc_bit_is_set(source->bits->marked, slot);
}

// Advances to a free slot. Returns false if there is none.
typedef bool (*room_finder)(rgc_space *space, const rgc_block *source, target_slot *to);

static bool find_hole(rgc_space *space, const rgc_block *source, target_slot *to)
{
    (void)space, (void)source;
    while ((to->slot = rgc_next_slot(to->block, to->slot, to->block->slot_count, false)) ==
           to->block->slot_count) {
        *to = (target_slot){to->block->next, 0};
        RIGEL_ASSERT(to->block != NULL && to->block->role != RGC_BLOCK_EVACUATING);
    }
    return true;
}

static bool find_new_slot(rgc_space *space, const rgc_block *source, target_slot *to)
{
    if (to->block == NULL || to->slot == to->block->slot_count) {
        *to = (target_slot){rgc_take_span(space, rgc_class_of(source->slot_size), source->list), 0};
    }
    return to->block != NULL;
}

// Returns the bytes that it moved.
HOT_INLINE size_t evacuate_list(rgc_space *space, size_t list, room_finder find_room,
                                target_slot to)
{
    size_t bytes = 0;
    for (rgc_block *source = space->with_room[list]; source != NULL; source = source->next) {
        if (source->role != RGC_BLOCK_EVACUATING) {
            continue;
        }
        size_t end = source->slot_count;
        for (size_t slot = 0; (slot = rgc_next_slot(source, slot, end, true)) < end; slot++) {
            if (!is_movable(source, slot)) {
                continue;
            }
            if (!find_room(space, source, &to)) {
                return bytes;
            }
            move_object(source, slot, to);
            to.slot++;
            bytes += source->slot_size;
        }
    }
    return bytes;
}

size_t rgc_evacuate_sparse_blocks(rgc_space *space, size_t least_gain)
{
    each_block(space, list_if_it_has_room);
    size_t gain = 0;
    for (size_t list = 0; list < RGC_MOVABLE_LIST_COUNT; list++) {
        gain += choose_sources(space, list);
    }
    size_t moved = 0;
    for (size_t list = 0; gain >= least_gain && list < RGC_MOVABLE_LIST_COUNT; list++) {
        moved += evacuate_list(space, list, find_hole, (target_slot){space->with_room[list], 0});
    }
    return moved;
}

size_t rgc_evacuate_all_blocks(rgc_space *space)
{
    each_block(space, list_if_movable);
    size_t moved = 0;
    for (size_t list = 0; list < RGC_MOVABLE_LIST_COUNT; list++) {
        for (rgc_block *block = space->with_room[list]; block != NULL; block = block->next) {
            block->role = RGC_BLOCK_EVACUATING;
        }
        moved += evacuate_list(space, list, find_new_slot, (target_slot){0});
    }
    return moved;
}

// --- Updating references

static void forward_fields_in(rgc_space *space, rgc_block *block)
{
    if (block->use != RGC_BLOCK_REFERENCES) {
        return;
    }
    size_t end = block->slot_count;
    for (size_t slot = 0; (slot = rgc_next_slot(block, slot, end, true)) < end; slot++) {
        const rgc_object *object = (const rgc_object *)rgc_slot_object(block, slot);
        rgc_each_reference(object, rgc_object_size(object), 0, UINTPTR_MAX, rgc_forward_place,
                           space);
    }
}

void rgc_forward_fields(rgc_space *space)
{
    each_block(space, forward_fields_in);
}

static void return_to_rest(rgc_space *space, rgc_block *block)
{
    (void)space;
    if (block->role == RGC_BLOCK_HELD || block->role == RGC_BLOCK_AT_REST) {
        return;
    }
    block->role = RGC_BLOCK_AT_REST;
    for (size_t word = 0; word < RGC_BITMAP_WORDS; word++) {
        block->bits->allocated[word] |= block->bits->marked[word];
    }
}

void rgc_end_evacuation(rgc_space *space)
{
    each_block(space, return_to_rest);
}

#endif
