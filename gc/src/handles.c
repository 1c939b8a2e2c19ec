// Handles, without locks. The table grows by chunks, which never move or go away.
#include "core.h"

enum {
    STACK_COUNT_SHIFT = 32,
    CARD_HANDLES = (1 << RGC_CARD_SHIFT) / sizeof(rgc_handle),
};

// --- The table

static size_t chunk_of(uint32_t number, size_t *index)
{
    size_t position = number - 1 + rgc_chunk_capacity(0);
    size_t chunk = rgc_log2(position) - RGC_FIRST_CHUNK_LOG;
    *index = position - rgc_chunk_capacity(chunk);
    return chunk;
}

rgc_handle *rgc_handle_at(const rgc_lifetime *lifetime, uint32_t number)
{
    size_t index = 0;
    size_t chunk = chunk_of(number, &index);
    return __atomic_load_n(&lifetime->chunks[chunk], __ATOMIC_ACQUIRE) + index;
}

static bool ensure_chunk(rgc_heap *heap, size_t chunk)
{
    if (chunk >= RGC_HANDLE_CHUNKS || rgc_chunk_capacity(chunk) > SIZE_MAX / sizeof(rgc_handle)) {
        return false;
    }
    rgc_handle **place = &heap->lifetime.chunks[chunk];
    if (__atomic_load_n(place, __ATOMIC_ACQUIRE) != NULL) {
        return true;
    }
    // The host's page allocator may have a lock, which a collection would need.
    uintptr_t entered = rgc_enter(heap);
    size_t size = rgc_chunk_capacity(chunk) * sizeof(rgc_handle);
    size_t limit = heap->config.handles_pass_limit ? SIZE_MAX : rgc_load_size(&heap->config.limit);
    rgc_handle *pages = rgc_acquire_within(heap, size, RGC_PAGE_SIZE, limit);
    rgc_handle *none = NULL;
    if (!__atomic_compare_exchange_n(place, &none, pages, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE)) {
        rgc_release(heap, pages, size);
        pages = none;
    }
    rgc_leave(heap, entered);
    return pages != NULL;
}

static rgc_handle *take_unused_handle(rgc_heap *heap)
{
    rgc_lifetime *lifetime = &heap->lifetime;
    uint32_t used = __atomic_load_n(&lifetime->used, __ATOMIC_RELAXED);
    do {
        size_t index = 0;
        if (!ensure_chunk(heap, chunk_of(used + 1, &index))) {
            return NULL;
        }
    } while (!__atomic_compare_exchange_n(&lifetime->used, &used, used + 1, true, __ATOMIC_RELEASE,
                                          __ATOMIC_RELAXED));
    rgc_handle *handle = rgc_handle_at(lifetime, used + 1);
    handle->number = used + 1;
    return handle;
}

void rgc_destroy_handles(rgc_heap *heap)
{
    for (size_t chunk = 0; chunk < RGC_HANDLE_CHUNKS; chunk++) {
        rgc_release(heap, heap->lifetime.chunks[chunk],
                    rgc_chunk_capacity(chunk) * sizeof(rgc_handle));
    }
}

void rgc_each_handle(rgc_heap *heap, bool only_dirty, void (*visit)(void *, rgc_handle *),
                     void *context)
{
    size_t left = heap->lifetime.used;
    for (size_t chunk = 0; left != 0; chunk++) {
        size_t count = rgc_min(left, rgc_chunk_capacity(chunk));
        rgc_handle *handles = heap->lifetime.chunks[chunk];
        for (size_t first = 0; first < count; first += CARD_HANDLES) {
            if (RGC_GENERATIONS && only_dirty &&
                !*rgc_card_of(heap->config.cards, &handles[first])) {
                continue;
            }
            for (size_t index = first; index < first + CARD_HANDLES; index++) {
                if (handles[index].target != NULL || handles[index].secondary != NULL) {
                    visit(context, &handles[index]);
                }
            }
        }
        left -= count;
    }
}

void rgc_clean_handle_cards(rgc_heap *heap)
{
    size_t left = heap->lifetime.used;
    for (size_t chunk = 0; left != 0; chunk++) {
        size_t count = rgc_min(left, rgc_chunk_capacity(chunk));
        for (size_t first = 0; first < count; first += CARD_HANDLES) {
            *rgc_card_of(heap->config.cards, &heap->lifetime.chunks[chunk][first]) = 0;
        }
        left -= count;
    }
}

// --- Stacks of entries

