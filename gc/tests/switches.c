// A whole program for test_switches.py. It defines only the hooks that its switches call for, and
// exits with zero if a list survives among garbage.
#include <rigel/gc_host.h>
#include <rigel/gc_lifetime.h>

#include <stdlib.h>
#include <string.h>

typedef struct cell {
    rgc_type type;
    uint32_t value;
    struct cell *next;
} cell;

_Static_assert(!RGC_MINIMAL || RGC_GENERATIONS + RGC_COMPACTION + RGC_THREADS + RGC_LIFETIME +
                                       RGC_STATISTICS + RGC_DEBUGGING + RGC_RATIONING +
                                       RGC_FAST_PATHS <=
                                   1,
               "a minimal build has only the one switch that it names");

enum {
    CELLS = 200000,
    KEPT_ONE_IN = 100,
};

static uint8_t cards[RGC_CARD_COUNT];
static cell *list;

const rgc_layout *rgc_host_layout(rgc_type type)
{
    (void)type;
    static const uint32_t references[] = {offsetof(cell, next)};
    static const rgc_layout layout = {sizeof(cell), .reference_count = 1, .references = references};
    return &layout;
}

void *rgc_host_acquire_pages(void *host, size_t size, size_t alignment)
{
    (void)host;
    return memset(aligned_alloc(alignment, size), 0, size);
}

void rgc_host_release_pages(void *host, void *pages, size_t size)
{
    (void)host, (void)size;
    free(pages);
}

void rgc_host_scan_roots(void *host, rgc_thread *collector, stackwalk_visitor visit, void *context)
{
    (void)host, (void)collector;
    visit(context, (void **)&list, 0);
}

#if RGC_THREADS
uintptr_t rgc_host_enter_critical(void *host)
{
    return (uintptr_t)host;
}

void rgc_host_leave_critical(void *host, uintptr_t entered)
{
    (void)host, (void)entered;
}

void rgc_host_lock(void *host)
{
    (void)host;
}

void rgc_host_unlock(void *host)
{
    (void)host;
}

void rgc_host_stop_world(void *host, rgc_thread *collector)
{
    (void)host, (void)collector;
}

void rgc_host_resume_world(void *host, rgc_thread *collector)
{
    (void)host, (void)collector;
}
#endif

#if RGC_STATISTICS
uint64_t rgc_host_nanoseconds(void *host)
{
    return (uintptr_t)host;
}
#endif

#if RGC_DEBUGGING
void rgc_host_panic(void *host, const char *message, const void *address)
{
    (void)host, (void)message, (void)address;
    abort();
}
#endif

int main(void)
{
    static rgc_thread thread;
    rgc_config config = {.cards = cards, .smallest_budget = 1 << 18, .compacts = true};
    rgc_attach(rgc_create(&config), &thread);
    for (uint32_t value = 1; value <= CELLS; value++) {
        cell *made = rgc_new(&thread, 1);
        made->value = value;
        if (value % KEPT_ONE_IN == 0) {
            rgc_store(cards, &made->next, list);
            list = made;
        }
    }
#if RGC_LIFETIME
    rgc_handle *handle = rgc_handle_new(thread.heap, RGC_HANDLE_STRONG, list, NULL);
    list = NULL;
    rgc_collect(&thread, RGC_THOROUGH);
    list = rgc_handle_get(handle);
#endif
    rgc_collect(&thread, RGC_THOROUGH);
    uint32_t expected = CELLS;
    for (const cell *item = list; item != NULL && item->value == expected; item = item->next) {
        expected -= KEPT_ONE_IN;
    }
    return expected != 0;
}
