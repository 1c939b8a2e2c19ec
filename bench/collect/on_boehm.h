// Boehm's collector, which scans the real stack and needs no barrier. With BOEHM_TUNED it has
// inline free lists, no interior pointers, a free-space divisor of 2 and a floor of 4 MiB.
#ifndef RIGEL_BENCH_ON_BOEHM_H
#define RIGEL_BENCH_ON_BOEHM_H

#include "objects.h"

#define GC_THREADS
#include <gc/gc.h>
#include <gc/gc_inline.h>

#include <string.h>

static const char types[KIND_COUNT];
static void *free_lists[2][GC_TINY_FREELISTS];

static void time_pauses(GC_EventType event)
{
    if (event == GC_EVENT_START) {
        pause_starts();
        // The marker does not follow the links of objects without references, and frees them.
        memset(free_lists[false], 0, sizeof free_lists[false]);
    } else if (event == GC_EVENT_END) {
        pause_ends();
    }
}

static void start_collector(uint32_t markers)
{
    GC_set_markers_count(markers);
    if (BOEHM_TUNED) {
        GC_set_all_interior_pointers(0);
        GC_set_free_space_divisor(2);
        GC_set_min_bytes_allocd(4 << 20);
    }
    GC_INIT();
    GC_start_mark_threads();
    GC_set_on_collection_event(time_pauses);
}

ALWAYS_INLINE void *take_from_free_list(size_t granules, bool scanned)
{
    void **list = &free_lists[scanned][granules];
    if (*list == NULL) {
        GC_generic_malloc_many(granules * GC_GRANULE_BYTES, scanned ? GC_I_NORMAL : GC_I_PTRFREE,
                               list);
    }
    void *object = *list;
    *list = GC_NEXT(object);
    __builtin_prefetch(*list, 1);
    return object;
}

ALWAYS_INLINE void *new_object(kind of, uint32_t length)
{
    size_t size = size_of(of, length);
    size_t granules = (size + GC_GRANULE_BYTES - 1) / GC_GRANULE_BYTES;
    string *object = NULL;
    if (BOEHM_TUNED && granules < GC_TINY_FREELISTS) {
        object = take_from_free_list(granules, has_references(of));
    } else {
        object = has_references(of) ? GC_MALLOC(size) : GC_MALLOC_ATOMIC(size);
    }
    if (!has_references(of)) {
        memset(object, 0, size);
    }
    object->type = &types[of];
    if (length != 0) {
        object->length = length;
    }
    return object;
}

ALWAYS_INLINE void store(void *place, void *value)
{
    memcpy(place, &value, sizeof value);
}

ALWAYS_INLINE void initialize(void *place, void *value)
{
    store(place, value);
}

ALWAYS_INLINE void **enter_frame(size_t count)
{
    (void)count;
    return NULL;
}

ALWAYS_INLINE void *hold(void **frame, size_t index, void *object)
{
    (void)frame, (void)index;
    return object;
}

ALWAYS_INLINE void leave_frame(void **frame, size_t count)
{
    (void)frame, (void)count;
}

#endif
