#include "support/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
#define QUIET_SECONDS 1.0

static double first_step_time;
static bool is_showing;

void progress_show(const char *work, uint64_t done, uint64_t total)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    double now = (double)clock.tv_sec + (double)clock.tv_nsec / 1e9;
    first_step_time = first_step_time > 0 ? first_step_time : now;
    if (now - first_step_time > QUIET_SECONDS && total > 0 && isatty(STDERR_FILENO)) {
        fprintf(stderr, ERASE_LINE "%s: %.0f%%", work, 100 * (double)done / (double)total);
        is_showing = true;
    }
}

void progress_clear(void)
{
    if (is_showing) {
        fputs(ERASE_LINE, stderr);
    }
    is_showing = false;
}
