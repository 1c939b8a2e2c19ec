// When to collect, and whether fully.
//
// A full collection sets a goal: what it kept, plus headroom in proportion. Minor collections then
// share that headroom between what they promote and the next budget, until too little is left.
#include "core.h"

enum {
    // Each thread may claim this much just by opening its buffers after a collection.
    BUDGET_PER_EXTRA_THREAD = 256 << 10,
    // A full collection is due once promotion has left only this part of the headroom.
    LAST_HEADROOM_DIVISOR = 3,
    // Or once this many times the goal has been allocated, so that old garbage does not stay.
    GOALS_BETWEEN_FULL_COLLECTIONS = 32,
    FOOTPRINT_DECAY_DIVISOR = 16,
    BUDGET_PER_SURVIVING_BYTE = 16,
    LEAST_BUDGET_DECAY_DIVISOR = 8,
    // One survivor ties a block to its size. Were the last blocks all spent at once, a few sizes
    // could keep them, half empty, from the others for good.
    SHARE_OF_LAST_BLOCKS = 3,
    // However near the ceiling, collections leave this share of it between them.
    LEAST_SHARE_OF_CEILING = 16,
    STRESS_FULL_ONE_IN = 4,
};

static void set_next_collection(rgc_heap *heap, uint64_t budget)
{
    uint64_t allocated = rgc_load_total(&heap->statistics.allocated_bytes);
    uint64_t due = allocated + budget;
    rgc_store_total(&heap->policy.next_collection, due < allocated ? UINT64_MAX : due);
}

uint64_t rgc_get_budget(const rgc_heap *heap)
{
    uint64_t allocated = rgc_load_total(&heap->statistics.allocated_bytes);
    uint64_t due = rgc_load_total(&heap->policy.next_collection);
    return due > allocated ? due - allocated : 0;
}

void rgc_set_budget(rgc_heap *heap, uint64_t bytes)
{
    set_next_collection(heap, bytes);
}

void rgc_set_soft_limit(rgc_heap *heap, size_t bytes)
{
    __atomic_store_n(&heap->policy.soft_limit, bytes, __ATOMIC_RELAXED);
}

#if RGC_COLLECTS

// Supposes that the heap goes on growing with allocation as it has since the collection before.
static size_t expected_promotion(rgc_heap *heap, size_t used_bytes, size_t budget)
{
    rgc_policy *policy = &heap->policy;
    size_t growth = used_bytes - rgc_min(used_bytes, policy->last_used);
    uint64_t allocated = heap->statistics.allocated_bytes - policy->last_allocated;
    policy->last_used = used_bytes;
    policy->last_allocated = heap->statistics.allocated_bytes;
    return budget / 100 * (size_t)((uint64_t)growth * 100 / (allocated + 1));
}

// A small budget keeps allocation in the cache, which pays only while collections find little.
static size_t least_budget(rgc_heap *heap, size_t used_bytes, rgc_collection_kind kind)
{
    rgc_policy *policy = &heap->policy;
    size_t survived = used_bytes - (kind == RGC_MINOR ? rgc_min(used_bytes, policy->last_used) : 0);
    size_t wanted = rgc_min(survived, heap->config.roomy_budget / BUDGET_PER_SURVIVING_BYTE) *
                    BUDGET_PER_SURVIVING_BYTE;
    size_t before = policy->least_budget - policy->least_budget / LEAST_BUDGET_DECAY_DIVISOR;
    policy->least_budget = rgc_max(rgc_max(wanted, before), heap->config.smallest_budget);
    return policy->least_budget;
}

// The most memory that the heap should come to hold.
static size_t ceiling_of(const rgc_heap *heap)
{
    size_t limit = rgc_load_size(&heap->config.limit);
    size_t soft_limit = rgc_load_size(&heap->policy.soft_limit);
    return soft_limit != 0 ? rgc_min(soft_limit, limit) : limit;
}

// Cuts `wanted` down to a share of the room that `taken` leaves under the ceiling.
static size_t within_ceiling(const rgc_heap *heap, size_t wanted, size_t taken, size_t share)
{
    if (RGC_MINIMAL) {
        return wanted;
    }
    size_t ceiling = ceiling_of(heap);
    size_t room = ceiling - rgc_min(taken, ceiling);
    return rgc_min(wanted, rgc_max(room / share, ceiling / LEAST_SHARE_OF_CEILING));
}

