#include "policy.h"

#include "../common/arithmetic.h"
#include "../common/features.h"

enum {
    PERCENT_SCALE = 100,

    // Busy threads fill a budget together, so each of the first few adds to it. Any thread takes
    // time to stop and to scan, so each adds a little, which keeps that time in step with the work.
    BUDGET_PER_BUSY_THREAD = 256 << 10,
    MOST_BUSY_THREADS = 16,
    BUDGET_PER_THREAD = 1 << 10,
    BUDGET_PER_SURVIVING_BYTE = 16,
    LEAST_BUDGET_DECAY_DIVISOR = 8,
    // However near the ceiling, collections leave this part of it between them.
    LEAST_SHARE_OF_CEILING = 16,
    // The heap's own tables take no more than this part of it.
    TABLES_DIVISOR = 32,

    // The nursery is the memory that one budget fills; see largest_nursery.
    AMPLE_NURSERY = 32 << 20,
    IDLE_PROMOTION_PERCENT = 3,
    IDLE_NURSERY_PERCENT = 12,
    GROWING_PROMOTION_PERCENT = 75,
    GROWING_NURSERY_PERCENT = 40,
    // A full collection is due once promotion has left only this part of the headroom.
    LAST_HEADROOM_DIVISOR = 3,
    // Or once some number of goals has been allocated, so that old garbage does not stay. That
    // patience doubles each time it runs out, and returns to the least at any other full
    // collection.
    LEAST_PATIENCE = 8,
    MOST_PATIENCE = 64,
    NEARLY_DUE_PERCENT = 70,

    FOOTPRINT_DECAY_DIVISOR = 16,

    // Waste is worth compacting from this part of the occupied memory, and from this size.
    WASTE_DIVISOR = 4,
    LEAST_WASTE = 2 << 20,
};

// --- The size of a budget

// Cuts `wanted` down to a part of the room that `taken` leaves under the ceiling.
static size_t within_ceiling(const rgc_facts *facts, size_t wanted, size_t taken, size_t divisor)
{
#if RGC_RATIONING
    size_t room = rgc_excess(facts->ceiling, taken);
    return rgc_min(wanted, rgc_max(room / divisor, facts->ceiling / LEAST_SHARE_OF_CEILING));
#else
    (void)facts, (void)taken, (void)divisor;
    return wanted;
#endif
}

// Where objects can move, blocks that a few survivors tie to one size are not lost to the others.
static size_t within_last_room(const rgc_config *config, const rgc_facts *facts, size_t wanted)
{
    if (rgc_compacts(config)) {
        size_t tables = facts->ceiling / TABLES_DIVISOR;
        return within_ceiling(facts, wanted, facts->occupied_bytes + tables, 1);
    }
    return within_ceiling(facts, wanted, facts->occupied_bytes, facts->room_divisor);
}

// A small budget keeps allocation in the cache, which pays only while collections find little.
static size_t least_budget(const rgc_plan *last, const rgc_config *config, const rgc_facts *facts)
{
#if RGC_FAST_PATHS
    size_t already_old = rgc_is_minor(facts->kind) ? last->used_bytes : 0;
    size_t survived = rgc_excess(facts->used_bytes, already_old);
    size_t wanted = rgc_min(survived, config->roomy_budget / BUDGET_PER_SURVIVING_BYTE) *
                    BUDGET_PER_SURVIVING_BYTE;
    size_t decayed = last->least_budget - last->least_budget / LEAST_BUDGET_DECAY_DIVISOR;
    return rgc_max(rgc_max(wanted, decayed), config->smallest_budget);
#else
    (void)last, (void)facts;
    return config->smallest_budget;
#endif
}

static size_t budget_for_threads(const rgc_facts *facts, size_t least)
{
#if RGC_THREADS
    size_t others = rgc_excess(facts->thread_count, 1);
    return rgc_min(others, MOST_BUSY_THREADS) * rgc_min(least, BUDGET_PER_BUSY_THREAD) +
           rgc_excess(others, MOST_BUSY_THREADS) * BUDGET_PER_THREAD;
#else
    (void)facts, (void)least;
    return 0;
#endif
}

