#include "compaction.h"

#include "budget.h"
#include "roots.h"

#if RGC_COMPACTION

#include "../spaces/blocks/evacuation.h"

void rgc_measure_holes(rgc_heap *heap)
{
    rgc_facts facts = rgc_gather_facts(heap);
    heap->unfilled_bytes = rgc_excess(facts.occupied_bytes, facts.used_bytes);
}

static void anchor_root(void *context, void **place, uint32_t flags)
{
    rgc_heap *heap = context;
    rgc_anchor(&heap->space, rgc_object_of_root(heap, place, flags));
}

static void anchor_target(void *space, rgc_handle *handle)
{
    rgc_anchor(space, (uintptr_t)handle->target);
}

// An object that is anchored already is no longer found from a pointer into it, which does no harm.
static void anchor_objects(rgc_thread *collector)
{
    rgc_heap *heap = collector->heap;
    rgc_each_root(collector, anchor_root);
    rgc_each_entry(&heap->lifetime.tables[RGC_HANDLE_PINNED], NULL, anchor_target, &heap->space);
}

static size_t least_gain(const rgc_heap *heap)
{
    rgc_facts facts = rgc_gather_facts(heap);
    rgc_plan plan = rgc_plan_after(&heap->plan, &heap->config, &facts);
    return rgc_least_gain_of_compacting(&plan, &facts, heap->unfilled_bytes);
}

void rgc_compact_if_worthwhile(rgc_thread *collector)
{
    rgc_heap *heap = collector->heap;
    rgc_space *space = &heap->space;
    RIGEL_ASSERT(heap->phase == RGC_PHASE_COMPACT);
    if (!rgc_compacts(&heap->config)) {
        return;
    }
    // Moving everything takes spare memory, which a collection for lack of it does not have.
    bool moves_all = rgc_is_stressed(&heap->config) && heap->current.reason != RGC_REASON_NO_MEMORY;
    size_t gain = least_gain(heap);
    if (gain == SIZE_MAX && !moves_all) {
        return;
    }
    anchor_objects(collector);
    size_t moved =
        moves_all ? rgc_evacuate_all_blocks(space) : rgc_evacuate_sparse_blocks(space, gain);
    if (moved != 0) {
        rgc_forward_fields(space);
        rgc_each_entry_place(&heap->lifetime, rgc_forward_place, space);
    }
    rgc_end_evacuation(space);
    rgc_swept swept =
        rgc_space_sweep(space, heap->current.kind == RGC_THOROUGH ? RGC_THOROUGH : RGC_FULL);
    RIGEL_ASSERT(swept.freed_bytes == moved);
    heap->idle_bytes = swept.idle_bytes;
    heap->current.moved_bytes = moved;
}

#endif
