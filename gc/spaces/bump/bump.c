#include "../space.h"

enum {
    BUMP_CHUNK_SIZE = 65536
};

static uintptr_t first_object(const rgc_chunk *chunk)
{
    return (uintptr_t)(chunk + 1) + RGC_HEADER_SIZE;
}

uintptr_t rgc_space_carve(const rgc_space *space, rgc_thread *thread, size_t slot_size,
                          uint32_t flags)
{
    (void)space, (void)flags;
    return rgc_bump(thread->cursors, slot_size);
}

static rgc_chunk *add_chunk(rgc_space *space, size_t size)
{
    rgc_chunk *chunk = rgc_acquire_for_objects(space->pages, size, RGC_PAGE_SIZE, false);
    if (chunk != NULL) {
        chunk->next = space->chunks;
        chunk->size = size;
        space->chunks = chunk;
    }
    return chunk;
}

static rgc_chunk *add_chunk_for(rgc_space *space, size_t slot_size)
{
    size_t needed = rgc_round_up(sizeof(rgc_chunk) + slot_size, RGC_PAGE_SIZE);
#if RGC_FAST_PATHS
    // More than is needed saves calls of the host.
    size_t usual = rgc_min(BUMP_CHUNK_SIZE, space->pages->config->chunk_size);
    rgc_chunk *chunk = usual > needed ? add_chunk(space, usual) : NULL;
    if (chunk != NULL) {
        return chunk;
    }
#endif
    return add_chunk(space, needed);
}

uintptr_t rgc_space_claim(rgc_space *space, rgc_thread *thread, size_t slot_size, uint32_t flags,
                          size_t *dirty_size)
{
    (void)flags, (void)dirty_size;
    rgc_chunk *chunk = add_chunk_for(space, slot_size);
    if (chunk == NULL) {
        return 0;
    }
    uintptr_t object = first_object(chunk);
    size_t room = chunk->size - sizeof *chunk - slot_size;
    size_t old_room = thread->cursors->limit - thread->cursors->next;
#if RGC_RATIONING
    // The thread goes on in its old chunk if that has more room left.
    if (room <= old_room) {
        chunk->unused = object + slot_size;
        thread->claimed_bytes += slot_size;
        return object;
    }
#endif
    rgc_space_settle(space, thread);
    thread->cursors[0] = (rgc_cursor){object + slot_size, object + slot_size + room};
    thread->buffers.word = (uintptr_t)chunk;
    thread->claimed_bytes += slot_size + room - old_room;
    return object;
}

// Nobody else could use the rest of the chunk, so the thread always keeps it.
void rgc_space_settle(rgc_space *space, rgc_thread *thread)
{
    (void)space;
    if (thread->buffers.word != 0) {
        ((rgc_chunk *)thread->buffers.word)->unused = thread->cursors->next;
    }
}

void rgc_space_settle_in_place(rgc_space *space, rgc_thread *thread)
{
    rgc_space_settle(space, thread);
}

void rgc_space_unsettle(rgc_space *space, rgc_thread *thread)
{
    (void)space, (void)thread;
}

static const rgc_chunk *chunk_at(const rgc_space *space, uintptr_t address)
{
    const rgc_chunk *chunk = space->chunks;
    while (chunk != NULL && address - (uintptr_t)chunk >= chunk->size) {
        chunk = chunk->next;
    }
    return chunk;
}

bool rgc_space_contains(rgc_space *space, uintptr_t address)
{
    return chunk_at(space, address) != NULL;
}

size_t rgc_space_empty_bytes(const rgc_space *space)
{
    (void)space;
    return 0;
}

uintptr_t rgc_space_find(rgc_space *space, uintptr_t address)
{
    const rgc_chunk *chunk = chunk_at(space, address);
    if (chunk == NULL) {
        return 0;
    }
    for (uintptr_t object = first_object(chunk); object < chunk->unused;) {
        size_t size = rgc_object_slot_size(object);
        if (address - (object - RGC_HEADER_SIZE) < size) {
            return object;
        }
        object += size;
    }
    return 0;
}

void rgc_space_walk(rgc_space *space, rgc_object_visitor visit, void *context)
{
    for (const rgc_chunk *chunk = space->chunks; chunk != NULL; chunk = chunk->next) {
        for (uintptr_t object = first_object(chunk); object < chunk->unused;) {
            size_t room = chunk->unused - object;
            size_t size =
                rgc_has_plausible_type(object) ? rgc_min(rgc_object_slot_size(object), room) : room;
            visit(context, (void *)object, size);
            object += size;
        }
    }
}

void rgc_space_destroy(rgc_space *space)
{
    for (rgc_chunk *chunk = space->chunks; chunk != NULL;) {
        rgc_chunk *next = chunk->next;
        rgc_release(space->pages, chunk, chunk->size);
        chunk = next;
    }
}
