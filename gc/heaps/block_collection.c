// The blocks heap's part in a collection: finding objects, marking them and sorting blocks.
#include "../src/core.h"

#if RGC_HEAP == RGC_HEAP_BLOCKS

enum {
    // A block with less than this part free is not worth allocating in, unless memory is short.
    WORTHWHILE_ROOM_DIVISOR = 8,
    // Moving on to the next hole costs as much as allocating several objects.
    WORTHWHILE_HOLE_SLOTS = 16,
    IDLE_SHARE_OF_LIMIT = 4,
};

static bool holds_object(const rgc_block *block, size_t slot)
{
    if (slot >= block->slot_count) {
        return false;
    }
    return (slot >= block->young_start && slot < block->young_end) ||
           rgc_bit_is_set(block->marks, slot) || rgc_bit_is_set(block->old_marks, slot);
}

uintptr_t rgc_space_find(rgc_heap *heap, uintptr_t address)
{
    const rgc_block *block = rgc_first_block(rgc_block_at(&heap->space, address));
    if (block == NULL || block->use == RGC_BLOCK_UNUSED) {
        return 0;
    }
    size_t slot = rgc_slot_at(block, address);
    return holds_object(block, slot) ? rgc_slot_object(block, slot) : 0;
}

void rgc_space_walk(rgc_heap *heap, rgc_object_visitor visit, void *context)
{
    for (rgc_region *region = heap->space.regions; region != NULL; region = region->next) {
        for (uint64_t blocks = region->in_use; blocks != 0;) {
            const rgc_block *block = &region->blocks[rgc_take_lowest(&blocks)];
            for (size_t slot = 0; slot < block->slot_count; slot++) {
                if (holds_object(block, slot)) {
                    visit(context, (void *)rgc_slot_object(block, slot), block->slot_size);
                }
            }
        }
    }
}

void rgc_space_forget_marks(rgc_heap *heap)
{
    for (rgc_region *region = heap->space.regions; region != NULL; region = region->next) {
        for (uint64_t blocks = region->in_use; blocks != 0;) {
            rgc_block *block = &region->blocks[rgc_take_lowest(&blocks)];
            __builtin_memcpy(block->old_marks, block->marks, sizeof block->marks);
            __builtin_memset(block->marks, 0, sizeof block->marks);
        }
    }
}

// --- Marking in batches

typedef struct candidate {
    uintptr_t object;
    rgc_block *block;
    size_t slot;
} candidate;

RGC_INLINE uint64_t *mark_word(const candidate *seen)
{
    return &seen->block->marks[seen->slot / RGC_WORD_BITS];
}

// Each step fetches what the next will need.
RGC_INLINE size_t locate(rgc_space *space, const uintptr_t *objects, size_t count, candidate *seen)
{
    for (size_t index = 0; index < count; index++) {
        __builtin_prefetch(rgc_likely_block(space, objects[index]));
    }
    size_t found = 0;
    for (size_t index = 0; index < count; index++) {
        rgc_block *block = rgc_block_of(space, objects[index]);
        if (block != NULL) {
            seen[found] = (candidate){objects[index], block, rgc_slot_at(block, objects[index])};
            __builtin_prefetch(mark_word(&seen[found++]));
        }
    }
    return found;
}

RGC_PREFETCHES_TO_WRITE size_t rgc_space_mark_batch(rgc_space *space, uintptr_t *objects,
                                                    size_t count)
{
    candidate seen[RGC_BATCH_SIZE];
    count = locate(space, objects, count, seen);
    uint64_t unmarked = 0;
    for (size_t index = 0; index < count; index++) {
        unmarked |= (uint64_t)!rgc_bit_is_set(seen[index].block->marks, seen[index].slot) << index;
    }
    // An atomic operation would wait for each word to come from another processor, one by one.
    for (uint64_t left = unmarked; left != 0;) {
        __builtin_prefetch(mark_word(&seen[rgc_take_lowest(&left)]), 1);
    }
    size_t kept = 0;
    while (unmarked != 0) {
        const candidate *next = &seen[rgc_take_lowest(&unmarked)];
        objects[kept] = next->object;
        kept += rgc_mark_slot(next->block, next->slot, true) == RGC_MARKED_WITH_REFERENCES;
    }
    return kept;
}

// --- When the mark stack overflows

void rgc_space_defer(rgc_heap *heap, uintptr_t object)
{
    uintptr_t start = RGC_MINIMAL ? object : rgc_block_of(&heap->space, object)->start;
    rgc_region_at(&heap->space, start)->deferred |= rgc_bit(rgc_block_index(start));
}