static bool has_run_out_of_patience(const rgc_plan *plan)
{
    uint64_t since_full = plan->allocated_bytes - plan->allocated_at_full;
#if RGC_RATIONING
    return plan->patience != 0 && since_full / plan->patience >= plan->goal;
#else
    return since_full / MOST_PATIENCE >= plan->goal;
#endif
}

static void renew_patience(rgc_plan *plan)
{
    (void)plan;
#if RGC_RATIONING
    bool has_run_out = has_run_out_of_patience(plan);
    plan->patience = has_run_out ? rgc_min(2 * plan->patience, MOST_PATIENCE) : LEAST_PATIENCE;
#endif
}

static void set_goal(rgc_plan *plan, const rgc_config *config, const rgc_facts *facts, size_t least)
{
    uint64_t growth = (uint64_t)(facts->used_bytes / PERCENT_SCALE) * config->growth_percent;
    size_t most = (SIZE_MAX - plan->spent_bytes) / 2;
    size_t headroom = rgc_max(growth < most ? (size_t)growth : most, least);
    renew_patience(plan);
    plan->headroom = within_ceiling(facts, headroom, plan->spent_bytes, 1);
    plan->goal = plan->spent_bytes + plan->headroom;
    plan->allocated_at_full = facts->allocated_bytes;
}

// --- Generations

// How much of what was allocated since the last collection has added to the heap.
static size_t growth_percent(const rgc_plan *last, const rgc_plan *plan)
{
    uint64_t growth = rgc_excess(plan->used_bytes, last->used_bytes);
    uint64_t allocated = plan->allocated_bytes - last->allocated_bytes;
    return (size_t)(growth * PERCENT_SCALE / (allocated + 1));
}

// Where little is promoted, a nursery of all the headroom would be memory that nothing else needs.
// Where nearly all is, the program is building something, and may turn to mere garbage at any time.
// In between, promotion would soon fill the headroom anyway, and fewer collections save work.
static size_t largest_nursery(const rgc_plan *last, rgc_plan *plan, const rgc_facts *facts)
{
    (void)last, (void)plan, (void)facts;
#if RGC_RATIONING
    // A full collection also frees old objects, which hides some of what it promotes.
    size_t hidden = rgc_is_minor(facts->kind) ? 0 : last->promotion_percent;
    plan->promotion_percent = rgc_max(growth_percent(last, plan), hidden);
    size_t one_percent = facts->used_bytes / PERCENT_SCALE;
    if (plan->promotion_percent < IDLE_PROMOTION_PERCENT) {
        return rgc_max(AMPLE_NURSERY, one_percent * IDLE_NURSERY_PERCENT);
    }
    if (plan->promotion_percent > GROWING_PROMOTION_PERCENT) {
        return rgc_max(AMPLE_NURSERY, one_percent * GROWING_NURSERY_PERCENT);
    }
#endif
    return SIZE_MAX;
}

static size_t full_threshold(const rgc_plan *plan)
{
    return plan->goal - plan->headroom / LAST_HEADROOM_DIVISOR;
}

bool rgc_is_full_collection_due(const rgc_plan *plan)
{
    return plan->spent_bytes >= full_threshold(plan) || has_run_out_of_patience(plan);
}

// A minor collection that would only lead to a full one is skipped. This supposes that the heap
// goes on growing with allocation as it has.
static bool would_lead_to_full(const rgc_plan *last, const rgc_plan *plan)
{
    size_t promoted = plan->budget / PERCENT_SCALE * growth_percent(last, plan);
    return plan->spent_bytes + promoted >= full_threshold(plan);
}

// --- Compaction

static size_t worthwhile_waste(size_t occupied_bytes)
{
    return rgc_max(occupied_bytes / WASTE_DIVISOR, LEAST_WASTE);
}

