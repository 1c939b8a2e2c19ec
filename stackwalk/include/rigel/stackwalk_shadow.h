// A shadow stack: roots that a compiler publishes, for code whose real stack cannot be walked.
//
// Root frames hold the references that a function keeps in registers or wasm locals. Value frames
// hold its locals whose address is taken. Frames of each kind are left in the reverse order of
// entering, with the size that they were entered with; any other leave traps. Frames never move.
//
// A stack belongs to one thread, which must not be inside these functions while it is scanned.
#ifndef RIGEL_STACKWALK_SHADOW_H
#define RIGEL_STACKWALK_SHADOW_H

#include <rigel/roots.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    STACKWALK_VALUE_ALIGNMENT = 16,
    STACKWALK_SHADOW_PAGE = 4096,
    STACKWALK_LARGEST_FRAME = 1 << 30, // bytes
    STACKWALK_MAP_BITS = 8 * sizeof(uintptr_t),
};

// Private: a chain of chunks, and the free part of the current one.
typedef struct stackwalk_arena {
    uintptr_t cursor;
    uintptr_t end;
    struct stackwalk_chunk *chunk;
} stackwalk_arena;

// Private: what follows the bytes of a mapped frame. A map of several words goes on after it.
typedef struct stackwalk_frame_map {
    struct stackwalk_frame_map *previous;
    size_t frame_size;
    uintptr_t bits;
} stackwalk_frame_map;

// Set the first four fields and zero the rest. No memory is taken before a frame needs it.
typedef struct stackwalk_shadow {
    // Returns memory, or null. `size` is a multiple of `alignment`, STACKWALK_SHADOW_PAGE.
    void *(*acquire)(void *host, size_t size, size_t alignment);
    void (*release)(void *host, void *memory, size_t size);
    void *host;
    uint32_t flags; // reported with every root: STACKWALK_ROOT_INTERIOR, if any may be one

    // Private.
    stackwalk_arena roots;
    stackwalk_arena values;
    stackwalk_frame_map *mapped; // the newest
} stackwalk_shadow;

// Reports each slot of the root frames and each mapped word, as it is now.
void stackwalk_scan_shadow(stackwalk_shadow *shadow, stackwalk_visitor visit, void *context);

// Releases the chunks that deeper frames have left behind.
void stackwalk_trim_shadow(stackwalk_shadow *shadow);

// Drops every frame and releases all memory. The stack can be used again.
void stackwalk_clear_shadow(stackwalk_shadow *shadow);

// --- Private

bool stackwalk_grow_arena(stackwalk_shadow *shadow, stackwalk_arena *arena, size_t size);
void stackwalk_return_to_chunk(stackwalk_arena *arena, uintptr_t cursor);

static inline void *stackwalk_push(stackwalk_shadow *shadow, stackwalk_arena *arena, size_t size)
{
    if (__builtin_expect(size >= arena->end - arena->cursor, 0) &&
        !stackwalk_grow_arena(shadow, arena, size)) {
        return NULL;
    }
    void *frame = (void *)arena->cursor;
    if (frame == NULL) {
        __builtin_unreachable();
    }
    arena->cursor += size;
    return frame;
}

static inline void stackwalk_pop(stackwalk_arena *arena, const void *frame, size_t size)
{
    if (__builtin_expect((uintptr_t)frame + size != arena->cursor, 0)) {
        stackwalk_return_to_chunk(arena, (uintptr_t)frame + size);
    }
    arena->cursor = (uintptr_t)frame;
}

static inline void *stackwalk_zero_frame(void *frame, size_t size)
{
    return frame != NULL ? __builtin_memset(frame, 0, size) : NULL;
}

static inline size_t stackwalk_padded(size_t size)
{
    return (size + STACKWALK_VALUE_ALIGNMENT - 1) & -(size_t)STACKWALK_VALUE_ALIGNMENT;
}

