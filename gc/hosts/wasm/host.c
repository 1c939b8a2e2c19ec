// The wasm host's heap, roots and finalizers. Nothing here is particular to WebAssembly.
#include "../../objects/objects.h"

#include <rigel/gc_wasm.h>

#if RGC_THREADS || RGC_OBJECTS != RGC_OBJECTS_TYPE_ID
#error "The wasm host needs RGC_THREADS=0 and RGC_OBJECTS=RGC_OBJECTS_TYPE_ID"
#endif

enum {
    // Below the usual 4 MiB: minor collections are cheap, and linear memory never shrinks. At 2
    // MiB, a program whose survivors are scattered runs half as long again.
    GENERATIONAL_BUDGET = 3 << 20
};

rgc_thread rgc_wasm_thread;
stackwalk_shadow rgc_wasm_shadow;
uint8_t rgc_wasm_cards[RGC_GENERATIONS ? RGC_CARD_COUNT : 1];

static void (*finalizer)(void *object);
static bool finalizers_may_wait; // from a collection until the function that started it goes on

rgc_heap *rgc_wasm_create(const rgc_config *config, void (*finalize)(void *object))
{
    rgc_config settings = *config;
    settings.cards = RGC_GENERATIONS ? rgc_wasm_cards : NULL;
    if (RGC_GENERATIONS && settings.smallest_budget == 0) {
        settings.smallest_budget = GENERATIONAL_BUDGET;
    }
    rgc_heap *heap = rgc_wasm_thread.heap == NULL ? rgc_create(&settings) : NULL;
    if (heap != NULL) {
        rgc_attach(heap, &rgc_wasm_thread);
        rgc_wasm_shadow.acquire = rgc_host_acquire_pages;
        rgc_wasm_shadow.release = rgc_host_release_pages;
        rgc_wasm_shadow.host = config->host;
        rgc_wasm_shadow.flags = STACKWALK_ROOT_INTERIOR;
        finalizer = finalize;
    }
    return heap;
}

void rgc_wasm_destroy(void)
{
    rgc_heap *heap = rgc_wasm_thread.heap;
    if (heap != NULL) {
        rgc_detach(&rgc_wasm_thread);
        rgc_destroy(heap);
        stackwalk_clear_shadow(&rgc_wasm_shadow);
    }
}

void rgc_host_scan_roots(void *host, rgc_thread *collector, stackwalk_visitor visit, void *context)
{
    (void)host, (void)collector;
    stackwalk_scan_shadow(&rgc_wasm_shadow, visit, context);
    stackwalk_trim_shadow(&rgc_wasm_shadow);
    finalizers_may_wait = RGC_LIFETIME && finalizer != NULL;
}

// --- Finalizers

// The root frame that finalizers run above. Its being on the stack is what says that one is
// running, so an exception that skips it leaves nothing to reset.
enum {
    SIGNATURE_SLOT,
    NEW_OBJECT_SLOT,
    FINALIZED_SLOT,
    FINALIZER_SLOTS,
};

static void look_for_signature(void *found, void **slot, uint32_t flags)
{
    (void)flags;
    *(bool *)found |= *slot == &finalizers_may_wait;
}

// Returns whether any ran.
static bool run_finalizers(void *new_object)
{
    if (!RGC_LIFETIME || !finalizers_may_wait) {
        return false;
    }
    finalizers_may_wait = false;
    bool is_nested = false;
    stackwalk_scan_shadow(&rgc_wasm_shadow, look_for_signature, &is_nested);
    void **frame = is_nested ? NULL : stackwalk_enter_roots(&rgc_wasm_shadow, FINALIZER_SLOTS);
    if (frame == NULL) {
        return false;
    }
    frame[SIGNATURE_SLOT] = &finalizers_may_wait;
    frame[NEW_OBJECT_SLOT] = new_object;
    bool has_run = false;
    while ((frame[FINALIZED_SLOT] = rgc_next_finalizable(rgc_wasm_thread.heap)) != NULL) {
        finalizer(frame[FINALIZED_SLOT]);
        has_run = true;
    }
    stackwalk_leave_roots(&rgc_wasm_shadow, frame, FINALIZER_SLOTS);
    return has_run;
}

// --- What may collect

void *rgc_wasm_allocate_slowly(rgc_type type, uint32_t length, size_t size, uint32_t flags)
{
    void *object = rgc_allocate_slowly(&rgc_wasm_thread, type, length, size, flags);
    if ((flags & RGC_NO_WAIT) || !run_finalizers(object)) {
        return object;
    }
    if (object == NULL) {
        return rgc_allocate_slowly(&rgc_wasm_thread, type, length, size, flags);
    }
    // A finalizer's collection may have made the new object old, and its caller fills it in with
    // no barrier.
    rgc_dirty_cards(rgc_wasm_cards, object, size);
    return object;
}

void *rgc_wasm_new_array(rgc_type type, uint32_t length)
{
    return rgc_wasm_allocate(type, length, rgc_clamped_size_of(type, length),
                             rgc_type_flags(type, 0));
}

void *rgc_wasm_new(rgc_type type)
{
    return rgc_wasm_new_array(type, 0);
}

void rgc_wasm_collect(rgc_collection_kind kind)
{
    rgc_collect(&rgc_wasm_thread, kind);
    run_finalizers(NULL);
}
