// The shadow stack's chunks.
//
// Leaving a chunk's first frame keeps the arena in that chunk, and only the next leave goes back.
// So calls across the end of a chunk stay on the inline paths.
#include "../../../base/assertion.h"

#include <rigel/stackwalk_shadow.h>

enum {
    SHADOW_CHUNK_SIZE = 8 * STACKWALK_SHADOW_PAGE
};

typedef struct __attribute__((aligned(STACKWALK_VALUE_ALIGNMENT))) stackwalk_chunk {
    struct stackwalk_chunk *previous;
    struct stackwalk_chunk *next; // past the current chunk, these hold no frames
    size_t size;
    uintptr_t cursor; // while a later chunk is current
} stackwalk_chunk;

static uintptr_t first_shadow_frame(const stackwalk_chunk *chunk)
{
    return (uintptr_t)(chunk + 1);
}

static void make_chunk_current(stackwalk_arena *arena, stackwalk_chunk *chunk, uintptr_t cursor)
{
    RIGEL_ASSERT(cursor >= first_shadow_frame(chunk) && cursor < (uintptr_t)chunk + chunk->size);
    *arena = (stackwalk_arena){cursor, (uintptr_t)chunk + chunk->size, chunk};
}

static void release_spare_chunks(const stackwalk_shadow *shadow, stackwalk_chunk *last_kept)
{
    while (last_kept != NULL && last_kept->next != NULL) {
        stackwalk_chunk *spare = last_kept->next;
        last_kept->next = spare->next;
        shadow->release(shadow->host, spare, spare->size);
    }
}

bool stackwalk_grow_arena(stackwalk_shadow *shadow, stackwalk_arena *arena, size_t size)
{
    stackwalk_chunk *current = arena->chunk;
    stackwalk_chunk *next = current != NULL ? current->next : NULL;
    size_t needed = (sizeof *next + size + STACKWALK_SHADOW_PAGE) & -(size_t)STACKWALK_SHADOW_PAGE;
    if (next == NULL || next->size < needed) {
        release_spare_chunks(shadow, current);
        size_t chunk_size = needed > SHADOW_CHUNK_SIZE ? needed : SHADOW_CHUNK_SIZE;
        next = shadow->acquire(shadow->host, chunk_size, STACKWALK_SHADOW_PAGE);
        if (next == NULL) {
            return false;
        }
        *next = (stackwalk_chunk){.previous = current, .size = chunk_size};
    }
    if (current != NULL) {
        current->next = next;
        current->cursor = arena->cursor;
    }
    make_chunk_current(arena, next, first_shadow_frame(next));
    return true;
}

static void go_back_a_chunk(stackwalk_arena *arena)
{
    if (arena->chunk == NULL || arena->chunk->previous == NULL) {
        __builtin_trap();
    }
    make_chunk_current(arena, arena->chunk->previous, arena->chunk->previous->cursor);
}

void stackwalk_return_to_chunk(stackwalk_arena *arena, uintptr_t cursor)
{
    while (arena->cursor != cursor) {
        if (arena->chunk == NULL || arena->cursor != first_shadow_frame(arena->chunk)) {
            __builtin_trap();
        }
        go_back_a_chunk(arena);
    }
}

// A cursor of zero was taken before the arena's first use.
static void rewind_arena(stackwalk_arena *arena, uintptr_t cursor)
{
    if (cursor == arena->cursor) {
        return;
    }
    for (; arena->chunk != NULL; go_back_a_chunk(arena)) {
        uintptr_t first = first_shadow_frame(arena->chunk);
        if (cursor == 0 && arena->chunk->previous == NULL) {
            cursor = first;
        }
        if (cursor >= first && cursor <= arena->cursor) {
            arena->cursor = cursor;
            return;
        }
    }
    __builtin_trap();
}

void stackwalk_restore_shadow(stackwalk_shadow *shadow, const stackwalk_shadow_mark *mark)
{
    rewind_arena(&shadow->roots, mark->roots);
    rewind_arena(&shadow->values, mark->values);
    shadow->mapped = mark->mapped;
}

void stackwalk_trim_shadow(stackwalk_shadow *shadow)
{
    release_spare_chunks(shadow, shadow->roots.chunk);
    release_spare_chunks(shadow, shadow->values.chunk);
}

static void clear_arena(const stackwalk_shadow *shadow, stackwalk_arena *arena)
{
    rewind_arena(arena, 0);
    release_spare_chunks(shadow, arena->chunk);
    if (arena->chunk != NULL) {
        shadow->release(shadow->host, arena->chunk, arena->chunk->size);
    }
    *arena = (stackwalk_arena){0};
}

void stackwalk_clear_shadow(stackwalk_shadow *shadow)
{
    clear_arena(shadow, &shadow->roots);
    clear_arena(shadow, &shadow->values);
    shadow->mapped = NULL;
}

static void scan_mapped_frame(const stackwalk_frame_map *entry, uint32_t flags,
                              stackwalk_visitor visit, void *context)
{
    void **words = (void **)((uintptr_t)entry - stackwalk_padded(entry->frame_size));
    const uintptr_t *map =
        (const uintptr_t *)((uintptr_t)entry + offsetof(stackwalk_frame_map, bits));
    for (size_t index = 0; index < entry->frame_size / sizeof *words; index++) {
        if (map[index / STACKWALK_MAP_BITS] >> index % STACKWALK_MAP_BITS & 1) {
            visit(context, &words[index], flags);
        }
    }
}

void stackwalk_scan_shadow(stackwalk_shadow *shadow, stackwalk_visitor visit, void *context)
{
    const stackwalk_arena *roots = &shadow->roots;
    for (const stackwalk_chunk *chunk = roots->chunk; chunk != NULL; chunk = chunk->previous) {
        uintptr_t end = chunk == roots->chunk ? roots->cursor : chunk->cursor;
        for (uintptr_t slot = first_shadow_frame(chunk); slot < end; slot += sizeof(void *)) {
            visit(context, (void **)slot, shadow->flags);
        }
    }
    const stackwalk_frame_map *entry = shadow->mapped;
    for (; entry != NULL; entry = entry->previous) {
        scan_mapped_frame(entry, shadow->flags, visit, context);
    }
}
