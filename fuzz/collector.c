// Sequences of collector calls, checked against the model. Input: the heap's settings, then the
// choices of the mutator that the tests drive with random numbers.
#include "mutator.h"

enum {
    BYTES_PER_STEP = 6,
    LONGEST_ARRAY = 6000,
    SMALLEST_LIMIT = (RGC_HEAP == RGC_HEAP_BLOCKS ? 1024 : 128) * KIB,
    SIZE_STEP = 16 * KIB,
};

static fuzz_input choices;
static size_t soft_limit; // set with the first choice that finds a heap

seeded seeded_start(uint64_t stream)
{
    return (seeded){stream};
}

uint64_t seeded_below(seeded *random, uint64_t limit)
{
    (void)random;
    if (rig.heap && soft_limit) {
        rgc_set_soft_limit(rig.heap, soft_limit);
        soft_limit = 0;
    }
    return next_number(&choices, 1 + (limit > UINT8_MAX) + (limit > UINT16_MAX)) % limit;
}

// Zero, which stands for the default, three times in four.
static size_t rare_setting(size_t least, size_t step)
{
    uint8_t bits = next_byte(&choices);
    return bits % 4 == 1 ? least + bits / 4 * step : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    choices = (fuzz_input){data, size};
    rgc_config config = {0};
    config.limit = rare_setting(SMALLEST_LIMIT, SIZE_STEP);
    config.chunk_size = SIZE_STEP + next_byte(&choices) / 8 * SIZE_STEP;
    config.smallest_budget = rare_setting(KIB, KIB);
    config.roomy_budget = rare_setting(SIZE_STEP, SIZE_STEP);
    config.growth_percent = rare_setting(1, 4);
    config.stress = rare_setting(2, 1);
    config.poison = rare_setting(1, 1);
    config.verify = rare_setting(1, 1);
    config.compacts = next_byte(&choices) % 2;
    config.reserve = rare_setting(SIZE_STEP, RGC_PAGE_SIZE);
    rig.first_refused = rare_setting(1, 1);
    rig.last_refused = rig.first_refused ? rig.first_refused + next_byte(&choices) : 0;
    rig.largest_grant = rare_setting(SIZE_STEP, SIZE_STEP);
    soft_limit = rare_setting(SMALLEST_LIMIT, SIZE_STEP);

    mutate(config, 0, choices.size / BYTES_PER_STEP, LONGEST_ARRAY);
    REQUIRE(config.limit == 0 || rig.most_held_bytes <= config.limit);
    finish();
    return 0;
}
