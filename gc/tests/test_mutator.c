// Random mutators, under each kind of pressure.
#include "mutator.h"
#include "suites.h"

static size_t scaled(size_t steps)
{
    return full_run() ? 30 * steps : steps;
}

START_TEST(follows_the_model)
{
    mutate((rgc_config){.smallest_budget = (size_t)32 * KIB, .poison = _i % 2}, _i, scaled(12000),
           6000);
    ck_assert(!COLLECTS || statistics().freed_objects > 1000);
    finish();
}
END_TEST

START_TEST(follows_the_model_under_stress)
{
    mutate((rgc_config){.stress = 1 + 6 * _i, .verify = true}, 100 + _i, scaled(1000 + 2000 * _i),
           2000);
    ck_assert(!COLLECTS || statistics().collections > 100);
    finish();
}
END_TEST

// The second time in stress mode, which moves all that it may at every collection.
START_TEST(follows_the_model_as_objects_move)
{
    rgc_config config = {.compacts = true, .poison = true, .verify = true, .stress = 7 * _i};
    uint64_t moves = mutate(config, 400 + _i, scaled(_i == 0 ? 12000 : 3000), 6000);
    ck_assert_uint_gt(moves, _i == 0 ? 0 : 10000);
    finish();
}
END_TEST

START_TEST(follows_the_model_at_a_limit)
{
    size_t limit = (size_t)(RGC_HEAP == RGC_HEAP_BLOCKS ? 1536 : 256) * KIB;
    mutate((rgc_config){.limit = limit, .compacts = _i, .reserve = _i * limit / 8}, 200,
           scaled(4000), 20000);
    ck_assert_uint_gt(rig.out_of_memory_events, 0);
    ck_assert_uint_le(rig.most_held_bytes, limit);
    finish();
}
END_TEST

// First only the Nth request fails, then every one from it on.
START_TEST(follows_the_model_when_the_nth_request_fails)
{
    size_t failing = 1;
    for (bool was_reached = true; was_reached; failing++) {
        rig.first_refused = failing;
        rig.last_refused = _i == 0 ? failing : SIZE_MAX;
        mutate((rgc_config){.chunk_size = (size_t)128 * KIB, .compacts = true}, 300,
               full_run() ? 2000 : 250, 6000);
        was_reached = rig.requests >= failing;
        finish();
    }
    ck_assert_uint_gt(failing, 5);
}
END_TEST

void add_mutator_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "mutators");
    tcase_add_loop_test(tests, follows_the_model, 0, 4);
    tcase_add_loop_test(tests, follows_the_model_under_stress, 0, 2);
    tcase_add_loop_test(tests, follows_the_model_at_a_limit, 0, 2);
    if (RGC_COMPACTION) {
        tcase_add_loop_test(tests, follows_the_model_as_objects_move, 0, 2);
    }
    tcase_add_loop_test(tests, follows_the_model_when_the_nth_request_fails, 0, 2);
}
