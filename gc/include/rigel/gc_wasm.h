// A ready-made host for wasm32 and wasm64: one heap and one thread, with roots on a shadow stack.
// It is in the drop-in rigel_wasm.c, not in the library, and needs no C library. The program
// defines rgc_host_layout.
//
// The hooks for pages, the clock and panic (rigel/gc_host.h) are weak, so a program may replace
// them. By default pages come from memory.grow, the clock stands still, and a panic traps.
#ifndef RIGEL_GC_WASM_H
#define RIGEL_GC_WASM_H

#include <rigel/gc_debug.h>
#include <rigel/gc_host.h>
#include <rigel/gc_lifetime.h>
#include <rigel/stackwalk_shadow.h>

#ifdef __cplusplus
extern "C" {
#endif

// For the functions of rigel/gc.h. Its `heap` is the heap.
extern rgc_thread rgc_wasm_thread;

// For those of rigel/stackwalk_shadow.h. Its roots may be interior; a program that has none may
// clear `flags`, so that rgc_config.verify checks them.
extern stackwalk_shadow rgc_wasm_shadow;

// For rgc_move. Only builds with generations have a real table.
extern uint8_t rgc_wasm_cards[RGC_GENERATIONS ? RGC_CARD_COUNT : 1];

// What the default panic was told before it trapped.
extern rgc_fault rgc_wasm_fault;

// Keeps no reference to `config`, and ignores its `cards`: with RGC_GENERATIONS, every reference
// stored in the heap must go through rgc_wasm_store or rgc_move, and `smallest_budget` is 3 MiB
// by default. Returns null if there is no memory, or already a heap.
//
// `finalize` is called for each dead finalizable object, once the collection has returned and
// before the function below that started it does. It may allocate, collect and throw; calls never
// nest. If it is null, the program takes the objects from rgc_next_finalizable when it chooses.
rgc_heap *rgc_wasm_create(const rgc_config *config, void (*finalize)(void *object));

// Drops the heap and every frame. No finalizer runs.
void rgc_wasm_destroy(void);

// These are their namesakes in rigel/gc.h, followed by any finalizers. An allocation that fails is
// tried again after those.
void *rgc_wasm_new(rgc_type type);
void *rgc_wasm_new_array(rgc_type type, uint32_t length);
void *rgc_wasm_allocate_slowly(rgc_type type, uint32_t length, size_t size, uint32_t flags);
void rgc_wasm_collect(rgc_collection_kind kind);

static inline void *rgc_wasm_allocate(rgc_type type, uint32_t length, size_t size, uint32_t flags)
{
    void *object = rgc_try_allocate(&rgc_wasm_thread, type, length, size, flags);
    return object != NULL ? object : rgc_wasm_allocate_slowly(type, length, size, flags);
}

// The stores that fill in the object most recently allocated may skip this, until the next
// allocation or collection.
static inline void rgc_wasm_store(void *place, void *value)
{
    rgc_store(rgc_wasm_cards, place, value);
}

// What the default hooks for pages call: zeroed memory from memory.grow or from earlier releases,
// or null. `size` is a multiple of RGC_PAGE_SIZE, and `alignment` a power of two from that up.
void *rgc_wasm_acquire_pages(size_t size, size_t alignment);
void rgc_wasm_release_pages(void *pages, size_t size);

#ifdef __cplusplus
}
#endif

#endif
