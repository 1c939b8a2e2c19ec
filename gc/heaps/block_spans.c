// Objects too large for a thread to keep a run of. They are allocated one by one, under the lock.
#include "../src/core.h"

#if RGC_HEAP == RGC_HEAP_BLOCKS

typedef struct shared_span {
    uint8_t above_kib;
    uint8_t slot_kib;
    uint8_t blocks;
} shared_span;

// The sizes that whole blocks, or halves of one, would round up by more than a third. Every array
// whose elements fill a power of two from 16 to 64 KiB is among them.
static const shared_span shared_spans[] = {
    {10, 12, 3}, {16, 20, 2}, {20, 24, 3}, {32, 40, 4}, {40, 48, 3}, {64, 80, 5},
};
_Static_assert(RGC_MINIMAL || sizeof shared_spans == RGC_SHARED_SPAN_SIZES * sizeof(shared_span),
               "each size has its lists");

enum {
    KIB_SHIFT = 10
};

rgc_block *rgc_new_span(rgc_heap *heap, size_t count, size_t slot_size, uint32_t flags)
{
    bool zeroed = false;
    rgc_block *block = rgc_pool_take(heap, count, &zeroed);
    if (block == NULL) {
        return NULL;
    }
    block->use = flags & RGC_REFERENCES ? RGC_BLOCK_REFERENCES : RGC_BLOCK_LEAVES;
    block->slot_size = slot_size;
    block->slot_count = (uint16_t)(count * RGC_BLOCK_SIZE / slot_size);
    block->reciprocal = block->slot_count == 1 ? 0 : UINT32_MAX / (uint32_t)slot_size + 1;
    block->used = 0;
    block->young_end = 0;
    block->zeroed_end = zeroed ? block->slot_count : 0;
    if (RGC_GENERATIONS && (flags & RGC_REFERENCES)) {
        for (size_t index = 0; index < count; index++) {
            uintptr_t address = block->start + index * RGC_BLOCK_SIZE;
            rgc_region_at(&heap->space, address)->scanned |= rgc_bit(rgc_block_index(address));
        }
    }
    return block;
}

static uintptr_t take_slot(rgc_thread *thread, rgc_block *span, size_t slot, size_t size,
                           size_t *dirty_size)
{
    span->young_end = (uint16_t)(slot + 1);
    span->used++;
    rgc_note_young(&thread->heap->space, span);
    thread->claimed_bytes += span->slot_size;
    *dirty_size = slot < span->zeroed_end ? 0 : size;
    return rgc_slot_object(span, slot);
}

uintptr_t rgc_own_span(rgc_thread *thread, size_t size, uint32_t flags, size_t *dirty_size)
{
    size_t count = (size + RGC_BLOCK_SIZE - 1) / RGC_BLOCK_SIZE;
    rgc_block *span = rgc_new_span(thread->heap, count, count * RGC_BLOCK_SIZE, flags);
    return span != NULL ? take_slot(thread, span, 0, size, dirty_size) : 0;
}

static const shared_span *shared_span_for(size_t size)
{
    for (size_t index = 0; index != RGC_SHARED_SPAN_SIZES; index++) {
        const shared_span *kind = &shared_spans[index];
        if (size <= (size_t)kind->slot_kib << KIB_SHIFT) {
            return size > (size_t)kind->above_kib << KIB_SHIFT ? kind : NULL;
        }
    }
    return NULL;
}

static size_t next_free_slot(const rgc_block *span)
{
    return rgc_next_slot(span, span->young_end, span->slot_count, false);
}

// A span stays first on its list until it is found full.
uintptr_t rgc_share_span(rgc_thread *thread, size_t size, uint32_t flags, size_t *dirty_size)
{
    const shared_span *kind = shared_span_for(size);
    if (kind == NULL) {
        return 0;
    }
    size_t list = RGC_CURSOR_COUNT + 2 * (size_t)(kind - shared_spans) + (flags & RGC_REFERENCES);
    rgc_block **first = &thread->heap->space.with_room[list];
    while (*first != NULL && next_free_slot(*first) == (*first)->slot_count) {
        *first = (*first)->next;
    }
    if (*first == NULL) {
        *first =
            rgc_new_span(thread->heap, kind->blocks, (size_t)kind->slot_kib << KIB_SHIFT, flags);
        if (*first == NULL) {
            return 0;
        }
        (*first)->list = (uint8_t)list;
        (*first)->next = NULL;
    }
    return take_slot(thread, *first, next_free_slot(*first), size, dirty_size);
}

#endif
