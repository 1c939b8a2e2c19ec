// Usage: scaling marking|handles|finalizers|ephemerons COUNT
// Prints the CPU milliseconds of one full collection over COUNT such things.
#include "on_rigel.h"

#include <rigel/gc_lifetime.h>

#include <stdio.h>
#include <string.h>
#include <time.h>

static clock_t last_pause;

void pause_starts(void)
{
    last_pause = clock();
}

void pause_ends(void)
{
    last_pause = clock() - last_pause;
}

// Returns whether `what` is known. Each case works on a table of entries in allocation order.
static bool arrange(const char *what, entries *table)
{
    rgc_heap *heap = rgc_current_thread.heap;
    bool is_known = strcmp(what, "marking") == 0;
    // From the end, which is the worst order for a collector that rereads its ephemerons.
    for (uint32_t index = table->length - 1; index > 0; index--) {
        entry *item = table->items[index];
        if (strcmp(what, "handles") == 0) {
            is_known = rgc_handle_new(heap, (rgc_handle_kind)(index % 4), item, NULL) != NULL;
        } else if (strcmp(what, "finalizers") == 0) {
            is_known = rgc_register_finalizer(heap, item);
        } else if (strcmp(what, "ephemerons") == 0) {
            is_known = rgc_handle_new(heap, RGC_HANDLE_DEPENDENT, table->items[index - 1], item);
        } else {
            store(&table->items[index - 1]->other, item);
        }
    }
    return is_known;
}

int main(int argc, char **argv)
{
    uint32_t count = argc == 3 ? (uint32_t)atoi(argv[2]) : 0;
    start_collector(1);
    void **frame = enter_frame(1);
    entries *table = hold(frame, 0, new_object(ENTRIES, count));
    for (uint32_t index = 0; index < count; index++) {
        store(&table->items[index], new_object(ENTRY, 0));
    }
    if (count < 2 || !arrange(argv[1], table)) {
        fprintf(stderr, "usage: scaling marking|handles|finalizers|ephemerons COUNT\n");
        return 2;
    }
    hold(frame, 0, table->items[0]);
    rgc_collect(&rgc_current_thread, RGC_FULL);
    printf("%.3f\n", (double)last_pause * 1e3 / CLOCKS_PER_SEC);
    return 0;
}
