#include "seeded.h"

#include <stdlib.h>
#include <string.h>

seeded seeded_start(uint64_t stream)
{
    const char *text = getenv("RIGEL_SEED");
    seeded random = {text ? strtoull(text, NULL, 0) : 1};
    random.state = seeded_next(&random) ^ stream;
    return random;
}

// SplitMix64.
uint64_t seeded_next(seeded *random)
{
    uint64_t value = random->state += 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
}

uint64_t seeded_below(seeded *random, uint64_t limit)
{
    return seeded_next(random) % limit;
}

bool full_run(void)
{
    const char *text = getenv("RIGEL_FULL");
    return text && strcmp(text, "1") == 0;
}