// Survivors that are scattered thinly use little of the headroom, and so bring no full collection
// nearer, while they tie up much memory.
static bool watch_waste(rgc_plan *plan, const rgc_config *config, const rgc_facts *facts)
{
    if (!rgc_compacts(config)) {
        return false;
    }
    if (!rgc_is_minor(facts->kind)) {
        size_t expected = rgc_max(plan->goal, facts->occupied_bytes);
        plan->most_occupied = expected + worthwhile_waste(expected);
    }
    return facts->occupied_bytes > plan->most_occupied;
}

// Holes are no waste if allocation fills them. They are if it has just passed them over, or if
// there are more than the headroom could fill.
size_t rgc_least_gain_of_compacting(const rgc_plan *plan, const rgc_facts *facts,
                                    size_t unfilled_bytes)
{
    if (facts->kind == RGC_THOROUGH || facts->kind == RGC_COMPACTING) {
        return 1;
    }
    size_t waste = rgc_max(unfilled_bytes, rgc_excess(facts->occupied_bytes, plan->goal));
    size_t worthwhile = worthwhile_waste(facts->occupied_bytes);
    return facts->kind == RGC_FULL && waste >= worthwhile ? worthwhile : SIZE_MAX;
}

// --- The plan

// Memory goes back by degrees unless it is wanted elsewhere. A heap of steady size would otherwise
// give it back only to ask for it again.
static void plan_footprint(rgc_plan *plan, const rgc_facts *facts, size_t growth)
{
    size_t decayed = plan->footprint - plan->footprint / FOOTPRINT_DECAY_DIVISOR;
    if (facts->should_release && !rgc_is_minor(facts->kind)) {
        decayed = 0;
        growth = plan->budget;
    }
    size_t needed = plan->spent_bytes + growth + growth / 2;
    plan->footprint = rgc_max(needed, within_ceiling(facts, decayed, 0, 1));
    plan->spare_bytes = facts->kind == RGC_THOROUGH ? 0 : plan->footprint - facts->used_bytes;
}

rgc_plan rgc_plan_after(const rgc_plan *last, const rgc_config *config, const rgc_facts *facts)
{
    rgc_plan plan = *last;
    plan.used_bytes = facts->used_bytes;
    plan.spent_bytes = facts->used_bytes + facts->idle_bytes;
    plan.allocated_bytes = facts->allocated_bytes;
    plan.least_budget = least_budget(last, config, facts);
    size_t least = plan.least_budget + budget_for_threads(facts, plan.least_budget);

    size_t growth = 0;
    if (rgc_is_minor(facts->kind)) {
        growth = rgc_max(rgc_excess(plan.goal, plan.spent_bytes), least);
    } else {
        set_goal(&plan, config, facts, least);
        growth = plan.headroom;
    }
    growth = within_last_room(config, facts, growth);

    plan.budget = growth;
    plan.next_kind = RGC_FULL;
    if (rgc_has_generations(config)) {
        plan.budget = rgc_min(growth, rgc_max(largest_nursery(last, &plan, facts), least));
        bool is_wasteful = watch_waste(&plan, config, facts);
        if (!is_wasteful && !rgc_is_full_collection_due(&plan) &&
            !would_lead_to_full(last, &plan)) {
            plan.next_kind = RGC_MINOR;
        }
    }
    plan_footprint(&plan, facts, growth);
    return plan;
}

bool rgc_is_nearly_due(const rgc_plan *plan, rgc_collection_kind kind, uint64_t allocated_bytes)
{
    if (kind == RGC_MINOR || plan->next_kind != RGC_MINOR) {
        uint64_t allocated = allocated_bytes - plan->allocated_bytes;
        return allocated >= (uint64_t)plan->budget / PERCENT_SCALE * NEARLY_DUE_PERCENT;
    }
    size_t old_at_full = plan->goal - plan->headroom;
    size_t allowed = full_threshold(plan) - old_at_full;
    return rgc_excess(plan->spent_bytes, old_at_full) >=
           allowed / PERCENT_SCALE * NEARLY_DUE_PERCENT;
}
