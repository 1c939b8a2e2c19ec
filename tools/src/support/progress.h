// A line on a terminal that says how far long work has got.
#ifndef TOOL_PROGRESS_H
#define TOOL_PROGRESS_H

#include <stdint.h>

enum {
    // Steps between looks at the clock. A power of two, so that the test for one is cheap.
    PROGRESS_INTERVAL = 1 << 18
};

void progress_show(const char *work, uint64_t done, uint64_t total);

// Nothing is shown in the command's first second, or if standard error is no terminal.
static inline void progress_step(const char *work, uint64_t done, uint64_t total)
{
    if (done % PROGRESS_INTERVAL == 0) {
        progress_show(work, done, total);
    }
}

// Erases the line, before anything else is printed.
void progress_clear(void);

#endif