void rgc_space_rescan(rgc_heap *heap, rgc_marker *marker)
{
    for (rgc_region *region = heap->space.regions; region != NULL; region = region->next) {
        while (region->deferred != 0) {
            const rgc_block *block = &region->blocks[rgc_take_lowest(&region->deferred)];
            for (size_t slot = 0; slot < block->slot_count; slot++) {
                if (rgc_bit_is_set(block->marks, slot)) {
                    rgc_mark_again(marker, rgc_slot_object(block, slot));
                }
            }
        }
    }
}

// --- After marking

static uint16_t count_marks(const rgc_block *block)
{
    size_t count = 0;
    for (size_t slot = 0; slot < block->slot_count; slot += RGC_WORD_BITS) {
        uint64_t word = block->marks[slot / RGC_WORD_BITS];
        count += word != 0 ? rgc_count_bits(word) : 0;
    }
    return (uint16_t)count;
}

static void poison_dead_slots(const rgc_block *block)
{
    for (size_t slot = 0; slot < block->slot_count; slot++) {
        if (!rgc_bit_is_set(block->marks, slot) && holds_object(block, slot)) {
            __builtin_memset((void *)(block->start + slot * block->slot_size), RGC_POISON,
                             block->slot_size);
        }
    }
}

static size_t count_holes(const rgc_block *block)
{
    size_t count = 1;
    for (size_t slot = 0; slot < block->slot_count; slot += RGC_WORD_BITS) {
        uint64_t word = block->marks[slot / RGC_WORD_BITS];
        count += rgc_count_bits(~word & word << 1);
    }
    return count;
}

// Short holes are slow to allocate in, so a fixed amount of them waits for a full collection, which
// often empties their blocks.
static bool leave_idle(rgc_heap *heap, const rgc_block *block, size_t room)
{
    size_t idle_bytes = heap->policy.idle_bytes + room * block->slot_size;
    size_t most = rgc_min(heap->config.smallest_budget, heap->config.limit / IDLE_SHARE_OF_LIMIT);
    if (idle_bytes > most || block->slot_size > RGC_LARGEST_INLINE_SLOT ||
        room >= count_holes(block) * WORTHWHILE_HOLE_SLOTS) {
        return false;
    }
    heap->policy.idle_bytes = idle_bytes;
    return true;
}

static void sort_block(rgc_heap *heap, rgc_block *block, rgc_collection_kind kind)
{
    size_t room = block->slot_count - block->survivors;
    size_t too_little = kind == RGC_THOROUGH ? 0 : block->slot_count / WORTHWHILE_ROOM_DIVISOR;
    if (block->survivors == 0) {
        size_t size = block->slot_size * block->slot_count;
        rgc_pool_give(heap, block, (size + RGC_BLOCK_SIZE - 1) / RGC_BLOCK_SIZE);
    } else if (room > too_little && (kind == RGC_THOROUGH || !leave_idle(heap, block, room))) {
        block->next = heap->space.with_room[block->list];
        heap->space.with_room[block->list] = block;
    }
}

static void sweep_block(rgc_heap *heap, rgc_block *block, rgc_collection *collection)
{
    block->survivors = count_marks(block);
    size_t freed = block->used - block->survivors;
    if (rgc_poisons(heap) && freed != 0) {
        poison_dead_slots(block);
    }
    if (!RGC_GENERATIONS || collection->kind != RGC_MINOR) {
        __builtin_memset(block->old_marks, 0, sizeof block->old_marks);
    }
    collection->freed_objects += freed;
    collection->freed_bytes += freed * block->slot_size;
    block->used = block->survivors;
    block->zeroed_end = 0;
    if (RGC_THREADS && block->held) {
        block->young_start = block->young_end;
        rgc_region_at(&heap->space, block->start)->young |= rgc_bit(rgc_block_index(block->start));
        return;
    }
    block->young_start = 0;
    block->young_end = 0;
    sort_block(heap, block, (rgc_collection_kind)collection->kind);
}

// Takes the blocks that are about to be swept off the lists. The young ones come first there.
static void unlist_blocks(rgc_space *space, bool only_young)
{
    for (size_t index = 0; index < RGC_LIST_COUNT; index++) {
        rgc_block *block = only_young ? space->with_room[index] : NULL;
        while (block != NULL && (rgc_region_at(space, block->start)->young &
                                 rgc_bit(rgc_block_index(block->start)))) {
            block = block->next;
        }
        space->with_room[index] = block;
    }
}

void rgc_space_sweep(rgc_heap *heap, rgc_collection *collection)
{
    bool only_young = RGC_GENERATIONS && collection->kind == RGC_MINOR;
    unlist_blocks(&heap->space, only_young);
    heap->policy.idle_bytes = only_young ? heap->policy.idle_bytes : 0;
    for (rgc_region *region = heap->space.regions; region != NULL; region = region->next) {
        uint64_t blocks = only_young ? region->young : region->in_use;
        region->young = 0;
        while (blocks != 0) {
            sweep_block(heap, &region->blocks[rgc_take_lowest(&blocks)], collection);
        }
    }
}

#endif