static size_t plan_budget(rgc_heap *heap, size_t used_bytes, size_t spent, rgc_collection_kind kind)
{
    rgc_policy *policy = &heap->policy;
    size_t smallest =
        RGC_MINIMAL ? heap->config.smallest_budget : least_budget(heap, used_bytes, kind);
    if (RGC_THREADS && heap->thread_count > 1) {
        smallest += (heap->thread_count - 1) * rgc_min(smallest, BUDGET_PER_EXTRA_THREAD);
    }
    if (RGC_GENERATIONS && kind == RGC_MINOR) {
        return rgc_max(policy->goal - rgc_min(spent, policy->goal), smallest);
    }
    uint64_t growth = (uint64_t)(used_bytes / 100) * heap->config.growth_percent;
    size_t most = (SIZE_MAX - spent) / 2;
    size_t headroom = rgc_max(growth < most ? (size_t)growth : most, smallest);
    headroom = within_ceiling(heap, headroom, spent, 1);
    if (RGC_GENERATIONS) {
        policy->goal = spent + headroom;
        policy->allocated_at_full = heap->statistics.allocated_bytes;
        policy->full_threshold = policy->goal - headroom / LAST_HEADROOM_DIVISOR;
    }
    return headroom;
}

// A minor collection that would only lead to a full one is skipped.
static void plan_kind(rgc_heap *heap, size_t used_bytes, size_t spent, size_t budget)
{
    rgc_policy *policy = &heap->policy;
    size_t promoted = expected_promotion(heap, used_bytes, budget);
    uint64_t since_full = heap->statistics.allocated_bytes - policy->allocated_at_full;
    bool is_full = spent + promoted >= policy->full_threshold ||
                   since_full / GOALS_BETWEEN_FULL_COLLECTIONS >= policy->goal;
    policy->next_kind = is_full ? RGC_FULL : RGC_MINOR;
}

// Memory goes back by degrees unless the program asks, or a heap of steady size would give it back
// only to ask for it again.
static void plan_footprint(rgc_heap *heap, size_t needed, rgc_collection_kind kind)
{
    rgc_policy *policy = &heap->policy;
    bool was_asked = kind != RGC_MINOR && heap->current.reason == RGC_REASON_REQUEST;
    size_t before = was_asked ? 0 : policy->footprint - policy->footprint / FOOTPRINT_DECAY_DIVISOR;
    policy->footprint = rgc_max(needed, within_ceiling(heap, before, 0, 1));
}

size_t rgc_plan(rgc_heap *heap, size_t used_bytes, rgc_collection_kind kind)
{
    size_t spent = used_bytes + (RGC_HEAP == RGC_HEAP_BLOCKS ? heap->policy.idle_bytes : 0);
    size_t budget = plan_budget(heap, used_bytes, spent, kind);
    if (RGC_HEAP == RGC_HEAP_BLOCKS) {
        budget = within_ceiling(heap, budget, rgc_space_occupied_bytes(heap), SHARE_OF_LAST_BLOCKS);
    }
    set_next_collection(heap, budget);
    if (RGC_GENERATIONS) {
        plan_kind(heap, used_bytes, spent, budget);
    }
    plan_footprint(heap, spent + budget + budget / 2, kind);
    return kind == RGC_THOROUGH ? 0 : heap->policy.footprint - used_bytes;
}

static void collect_under_stress(rgc_thread *thread)
{
    rgc_policy *policy = &thread->heap->policy;
    if (++policy->stress_countdown < thread->heap->config.stress) {
        return;
    }
    policy->stress_countdown = 0;
    // An irregular pattern, so that no loop meets the same kind at the same place each time.
    const uint32_t multiplier = 1664525;
    const uint32_t increment = 1013904223;
    policy->stress_pattern = policy->stress_pattern * multiplier + increment;
    bool is_full = policy->stress_pattern < UINT32_MAX / STRESS_FULL_ONE_IN;
    rgc_run_collection(thread, is_full ? RGC_FULL : RGC_MINOR, RGC_REASON_STRESS);
}

void rgc_collect_if_due(rgc_thread *thread, size_t slot_size)
{
    rgc_heap *heap = thread->heap;
    if (rgc_is_stressed(heap)) {
        collect_under_stress(thread);
    }
    rgc_report_allocation(thread);
    // Counting the request lets a large object reuse what the one before it has left.
    if (rgc_get_budget(heap) < slot_size) {
        rgc_run_collection(thread, heap->policy.next_kind, RGC_REASON_BUDGET);
    }
}

#endif
