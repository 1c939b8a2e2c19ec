// Usage: PROGRAM WORKLOAD MARKERS
// Runs one workload on the collector that this was compiled for, and prints a JSON line.
#ifdef BOEHM_TUNED
#include "on_boehm.h"
#else
#include "on_rigel.h"
#endif
#include "workloads.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    MOST_PAUSES = 1 << 17
};

static float pauses[MOST_PAUSES];
static size_t pause_count;
static double pause_start;

// With one marker everything is timed in CPU time, which a busy machine disturbs less.
static clockid_t timer;

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(timer, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void pause_starts(void)
{
    pause_start = milliseconds();
}

void pause_ends(void)
{
    if (pause_count < MOST_PAUSES) {
        pauses[pause_count++] = (float)(milliseconds() - pause_start);
    }
}

static int by_length(const void *first, const void *second)
{
    float difference = *(const float *)first - *(const float *)second;
    return (difference > 0) - (difference < 0);
}

// Not getrusage, whose figure includes the process that started this one.
static long peak_kib(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    long peak = 0;
    while (fgets(line, sizeof line, status) != NULL && sscanf(line, "VmHWM: %ld", &peak) != 1) {
    }
    fclose(status);
    return peak;
}

static void measure(uint64_t (*workload)(void), uint32_t markers)
{
    timer = markers > 1 ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID;
    double start = milliseconds();
    start_collector(markers);
    uint64_t checksum = workload();
    double elapsed = milliseconds() - start;
    qsort(pauses, pause_count, sizeof *pauses, by_length);
    double paused = 0;
    for (size_t index = 0; index < pause_count; index++) {
        paused += pauses[index];
    }
    printf("{\"checksum\":%" PRIu64 ",\"ms\":%.2f,\"peak_kib\":%ld,\"collections\":%zu,"
           "\"paused_ms\":%.2f,\"p99_ms\":%.3f,\"longest_ms\":%.3f}\n",
           checksum, elapsed, peak_kib(), pause_count, paused, pauses[pause_count * 99 / 100],
           pauses[pause_count - (pause_count > 0)]);
}

int main(int argc, char **argv)
{
    for (size_t index = 0; argc == 3 && index < sizeof workloads / sizeof *workloads; index++) {
        if (strcmp(argv[1], workloads[index].name) == 0 && atoi(argv[2]) > 0) {
            measure(workloads[index].run, (uint32_t)atoi(argv[2]));
            return EXIT_SUCCESS;
        }
    }
    fprintf(stderr, "usage: %s trees|gcbench|churn|cache|retain|frag MARKERS\n", argv[0]);
    return 2;
}
