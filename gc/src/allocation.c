// Allocation beyond the inline path, and moves of references.
#include "core.h"

// Anything larger is refused, so that sums of sizes cannot overflow.
static const size_t largest_object_size = SIZE_MAX / 2;

typedef struct request {
    size_t slot_size;
    uint32_t flags;
    rgc_handle *finalizer; // set aside first, so that an object never lacks one
    size_t dirty_size;
} request;

static bool has_finalizer_entry(rgc_heap *heap, request *wanted)
{
    if (!RGC_LIFETIME || !RGC_COLLECTS || !(wanted->flags & RGC_FINALIZABLE)) {
        return true;
    }
    if (wanted->finalizer == NULL) {
        wanted->finalizer = rgc_take_handle(heap);
    }
    return wanted->finalizer != NULL;
}

static uintptr_t try_to_reserve(rgc_thread *thread, request *wanted)
{
    if (!has_finalizer_entry(thread->heap, wanted)) {
        return 0;
    }
    return rgc_space_reserve(thread, wanted->slot_size, wanted->flags, &wanted->dirty_size);
}

static uintptr_t reserve(rgc_thread *thread, request *wanted)
{
    rgc_heap *heap = thread->heap;
    rgc_lock(heap);
    if (RGC_COLLECTS) {
        rgc_collect_if_due(thread, wanted->slot_size);
    }
    uintptr_t object = 0;
    // A minor collection first: near a limit, most failures need no more.
    rgc_collection_kind kind = rgc_has_generations(heap) ? RGC_MINOR : RGC_FULL;
    while ((object = try_to_reserve(thread, wanted)) == 0 && kind <= RGC_THOROUGH) {
        if (!RGC_COLLECTS) {
            break; // in the loop's condition, clang at -O0 would keep the call below
        }
        rgc_run_collection(thread, kind, RGC_REASON_NO_MEMORY);
        kind = (rgc_collection_kind)(heap->current.kind + 1);
    }
    if (object == 0) {
        rgc_raise(heap, RGC_EVENT_OUT_OF_MEMORY, wanted->slot_size);
    }
    if (RGC_COLLECTS || RGC_STATISTICS) {
        rgc_report_allocation(thread);
    }
    rgc_unlock(heap);
    if (!RGC_MINIMAL && (wanted->flags & (RGC_UNZEROED | RGC_REFERENCES)) == RGC_UNZEROED) {
        wanted->dirty_size = rgc_min(wanted->dirty_size, RGC_SMALLEST_SLOT);
    }
    if (RGC_COLLECTS && wanted->dirty_size != 0) {
        __builtin_memset((void *)(object - RGC_HEADER_SIZE), 0, wanted->dirty_size);
    }
    return object;
}

RGC_INLINE rgc_object *initialize(uintptr_t address, rgc_type type, uint32_t length)
{
    rgc_object *object = (rgc_object *)address;
    if (object != NULL) {
        object->type = type;
        object->length = length;
    }
    return object;
}

static void *refuse(const rgc_heap *heap, size_t size, uint32_t flags)
{
    if (!(flags & RGC_NO_WAIT)) {
        uintptr_t entered = rgc_enter_and_lock(heap);
        rgc_raise(heap, RGC_EVENT_OUT_OF_MEMORY, size);
        rgc_unlock_and_leave(heap, entered);
    }
    return NULL;
}

RGC_OUT_OF_LINE void *allocate(rgc_thread *thread, rgc_type type, uint32_t length, size_t size,
                               uint32_t flags)
{
    rgc_heap *heap = thread->heap;
    if (size > largest_object_size) {
        return refuse(heap, size, flags);
    }
    request wanted = {rgc_slot_size(size), flags, NULL, 0};
    uintptr_t entered = rgc_enter(heap);
    uintptr_t address = 0;
    if (!rgc_is_stressed(heap) && has_finalizer_entry(heap, &wanted)) {
        address = rgc_space_carve(thread, wanted.slot_size, flags);
    }
    if (address == 0 && !(flags & RGC_NO_WAIT)) {
        address = reserve(thread, &wanted);
    }
    rgc_object *object = initialize(address, type, length);
    if (RGC_LIFETIME && wanted.finalizer != NULL) {
        rgc_fill_finalizer_entry(heap, wanted.finalizer, object);
    }
    rgc_leave(heap, entered);
    return object;
}

void *rgc_allocate_slowly(rgc_thread *thread, rgc_type type, uint32_t length, size_t size,
                          uint32_t flags)
{
    bool may_hop = (!RGC_THREADS || thread->is_cooperative) && size <= RGC_LARGEST_INLINE_SLOT &&
                   !(flags & RGC_FINALIZABLE);
    uintptr_t address = may_hop ? rgc_space_hop(thread, rgc_slot_size(size), flags) : 0;
    return address != 0 ? initialize(address, type, length)
                        : allocate(thread, type, length, size, flags);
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
