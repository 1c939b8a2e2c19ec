// Allocation beyond the inline path. It tries, in this order: the thread's own buffers; the space,
// under the lock; and ever more thorough collections.
#include "../pages/zeroing.h"
#include "collection.h"
#include "mutators.h"
#include "statistics.h"
#include "triggers.h"

// Anything larger is refused, so that sums of sizes cannot overflow.
static const size_t largest_object_size = SIZE_MAX / 2;

typedef struct request {
    rgc_thread *thread;
    size_t slot_size;
    uint32_t flags;
    rgc_handle *finalizer; // set aside first, so that an object never lacks one
    uintptr_t object;
    size_t dirty_size; // from the start of its slot
} request;

// --- Finalizers

// Returns false if the object needs an entry and there is no memory for it.
static bool set_finalizer_aside(request *wanted)
{
    (void)wanted;
#if RGC_LIFETIME && RGC_COLLECTS
    if ((wanted->flags & RGC_FINALIZABLE) && wanted->finalizer == NULL) {
        wanted->finalizer = rgc_new_entry(&wanted->thread->heap->lifetime, RGC_FINALIZER_ENTRY);
        return wanted->finalizer != NULL;
    }
#endif
    return true;
}

static void register_new_object(const request *wanted)
{
    (void)wanted;
#if RGC_LIFETIME && RGC_COLLECTS
    rgc_lifetime *lifetime = &wanted->thread->heap->lifetime;
    rgc_handle *entry = wanted->finalizer;
    if (entry != NULL && wanted->object != 0) {
        rgc_store_in_entry(lifetime, entry, &entry->target, (void *)wanted->object);
    } else if (entry != NULL) {
        rgc_free_entry(lifetime, entry);
    }
#endif
}

// --- Under the lock

static bool try_to_claim(void *context)
{
    request *wanted = context;
    rgc_heap *heap = wanted->thread->heap;
    RIGEL_ASSERT(heap->is_locked);
    if (set_finalizer_aside(wanted)) {
        wanted->object = rgc_space_claim(&heap->space, wanted->thread, wanted->slot_size,
                                         wanted->flags, &wanted->dirty_size);
    }
    return wanted->object != 0;
}

static bool try_with_any_reserve(request *wanted)
{
    rgc_heap *heap = wanted->thread->heap;
    if (try_to_claim(wanted)) {
        return true;
    }
    return (wanted->flags & RGC_USE_RESERVE) &&
           rgc_draw_on_reserve(&heap->reserve, &heap->pages, wanted->slot_size, try_to_claim,
                               wanted);
}

// Near a limit, most failures need no more than a minor collection. But the policy does not know
// where the host refuses memory, and there old garbage may leave each minor one little to free.
HOT_INLINE rgc_collection_kind first_kind_to_try(const rgc_heap *heap)
{
    (void)heap;
#if RGC_RATIONING
    const rgc_collection *last = &heap->current;
    if (last->reason == RGC_REASON_NO_MEMORY && last->freed_bytes < heap->plan.budget / 2) {
        return RGC_FULL;
    }
#endif
    return RGC_MINOR;
}

static bool try_with_collections(request *wanted)
{
    (void)wanted;
#if RGC_COLLECTS
    for (uint32_t kind = first_kind_to_try(wanted->thread->heap); kind <= RGC_THOROUGH; kind++) {
        kind = rgc_run_collection(wanted->thread, (rgc_collection_kind)kind, RGC_REASON_NO_MEMORY);
        if (try_with_any_reserve(wanted)) {
            return true;
        }
    }
#endif
    return false;
}

static void claim_or_collect(request *wanted)
{
    rgc_thread *thread = wanted->thread;
    rgc_collect_if_due(thread, wanted->slot_size);
    if (!try_with_any_reserve(wanted) && !try_with_collections(wanted)) {
        rgc_raise(thread->heap, RGC_EVENT_OUT_OF_MEMORY, wanted->slot_size);
    }
    rgc_report_allocation(thread);
}

// --- Making the object

