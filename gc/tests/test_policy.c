// The policy, against the rules that docs/collector-design.md gives. Sizes in the tables are MiB.
#include "../cycle/policy.h"

#include <testing.h>

const char RGC_CHOICES = 0; // the rest of the collector is not linked

static const size_t mib = 1 << 20;
static uint8_t any_cards[1];

static const rgc_config usual = {
    .cards = any_cards, .smallest_budget = 4 << 20, .growth_percent = 100, .compacts = true};

typedef struct sweep {
    rgc_collection_kind kind;
    uint32_t allocated; // since the heap was created
    uint32_t used;
    uint32_t occupied;
} sweep;

static rgc_facts facts_of(sweep found, uint32_t ceiling, uint32_t threads)
{
    return (rgc_facts){.kind = found.kind,
                       .allocated_bytes = (uint64_t)found.allocated * mib,
                       .used_bytes = found.used * mib,
                       .occupied_bytes = found.occupied * mib,
                       .ceiling = ceiling != 0 ? ceiling * mib : SIZE_MAX,
                       .room_divisor = 3,
                       .thread_count = threads};
}

static size_t nearest_mib(size_t bytes)
{
    return (bytes + mib / 2) / mib;
}

// A full collection, and then one more of either kind.
static const struct {
    sweep first;
    sweep second;
    uint32_t ceiling;
    uint32_t threads;
    uint32_t budget;
    rgc_collection_kind next_kind;
} plans[] = {
    // Little is alive: the smallest budget, and more for threads.
    {{RGC_FULL, 0, 0, 0}, {RGC_MINOR, 4, 0, 0}, 0, 1, 4, RGC_MINOR},
    {{RGC_FULL, 0, 0, 0}, {RGC_MINOR, 4, 0, 0}, 0, 9, 6, RGC_MINOR},
    {{RGC_FULL, 0, 0, 0}, {RGC_MINOR, 4, 0, 0}, 0, 2065, 10, RGC_MINOR},
    // The budget is the headroom that is left, up to the largest nursery.
    {{RGC_FULL, 20, 20, 20}, {RGC_MINOR, 40, 22, 22}, 0, 1, 18, RGC_MINOR},
    {{RGC_FULL, 100, 100, 100}, {RGC_MINOR, 132, 100, 100}, 0, 1, 32, RGC_MINOR},
    {{RGC_FULL, 800, 800, 800}, {RGC_MINOR, 900, 800, 800}, 0, 1, 96, RGC_MINOR},
    {{RGC_FULL, 800, 800, 800}, {RGC_MINOR, 1800, 900, 900}, 0, 1, 700, RGC_MINOR},
    {{RGC_FULL, 800, 800, 800}, {RGC_MINOR, 900, 900, 900}, 0, 1, 360, RGC_MINOR},
    // Two thirds of the headroom are spent, or would be after one more budget like the last.
    {{RGC_FULL, 30, 30, 30}, {RGC_MINOR, 400, 51, 51}, 0, 1, 9, RGC_FULL},
    {{RGC_FULL, 30, 30, 30}, {RGC_MINOR, 40, 40, 40}, 0, 1, 20, RGC_FULL},
    // Nothing is promoted, but 8 goals have been allocated.
    {{RGC_FULL, 10, 10, 10}, {RGC_MINOR, 160, 10, 10}, 0, 1, 10, RGC_MINOR},
    {{RGC_FULL, 10, 10, 10}, {RGC_MINOR, 170, 10, 10}, 0, 1, 10, RGC_FULL},
    // Few survivors tie up many blocks.
    {{RGC_FULL, 20, 20, 20}, {RGC_MINOR, 60, 21, 45}, 0, 1, 19, RGC_MINOR},
    {{RGC_FULL, 20, 20, 20}, {RGC_MINOR, 60, 21, 55}, 0, 1, 19, RGC_FULL},
    // Near the ceiling: the room that the tables leave, but no less than a sixteenth of it all.
    {{RGC_FULL, 0, 0, 0}, {RGC_FULL, 900, 100, 100}, 160, 1, 55, RGC_MINOR},
    {{RGC_FULL, 0, 0, 0}, {RGC_FULL, 9000, 150, 150}, 160, 1, 10, RGC_MINOR},
};

START_TEST(a_plan_follows_from_the_facts)
{
    rgc_facts first = facts_of(plans[_i].first, plans[_i].ceiling, plans[_i].threads);
    rgc_facts second = facts_of(plans[_i].second, plans[_i].ceiling, plans[_i].threads);
    rgc_plan plan = rgc_plan_after(&(rgc_plan){0}, &usual, &first);
    plan = rgc_plan_after(&plan, &usual, &second);
    ck_assert_uint_eq(nearest_mib(plan.budget), plans[_i].budget);
    ck_assert_int_eq(plan.next_kind, plans[_i].next_kind);
}
END_TEST

