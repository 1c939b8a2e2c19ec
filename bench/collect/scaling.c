// Usage: scaling marking|handles|finalizers|ephemerons|threads COUNT
// Prints the CPU milliseconds of one full collection over COUNT such things, and the peak KiB.
#include "on_rigel.h"

#include <rigel/gc_lifetime.h>

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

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

static void *hold_an_object(void *all_started)
{
    rgc_posix_attach(NULL);
    void *volatile object = new_object(ENTRY, 0);
    pthread_barrier_wait(all_started);
    while (object) {
        pause();
    }
    return NULL;
}

static void wait_for_all(void *all_started)
{
    pthread_barrier_wait(all_started);
}

// Each is stopped by a signal, and that is part of the time.
static clock_t collect_with_threads(uint32_t count)
{
    static pthread_barrier_t all_started;
    pthread_barrier_init(&all_started, NULL, count + 1);
    for (pthread_t thread; count > 0; count--) {
        if (pthread_create(&thread, NULL, hold_an_object, &all_started) != 0) {
            abort();
        }
    }
    rgc_posix_call_blocking(wait_for_all, &all_started);
    clock_t start = clock();
    rgc_collect(&rgc_current_thread, RGC_FULL);
    return clock() - start;
}

static int report(clock_t time)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%.3f %ld\n", (double)time * 1e3 / CLOCKS_PER_SEC, usage.ru_maxrss);
    return 0;
}

int main(int argc, char **argv)
{
    uint32_t count = argc == 3 ? (uint32_t)atoi(argv[2]) : 0;
    start_collector(1);
    if (count > 0 && strcmp(argv[1], "threads") == 0) {
        return report(collect_with_threads(count));
    }
    void **frame = enter_frame(1);
    entries *table = hold(frame, 0, new_object(ENTRIES, count));
    for (uint32_t index = 0; index < count; index++) {
        store(&table->items[index], new_object(ENTRY, 0));
    }
    if (count < 2 || !arrange(argv[1], table)) {
        fprintf(stderr, "usage: scaling marking|handles|finalizers|ephemerons|threads COUNT\n");
        return 2;
    }
    hold(frame, 0, table->items[0]);
    rgc_collect(&rgc_current_thread, RGC_FULL);
    return report(last_pause);
}