static bool replace_top(rgc_handle_stack *stack, rgc_handle_stack *seen, uint32_t number)
{
    rgc_handle_stack changed = ((*seen >> STACK_COUNT_SHIFT) + 1) << STACK_COUNT_SHIFT | number;
    if (!RGC_THREADS) {
        *stack = changed;
        return true;
    }
    return __atomic_compare_exchange_n(stack, seen, changed, true, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
}

void rgc_push_handle(rgc_handle_stack *stack, rgc_handle *handle)
{
    rgc_handle_stack seen = __atomic_load_n(stack, __ATOMIC_RELAXED);
    do {
        __atomic_store_n(&handle->next, (uint32_t)seen, __ATOMIC_RELAXED);
    } while (!replace_top(stack, &seen, handle->number));
}

static rgc_handle *pop_handle(rgc_lifetime *lifetime, rgc_handle_stack *stack)
{
    rgc_handle_stack seen = __atomic_load_n(stack, __ATOMIC_ACQUIRE);
    while ((uint32_t)seen != 0) {
        rgc_handle *handle = rgc_handle_at(lifetime, (uint32_t)seen);
        if (replace_top(stack, &seen, __atomic_load_n(&handle->next, __ATOMIC_RELAXED))) {
            return handle;
        }
    }
    return NULL;
}

rgc_handle *rgc_take_handle(rgc_heap *heap)
{
    rgc_handle *handle = pop_handle(&heap->lifetime, &heap->lifetime.free);
    return handle != NULL ? handle : take_unused_handle(heap);
}

// The fences order stores for a collection that interrupts this thread.
static void set_kind(rgc_handle *handle, uint32_t kind)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    handle->kind = kind;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

void rgc_give_handle(rgc_heap *heap, rgc_handle *handle)
{
    __atomic_store_n(&handle->target, NULL, __ATOMIC_RELAXED);
    __atomic_store_n(&handle->secondary, NULL, __ATOMIC_RELAXED);
    set_kind(handle, RGC_ENTRY_FREE);
    rgc_push_handle(&heap->lifetime.free, handle);
}

// --- Handles

static void note_store(rgc_heap *heap, const rgc_reference *place, void *value)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (rgc_has_generations(heap)) {
        __atomic_store_n(rgc_card_of(heap->config.cards, place), 1, __ATOMIC_RELAXED);
    }
    __asm__ volatile("" : : "r"(value) : "memory");
}

static void store_in_handle(rgc_heap *heap, rgc_reference *place, void *value)
{
    __atomic_store_n(place, value, __ATOMIC_RELEASE);
    note_store(heap, place, value);
}

static void count_handle(rgc_heap *heap, uint32_t kind, size_t change)
{
    if (RGC_STATISTICS) {
        rgc_add_size(&heap->lifetime.handle_count, change);
    }
    if (RGC_STATISTICS && kind == RGC_HANDLE_PINNED) {
        rgc_add_size(&heap->lifetime.pinned_count, change);
    }
}

rgc_handle *rgc_handle_new(rgc_heap *heap, rgc_handle_kind kind, void *target, void *secondary)
{
    rgc_handle *handle = rgc_take_handle(heap);
    if (handle == NULL) {
        return NULL;
    }
    set_kind(handle, kind);
    store_in_handle(heap, &handle->target, target);
    if (kind == RGC_HANDLE_DEPENDENT) {
        store_in_handle(heap, &handle->secondary, secondary);
    }
    count_handle(heap, kind, 1);
    return handle;
}

void rgc_handle_free(rgc_heap *heap, rgc_handle *handle)
{
    count_handle(heap, handle->kind, -(size_t)1);
    rgc_give_handle(heap, handle);
}

rgc_handle_kind rgc_handle_get_kind(const rgc_handle *handle)
{
    return (rgc_handle_kind)handle->kind;
}

void *rgc_handle_get(const rgc_handle *handle)
{
    return __atomic_load_n(&handle->target, __ATOMIC_ACQUIRE);
}

void *rgc_handle_get_secondary(const rgc_handle *handle)
{
    return __atomic_load_n(&handle->secondary, __ATOMIC_ACQUIRE);
}

void rgc_handle_set(rgc_heap *heap, rgc_handle *handle, void *target)
{
    store_in_handle(heap, &handle->target, target);
}

void rgc_handle_set_secondary(rgc_heap *heap, rgc_handle *handle, void *secondary)
{
    store_in_handle(heap, &handle->secondary, secondary);
}

void *rgc_handle_compare_exchange(rgc_heap *heap, rgc_handle *handle, void *target, void *expected)
{
    if (__atomic_compare_exchange_n(&handle->target, &expected, target, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST)) {
        note_store(heap, &handle->target, target);
    }
    return expected;
}

// --- Finalizers

void rgc_fill_finalizer_entry(rgc_heap *heap, rgc_handle *entry, void *object)
{
    if (object == NULL) {
        rgc_give_handle(heap, entry);
        return;
    }
    set_kind(entry, RGC_ENTRY_FINALIZABLE);
    store_in_handle(heap, &entry->target, object);
}

void rgc_suppress_finalizer(void *object)
{
    __atomic_fetch_or(rgc_suppression_byte(object), RGC_SUPPRESSION_BIT, __ATOMIC_RELAXED);
}

bool rgc_take_suppression(void *object)
{
    uint8_t *byte = rgc_suppression_byte(object);
    return (__atomic_load_n(byte, __ATOMIC_RELAXED) & RGC_SUPPRESSION_BIT) &&
           (__atomic_fetch_and(byte, ~RGC_SUPPRESSION_BIT, __ATOMIC_RELAXED) & RGC_SUPPRESSION_BIT);
}

bool rgc_register_finalizer(rgc_heap *heap, void *object)
{
    if (rgc_take_suppression(object) || !RGC_COLLECTS) {
        return true;
    }
    rgc_handle *entry = rgc_take_handle(heap);
    if (entry != NULL) {
        rgc_fill_finalizer_entry(heap, entry, object);
    }
    return entry != NULL;
}

void *rgc_next_finalizable(rgc_heap *heap)
{
    rgc_lifetime *lifetime = &heap->lifetime;
    for (;;) {
        rgc_handle *entry = pop_handle(lifetime, &lifetime->queues[0]);
        if (entry == NULL && (entry = pop_handle(lifetime, &lifetime->queues[1])) == NULL) {
            return NULL;
        }
        void *object = rgc_handle_get(entry);
        rgc_add_size(&lifetime->queued_count, -(size_t)1);
        rgc_give_handle(heap, entry);
        if (!rgc_take_suppression(object)) {
            return object;
        }
    }
}
