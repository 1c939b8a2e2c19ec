// .NET's lifetime rules, between marking and sweeping:
//
// 1. Mark from strong handles and queued finalizers, and through dependent handles.
// 2. Clear short weak handles.
// 3. Queue every dead finalizable object, and only then mark from them.
// 4. Mark through dependent handles again.
// 5. Clear long weak and dependent handles.
//
// A dependent handle whose target is not marked yet waits in a hash table, which is made of the
// handles' own fields. The marker looks up each object that it marks from then on, so a chain of
// them takes linear time in any order, and no memory.
#include "core.h"

#if RGC_COLLECTS

enum {
    LONG_WEAK_KINDS =
        1U << RGC_HANDLE_LONG_WEAK | 1U << RGC_HANDLE_COUNTED | 1U << RGC_HANDLE_DEPENDENT
};

typedef struct lifetime_pass {
    rgc_heap *heap;
    uint32_t kinds_seen; // a bit for each; a step with none to work on is skipped
    uint32_t newly_queued;
} lifetime_pass;

static bool is_alive(const lifetime_pass *pass, const void *object)
{
    return rgc_space_is_marked(&pass->heap->space, (uintptr_t)object);
}

// A thread that was stopped while taking a free entry may still read its link.
static void link_entry(uint32_t *list, rgc_handle *handle)
{
    __atomic_store_n(&handle->next, *list, __ATOMIC_RELAXED);
    *list = handle->number;
}

static rgc_handle *unlink_entry(rgc_lifetime *lifetime, uint32_t *list)
{
    rgc_handle *handle = rgc_handle_at(lifetime, *list);
    *list = handle->next;
    return handle;
}

// --- Dependent handles

// Neighbouring objects get neighbouring buckets, and aligned ones still spread out.
static uint32_t *bucket_of(rgc_lifetime *lifetime, uintptr_t object)
{
    const unsigned slot_shift = 4;
    const unsigned page_shift = 12;
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t page_hash = (object >> page_shift) * golden_ratio >> 32;
    uint32_t index = (uint32_t)((object >> slot_shift) + page_hash) & lifetime->bucket_mask;
    return &rgc_handle_at(lifetime, index + 1)->bucket;
}

void rgc_wake_dependents(rgc_heap *heap, uintptr_t object)
{
    rgc_lifetime *lifetime = &heap->lifetime;
    for (uint32_t *link = bucket_of(lifetime, object); *link != 0;) {
        rgc_handle *handle = rgc_handle_at(lifetime, *link);
        if ((uintptr_t)handle->target == object) {
            link_entry(&lifetime->woken, unlink_entry(lifetime, link));
        } else {
            link = &handle->next;
        }
    }
}

static void file_dependent(void *context, rgc_handle *handle)
{
    lifetime_pass *pass = context;
    rgc_lifetime *lifetime = &pass->heap->lifetime;
    if (handle->kind != RGC_HANDLE_DEPENDENT || handle->target == NULL ||
        is_alive(pass, handle->secondary)) {
        return;
    }
    if (is_alive(pass, handle->target)) {
        link_entry(&lifetime->woken, handle);
    } else {
        link_entry(bucket_of(lifetime, (uintptr_t)handle->target), handle);
        pass->heap->marker.watching = true;
    }
}

static void mark_through_dependents(rgc_heap *heap)
{
    rgc_lifetime *lifetime = &heap->lifetime;
    do {
        while (lifetime->woken != 0) {
            rgc_mark_object(&heap->marker, unlink_entry(lifetime, &lifetime->woken)->secondary);
        }
        rgc_finish_marking(&heap->marker);
    } while (lifetime->woken != 0);
}

// --- The steps

static bool is_counted(const rgc_config *config, const rgc_handle *handle)
{
    return handle->kind == RGC_HANDLE_COUNTED && config->is_counted != NULL &&
           config->is_counted(config->host, handle->target);
}

