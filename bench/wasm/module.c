// The workloads on the wasm host, as a compiler would use it: inline allocation and barrier, and
// root frames. Without RGC_GENERATIONS, this collects by NetWasmGC's rule.
#include "module.h"

#define BENCH_TYPE_IDS
#include "../collect/objects.h"

#include <rigel/gc_wasm.h>

enum {
    PEER_FLOOR = 4 << 20
};

const rgc_layout *rgc_host_layout(rgc_type type)
{
    static const uint32_t tree_fields[] = {offsetof(tree, left), offsetof(tree, right)};
    static const uint32_t entry_fields[] = {offsetof(entry, name), offsetof(entry, other)};
    static const uint32_t whole_element[] = {0};
    static const rgc_layout layouts[] = {
        [TREE] = {sizeof(tree), .reference_count = 2, .references = tree_fields},
        [WIDE_TREE] = {sizeof(wide_tree), .reference_count = 2, .references = tree_fields},
        [ENTRY] = {sizeof(entry), .reference_count = 2, .references = entry_fields},
        [STRING] = {offsetof(string, characters) + sizeof(uint16_t),
                    .element_size = sizeof(uint16_t)},
        [DOUBLES] = {sizeof(doubles), .element_size = sizeof(double)},
        [ENTRIES] = {sizeof(entries), sizeof(void *), .element_reference_count = 1,
                     .element_references = whole_element},
    };
    return &layouts[type];
}

ALWAYS_INLINE void *new_object(kind of, uint32_t length)
{
    return rgc_wasm_allocate(of, length, size_of(of, length),
                             has_references(of) ? RGC_REFERENCES : 0);
}

ALWAYS_INLINE void store(void *place, void *value)
{
    rgc_wasm_store(place, value);
}

ALWAYS_INLINE void initialize(void *place, void *value)
{
    *(rgc_reference *)place = value;
}

ALWAYS_INLINE void **enter_frame(size_t count)
{
    void **frame = stackwalk_enter_roots(&rgc_wasm_shadow, count);
    if (frame == NULL) {
        __builtin_trap();
    }
    return frame;
}

ALWAYS_INLINE void *hold(void **frame, size_t index, void *object)
{
    return frame[index] = object;
}

ALWAYS_INLINE void leave_frame(void **frame, size_t count)
{
    stackwalk_leave_roots(&rgc_wasm_shadow, frame, count);
}

#include "../collect/workloads.h"

static void follow_collection(void *host, const rgc_event *event)
{
    (void)host;
    if (event->kind == RGC_EVENT_START) {
        pause_starts();
    } else if (event->kind == RGC_EVENT_END) {
        pause_ends();
        if (!RGC_GENERATIONS) {
            rgc_set_budget(rgc_wasm_thread.heap, event->collection->used_bytes + PEER_FLOOR);
        }
    } else if (event->kind == RGC_EVENT_OUT_OF_MEMORY) {
        __builtin_trap();
    }
}

uint64_t run_workload(uint32_t number)
{
    rgc_wasm_create(&(rgc_config){.on_event = follow_collection}, NULL);
    return workloads[number].run();
}
