// Usage: PROGRAM NUMBER PAGES
// Runs one workload of module.c natively, and prints a JSON line. PAGES is "huge", as the posix
// host has them, or "small", as an engine does.
#include "module.h"

#include "../collect/objects.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

static clock_t paused;

void pause_starts(void)
{
    paused -= clock();
}

void pause_ends(void)
{
    paused += clock();
}

static double milliseconds(clock_t ticks)
{
    return (double)ticks * 1e3 / CLOCKS_PER_SEC;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s NUMBER huge|small\n", argv[0]);
        return 2;
    }
    prctl(PR_SET_THP_DISABLE, strcmp(argv[2], "huge") != 0, 0, 0, 0);
    clock_t start = clock();
    uint64_t checksum = run_workload((uint32_t)atoi(argv[1]));
    printf("{\"checksum\":%" PRIu64 ",\"ms\":%.2f,\"paused_ms\":%.2f}\n", checksum,
           milliseconds(clock() - start), milliseconds(paused));
    return EXIT_SUCCESS;
}
