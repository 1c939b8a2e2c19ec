#include "../src/core.h"

#if RGC_HEAP == RGC_HEAP_BUMP

enum {
    BUMP_CHUNK_SIZE = 65536
};

static uintptr_t first_object(const rgc_chunk *chunk)
{
    return (uintptr_t)(chunk + 1) + RGC_HEADER_SIZE;
}

uintptr_t rgc_space_carve(rgc_thread *thread, size_t slot_size, uint32_t flags)
{
    (void)flags;
    return rgc_bump(thread->cursors, slot_size);
}

// A minimal build asks only for the pages that the object needs.
static rgc_chunk *add_chunk(rgc_heap *heap, size_t slot_size)
{
    size_t needed = rgc_round_up(sizeof(rgc_chunk) + slot_size, RGC_PAGE_SIZE);
    size_t usual = RGC_MINIMAL ? 0 : rgc_min(BUMP_CHUNK_SIZE, heap->config.chunk_size);
    size_t size = rgc_max(needed, usual);
    rgc_chunk *chunk = rgc_acquire(heap, size, RGC_PAGE_SIZE);
    if (chunk == NULL && size != needed) {
        size = needed;
        chunk = rgc_acquire(heap, size, RGC_PAGE_SIZE);
    }
    if (chunk != NULL) {
        chunk->next = heap->space.chunks;
        chunk->size = size;
        heap->space.chunks = chunk;
    }
    return chunk;
}

uintptr_t rgc_space_reserve(rgc_thread *thread, size_t slot_size, uint32_t flags,
                            size_t *dirty_size)
{
    (void)flags, (void)dirty_size;
    rgc_chunk *chunk = add_chunk(thread->heap, slot_size);
    if (chunk == NULL) {
        return 0;
    }
    uintptr_t object = first_object(chunk);
    size_t capacity = chunk->size - sizeof *chunk;
    size_t old_room = thread->cursors->limit - thread->cursors->next;
    if (!RGC_MINIMAL && capacity - slot_size <= old_room) {
        // The thread goes on in its old chunk, which has more room left.
        chunk->unused = object + slot_size;
        thread->claimed_bytes += RGC_ACCOUNTING ? slot_size : 0;
        return object;
    }
    rgc_space_settle(thread, true);
    thread->claimed_bytes += RGC_ACCOUNTING ? capacity - old_room : 0;
    thread->cursors[0] = (rgc_cursor){object + slot_size, object + capacity};
    thread->buffers[0] = (uintptr_t)chunk;
    return object;
}

// Nobody else could use the rest of the chunk, so the thread always keeps it.
void rgc_space_settle(rgc_thread *thread, bool keep)
{
    (void)keep;
    if (thread->buffers[0] != 0) {
        ((rgc_chunk *)thread->buffers[0])->unused = thread->cursors->next;
    }
}

void rgc_space_unsettle(rgc_thread *thread)
{
    (void)thread;
}

static const rgc_chunk *chunk_at(const rgc_heap *heap, uintptr_t address)
{
    const rgc_chunk *chunk = heap->space.chunks;
    while (chunk != NULL && address - (uintptr_t)chunk >= chunk->size) {
        chunk = chunk->next;
    }
    return chunk;
}

static size_t slot_size_at(uintptr_t object)
{
    return rgc_slot_size(rgc_object_size((const rgc_object *)object));
}

bool rgc_space_contains(rgc_heap *heap, uintptr_t address)
{
    return chunk_at(heap, address) != NULL;
}

uintptr_t rgc_space_find(rgc_heap *heap, uintptr_t address)
{
    const rgc_chunk *chunk = chunk_at(heap, address);
    if (chunk == NULL) {
        return 0;
    }
    for (uintptr_t object = first_object(chunk); object < chunk->unused;) {
        size_t size = slot_size_at(object);
        if (address - (object - RGC_HEADER_SIZE) < size) {
            return object;
        }
        object += size;
    }
    return 0;
}

void rgc_space_walk(rgc_heap *heap, rgc_object_visitor visit, void *context)
{
    for (const rgc_chunk *chunk = heap->space.chunks; chunk != NULL; chunk = chunk->next) {
        for (uintptr_t object = first_object(chunk); object < chunk->unused;) {
            size_t room = chunk->unused - object;
            size_t size =
                rgc_has_plausible_type(object) ? rgc_min(slot_size_at(object), room) : room;
            visit(context, (void *)object, size);
            object += size;
        }
    }
}

void rgc_space_destroy(rgc_heap *heap)
{
    for (rgc_chunk *chunk = heap->space.chunks; chunk != NULL;) {
        rgc_chunk *next = chunk->next;
        rgc_release(heap, chunk, chunk->size);
        chunk = next;
    }
}

#endif