START_TEST(patience_grows_while_nothing_else_calls_for_a_full_collection)
{
    static const struct {
        uint32_t allocated;
        size_t patience;
    } fulls[] = {{0, 8}, {160, 16}, {480, 32}, {1120, 64}, {2400, 64}, {2420, 8}};
    rgc_plan plan = {0};
    for (size_t index = 0; index < sizeof fulls / sizeof *fulls; index++) {
        rgc_facts facts = facts_of((sweep){RGC_FULL, fulls[index].allocated, 10, 10}, 0, 1);
        plan = rgc_plan_after(&plan, &usual, &facts);
        ck_assert_uint_eq(plan.patience, fulls[index].patience);
    }
}
END_TEST

START_TEST(without_compaction_a_budget_takes_a_third_of_the_last_room)
{
    rgc_config config = usual;
    config.compacts = false;
    rgc_facts facts = facts_of((sweep){RGC_FULL, 900, 100, 100}, 160, 1);
    ck_assert_uint_eq(rgc_plan_after(&(rgc_plan){0}, &config, &facts).budget, 20 * mib);
}
END_TEST

START_TEST(without_generations_the_budget_is_all_the_headroom)
{
    rgc_config config = {.smallest_budget = mib, .growth_percent = 50};
    rgc_facts facts = facts_of((sweep){RGC_FULL, 800, 800, 800}, 0, 1);
    rgc_plan plan = rgc_plan_after(&(rgc_plan){0}, &config, &facts);
    ck_assert_uint_eq(nearest_mib(plan.budget), 400);
    ck_assert_int_eq(plan.next_kind, RGC_FULL);
}
END_TEST

static const struct {
    sweep found;
    uint32_t unfilled;
    bool is_tried;
} compactions[] = {
    {{RGC_FULL, 0, 100, 110}, 5, false},
    {{RGC_FULL, 0, 100, 200}, 5, false}, // the headroom can fill these holes
    {{RGC_FULL, 0, 100, 200}, 60, true}, // but has not
    {{RGC_FULL, 0, 100, 300}, 5, true},
    {{RGC_FULL, 0, 0, 1}, 1, false},
    {{RGC_MINOR, 0, 100, 300}, 200, false},
    {{RGC_COMPACTING, 0, 100, 100}, 0, true},
    {{RGC_THOROUGH, 0, 100, 100}, 0, true},
};

START_TEST(compaction_is_tried_for_waste_or_on_request)
{
    rgc_facts facts = facts_of(compactions[_i].found, 0, 1);
    rgc_plan plan = rgc_plan_after(&(rgc_plan){0}, &usual, &facts);
    size_t gain = rgc_least_gain_of_compacting(&plan, &facts, compactions[_i].unfilled * mib);
    ck_assert((gain != SIZE_MAX) == compactions[_i].is_tried);
}
END_TEST

START_TEST(spare_memory_goes_by_degrees_unless_the_program_asks)
{
    rgc_facts peak = facts_of((sweep){RGC_FULL, 100, 100, 100}, 0, 1);
    rgc_plan high = rgc_plan_after(&(rgc_plan){0}, &usual, &peak);
    rgc_facts empty = facts_of((sweep){RGC_FULL, 200, 0, 0}, 0, 1);
    ck_assert_uint_gt(rgc_plan_after(&high, &usual, &empty).spare_bytes, 100 * mib);
    empty.should_release = true;
    ck_assert_uint_eq(rgc_plan_after(&high, &usual, &empty).spare_bytes, 6 * mib);
    empty.kind = RGC_THOROUGH;
    ck_assert_uint_eq(rgc_plan_after(&high, &usual, &empty).spare_bytes, 0);
}
END_TEST

START_TEST(a_full_collection_is_nearly_due_once_much_is_promoted)
{
    rgc_facts facts = facts_of((sweep){RGC_FULL, 3000, 30, 30}, 0, 1);
    rgc_plan plan = rgc_plan_after(&(rgc_plan){0}, &usual, &facts);
    ck_assert(!rgc_is_nearly_due(&plan, RGC_FULL, 3029 * mib));
    ck_assert(rgc_is_nearly_due(&plan, RGC_MINOR, 3029 * mib));
    facts = facts_of((sweep){RGC_MINOR, 3400, 45, 45}, 0, 1);
    plan = rgc_plan_after(&plan, &usual, &facts);
    ck_assert(rgc_is_nearly_due(&plan, RGC_FULL, 3400 * mib));
    ck_assert(!rgc_is_nearly_due(&plan, RGC_MINOR, 3400 * mib));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("policy");
    TCase *tests = test_case(suite, "policy");
    tcase_add_loop_test(tests, a_plan_follows_from_the_facts, 0, sizeof plans / sizeof *plans);
    tcase_add_test(tests, patience_grows_while_nothing_else_calls_for_a_full_collection);
    tcase_add_test(tests, without_compaction_a_budget_takes_a_third_of_the_last_room);
    tcase_add_test(tests, without_generations_the_budget_is_all_the_headroom);
    tcase_add_loop_test(tests, compaction_is_tried_for_waste_or_on_request, 0,
                        sizeof compactions / sizeof *compactions);
    tcase_add_test(tests, spare_memory_goes_by_degrees_unless_the_program_asks);
    tcase_add_test(tests, a_full_collection_is_nearly_due_once_much_is_promoted);
    return suite;
}