static void mark_if_strong(void *context, rgc_handle *handle)
{
    lifetime_pass *pass = context;
    pass->kinds_seen |= 1U << handle->kind;
    if (handle->kind == RGC_HANDLE_STRONG || handle->kind == RGC_HANDLE_PINNED ||
        handle->kind == RGC_ENTRY_QUEUED || is_counted(&pass->heap->config, handle)) {
        rgc_mark_object(&pass->heap->marker, handle->target);
    }
}

static void queue_finalizer(lifetime_pass *pass, rgc_handle *entry)
{
    rgc_heap *heap = pass->heap;
    bool (*finalize_eagerly)(void *, void *) = heap->config.finalize_eagerly;
    if ((finalize_eagerly != NULL && finalize_eagerly(heap->config.host, entry->target)) ||
        rgc_take_suppression(entry->target)) {
        rgc_give_handle(heap, entry);
        return;
    }
    entry->kind = RGC_ENTRY_QUEUED;
    link_entry(&pass->newly_queued, entry);
}

// Steps 2 and 3 share a pass, as neither marks anything.
static void clear_short_weak_or_queue(void *context, rgc_handle *handle)
{
    if (handle->kind == RGC_HANDLE_SHORT_WEAK && !is_alive(context, handle->target)) {
        handle->target = NULL;
    } else if (handle->kind == RGC_ENTRY_FINALIZABLE && !is_alive(context, handle->target)) {
        queue_finalizer(context, handle);
    }
}

static void resurrect_queued(lifetime_pass *pass)
{
    rgc_heap *heap = pass->heap;
    rgc_lifetime *lifetime = &heap->lifetime;
    size_t count = 0;
    for (; pass->newly_queued != 0; count++) {
        rgc_handle *entry = unlink_entry(lifetime, &pass->newly_queued);
        rgc_type type = ((const rgc_object *)entry->target)->type;
        rgc_push_handle(&lifetime->queues[rgc_type_is_critical(type)], entry);
        rgc_mark_object(&heap->marker, entry->target);
    }
    heap->current.queued_finalizers = count;
    rgc_add_size(&lifetime->queued_count, count);
}

static void clear_long_weak(void *context, rgc_handle *handle)
{
    lifetime_pass *pass = context;
    bool is_dependent = handle->kind == RGC_HANDLE_DEPENDENT;
    if (!(LONG_WEAK_KINDS & 1U << handle->kind) ||
        (handle->target != NULL && is_alive(pass, handle->target))) {
        return;
    }
    if (is_dependent) {
        // Whatever still waits in this bucket is about to be cleared too.
        *bucket_of(&pass->heap->lifetime, (uintptr_t)handle->target) = 0;
    }
    handle->target = NULL;
    handle->secondary = NULL;
}

static void run_step(lifetime_pass *pass, uint32_t kinds, void (*step)(void *, rgc_handle *))
{
    if (pass->kinds_seen & kinds) {
        rgc_each_handle(pass->heap, pass->heap->current.kind == RGC_MINOR, step, pass);
    }
}

void rgc_apply_lifetime_rules(rgc_heap *heap)
{
    lifetime_pass pass = {.heap = heap};
    heap->lifetime.bucket_mask = (1U << rgc_log2(heap->lifetime.used | 1)) - 1;
    rgc_each_handle(heap, heap->current.kind == RGC_MINOR, mark_if_strong, &pass);
    rgc_finish_marking(&heap->marker);
    run_step(&pass, 1U << RGC_HANDLE_DEPENDENT, file_dependent);
    mark_through_dependents(heap);

    run_step(&pass, 1U << RGC_HANDLE_SHORT_WEAK | 1U << RGC_ENTRY_FINALIZABLE,
             clear_short_weak_or_queue);
    resurrect_queued(&pass);
    mark_through_dependents(heap);

    heap->marker.watching = false;
    run_step(&pass, LONG_WEAK_KINDS, clear_long_weak);
    heap->current.pinned_objects += rgc_load_size(&heap->lifetime.pinned_count);
}

#endif