static inline size_t stackwalk_map_size(size_t frame_size)
{
    size_t words = (frame_size / sizeof(void *) + STACKWALK_MAP_BITS - 1) / STACKWALK_MAP_BITS;
    return words * sizeof(uintptr_t);
}

static inline size_t stackwalk_mapped_size(size_t frame_size)
{
    return stackwalk_padded(frame_size) +
           stackwalk_padded(offsetof(stackwalk_frame_map, bits) + stackwalk_map_size(frame_size));
}

// --- Frames
//
// Entering returns zeroed memory. It returns null, and changes nothing, if the host has no memory
// or the frame is larger than STACKWALK_LARGEST_FRAME. Neither entering nor leaving collects.

static inline void **stackwalk_enter_roots(stackwalk_shadow *shadow, size_t count)
{
    if (count > STACKWALK_LARGEST_FRAME / sizeof(void *)) {
        return NULL;
    }
    size_t size = count * sizeof(void *);
    return (void **)stackwalk_zero_frame(stackwalk_push(shadow, &shadow->roots, size), size);
}

static inline void stackwalk_leave_roots(stackwalk_shadow *shadow, void **frame, size_t count)
{
    stackwalk_pop(&shadow->roots, frame, count * sizeof(void *));
}

// A value frame without references, which a scan never sees.
static inline void *stackwalk_enter_values(stackwalk_shadow *shadow, size_t size)
{
    if (size > STACKWALK_LARGEST_FRAME) {
        return NULL;
    }
    void *frame = stackwalk_push(shadow, &shadow->values, stackwalk_padded(size));
    return stackwalk_zero_frame(frame, size);
}

static inline void stackwalk_leave_values(stackwalk_shadow *shadow, void *frame, size_t size)
{
    stackwalk_pop(&shadow->values, frame, stackwalk_padded(size));
}

// A value frame with references. `map`, which is copied, has a bit for each whole word of the
// frame, lowest bit first: set if that word is a reference.
static inline void *stackwalk_enter_mapped(stackwalk_shadow *shadow, size_t size,
                                           const uintptr_t *map)
{
    if (size > STACKWALK_LARGEST_FRAME) {
        return NULL;
    }
    char *frame = (char *)stackwalk_push(shadow, &shadow->values, stackwalk_mapped_size(size));
    if (frame != NULL) {
        char *after = frame + stackwalk_padded(size);
        stackwalk_frame_map *entry = (stackwalk_frame_map *)(void *)after;
        entry->previous = shadow->mapped;
        entry->frame_size = size;
        __builtin_memcpy(after + offsetof(stackwalk_frame_map, bits), map,
                         stackwalk_map_size(size));
        shadow->mapped = entry;
    }
    return stackwalk_zero_frame(frame, size);
}

static inline void stackwalk_leave_mapped(stackwalk_shadow *shadow, void *frame, size_t size)
{
    const stackwalk_frame_map *entry = shadow->mapped;
    if ((uintptr_t)entry != (uintptr_t)frame + stackwalk_padded(size) ||
        entry->frame_size != size) {
        __builtin_trap();
    }
    stackwalk_pop(&shadow->values, frame, stackwalk_mapped_size(size));
    shadow->mapped = entry->previous;
}

// --- Exceptions

// Where the stack stood when a region that catches exceptions began.
typedef struct stackwalk_shadow_mark {
    // Private.
    uintptr_t roots;
    uintptr_t values;
    stackwalk_frame_map *mapped;
} stackwalk_shadow_mark;

static inline stackwalk_shadow_mark stackwalk_mark_shadow(const stackwalk_shadow *shadow)
{
    stackwalk_shadow_mark mark = {shadow->roots.cursor, shadow->values.cursor, shadow->mapped};
    return mark;
}

// Drops the frames entered since the mark, none of those before which may have been left. A mark
// serves any number of times. One that lies above the newest frame traps.
void stackwalk_restore_shadow(stackwalk_shadow *shadow, const stackwalk_shadow_mark *mark);

#ifdef __cplusplus
}
#endif

#endif