// RGC_UNZEROED spares only the elements. What is dirty may reach past the object, to the rest of a
// new buffer, and the slot's last granule may hold the collector's byte.
static void zero_new_memory(const request *wanted, rgc_type type)
{
    char *slot = (char *)(wanted->object - RGC_HEADER_SIZE);
    size_t start = 0;
    (void)type;
#if RGC_FAST_PATHS
    if ((wanted->flags & (RGC_UNZEROED | RGC_REFERENCES)) == RGC_UNZEROED) {
        // A host may leave the type for its runtime to write.
        size_t fixed_size = type != 0 ? (size_t)rgc_size_of(type, 0) : RGC_SMALLEST_SLOT;
        __builtin_memset(slot, 0, fixed_size);
        start = wanted->slot_size - RGC_GRANULE;
    }
#endif
    rgc_zero(slot + start, wanted->dirty_size - start);
}

HOT_INLINE rgc_object *initialize(uintptr_t address, rgc_type type, uint32_t length)
{
    rgc_object *object = (rgc_object *)address;
    if (object != NULL) {
        object->type = type;
        object->length = length;
    }
    return object;
}

static void *refuse(rgc_heap *heap, size_t size, uint32_t flags)
{
    if (!(flags & RGC_NO_WAIT)) {
        uintptr_t entered = rgc_enter_and_lock(heap);
        rgc_raise(heap, RGC_EVENT_OUT_OF_MEMORY, size);
        rgc_unlock_and_leave(heap, entered);
    }
    return NULL;
}

NOT_INLINE void *allocate(rgc_thread *thread, rgc_type type, uint32_t length, size_t size,
                          uint32_t flags)
{
    rgc_heap *heap = thread->heap;
    if (size > largest_object_size) {
        return refuse(heap, size, flags);
    }
    request wanted = {.thread = thread, .slot_size = rgc_slot_size(size), .flags = flags};
    uintptr_t entered = rgc_enter(heap);
    if (!rgc_is_stressed(&heap->config) && set_finalizer_aside(&wanted)) {
        wanted.object = rgc_space_carve(&heap->space, thread, wanted.slot_size, flags);
    }
    if (wanted.object == 0 && !(flags & RGC_NO_WAIT)) {
        rgc_lock(heap);
        claim_or_collect(&wanted);
        rgc_unlock(heap);
    }
    // Outside the lock, but in the critical region, so no collection sees the object half made.
    if (wanted.dirty_size != 0) {
        zero_new_memory(&wanted, type);
    }
    rgc_object *object = initialize(wanted.object, type, length);
    register_new_object(&wanted);
    rgc_leave(heap, entered);
    return object;
}

#if RGC_FAST_PATHS
NOT_INLINE void *carve_or_allocate(rgc_thread *thread, rgc_type type, uint32_t length, size_t size,
                                   uint32_t flags)
{
    const rgc_heap *heap = thread->heap;
    uintptr_t address = 0;
    if (!rgc_is_stressed(&heap->config)) {
        address = rgc_space_carve(&heap->space, thread, rgc_slot_size(size), flags);
    }
    return address != 0 ? initialize(address, type, length)
                        : allocate(thread, type, length, size, flags);
}
#endif

void *rgc_allocate_slowly(rgc_thread *thread, rgc_type type, uint32_t length, size_t size,
                          uint32_t flags)
{
#if RGC_FAST_PATHS
    // A thread that is stopped only at safepoints needs no critical region for its own buffers.
    if (!rgc_is_preemptible(thread) && size <= RGC_BLOCK_SIZE && !(flags & RGC_FINALIZABLE)) {
        uintptr_t address = rgc_space_hop(thread, rgc_slot_size(size), flags);
        return address != 0 ? initialize(address, type, length)
                            : carve_or_allocate(thread, type, length, size, flags);
    }
#endif
    return allocate(thread, type, length, size, flags);
}

void *rgc_new_array(rgc_thread *thread, rgc_type type, uint32_t length, uint32_t flags)
{
    flags |= rgc_type_flags(type, thread->references_flag);
    return rgc_allocate(thread, type, length, rgc_clamped_size_of(type, length), flags);
}

void *rgc_new(rgc_thread *thread, rgc_type type)
{
    return rgc_new_array(thread, type, 0, 0);
}
