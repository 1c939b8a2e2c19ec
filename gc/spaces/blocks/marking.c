// Finding and marking objects in the blocks heap.
#include "../space.h"

uintptr_t rgc_space_find(rgc_space *space, uintptr_t address)
{
    // An unused block has no allocated bit, and nor has what is left over after the last slot.
    const rgc_block *block = rgc_block_of(space, address);
    if (block == NULL) {
        return 0;
    }
    size_t slot = rgc_slot_at(block, address);
    return rgc_bit_is_set(block->bits->allocated, slot) ? rgc_slot_object(block, slot) : 0;
}

void rgc_space_walk(rgc_space *space, rgc_object_visitor visit, void *context)
{
    for (rgc_zone *zone = space->zones; zone != NULL; zone = zone->next) {
        for (uint64_t blocks = zone->in_use; blocks != 0;) {
            const rgc_block *block = &zone->blocks[rgc_take_lowest(&blocks)];
            for (size_t slot = 0; slot < block->slot_count; slot++) {
                if (rgc_bit_is_set(block->bits->allocated, slot)) {
                    visit(context, (void *)rgc_slot_object(block, slot), block->slot_size);
                }
            }
        }
    }
}

void rgc_space_forget_marks(rgc_space *space)
{
    for (rgc_zone *zone = space->zones; zone != NULL; zone = zone->next) {
        for (uint64_t blocks = zone->in_use; blocks != 0;) {
            rgc_bitmaps *bits = &zone->bitmaps[rgc_take_lowest(&blocks)];
            __builtin_memset(bits->marked, 0, sizeof bits->marked);
        }
    }
}

// --- Marking in batches

typedef struct candidate {
    uintptr_t object;
    rgc_block *block;
    size_t slot;
} candidate;

HOT_INLINE uint64_t *mark_word(const candidate *seen)
{
    return &seen->block->bits->marked[seen->slot / RGC_WORD_BITS];
}

// Each loop fetches what the next will need. Returns how many of the objects have a block.
HOT_INLINE size_t locate(rgc_space *space, const uintptr_t *objects, size_t count, candidate *seen)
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
        bool is_marked = rgc_bit_is_set(seen[index].block->bits->marked, seen[index].slot);
        unmarked |= (uint64_t)!is_marked << index;
    }
    // An atomic operation would wait for each word to come from another processor, one by one.
    for (uint64_t left = unmarked; left != 0;) {
        __builtin_prefetch(mark_word(&seen[rgc_take_lowest(&left)]), 1);
    }
    size_t kept = 0;
    while (unmarked != 0) {
        const candidate *next = &seen[rgc_take_lowest(&unmarked)];
        objects[kept] = next->object;
        kept += rgc_mark_slot(next->block, next->slot, true) == RGC_MARKED_TO_SCAN;
    }
    return kept;
}

// --- When a work list overflows

void rgc_space_defer(rgc_space *space, uintptr_t object)
{
    uintptr_t start = rgc_block_of(space, object)->start;
    RGC_FETCH_OR(&rgc_zone_at(space, start)->deferred, rgc_block_bit(start));
}

void rgc_space_take_deferred(rgc_space *space, rgc_deferred_visitor visit, void *context)
{
    for (rgc_zone *zone = space->zones; zone != NULL; zone = zone->next) {
        while (zone->deferred != 0) {
            const rgc_block *block = &zone->blocks[rgc_take_lowest(&zone->deferred)];
            for (size_t slot = 0; slot < block->slot_count; slot++) {
                if (rgc_bit_is_set(block->bits->marked, slot)) {
                    visit(context, rgc_slot_object(block, slot));
                }
            }
        }
    }
}
