// The collector in a plain C program: type-id objects, and the posix host, which finds roots by
// scanning the stack conservatively.
#include <rigel/gc_lifetime.h>
#include <rigel/gc_posix.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct cell {
    rgc_type type;
    uint32_t value;
    struct cell *next;
} cell;

enum {
    CELL_TYPE = 1,
    LIST_LENGTH = 1000,
    LIST_COUNT = 10000,
};

static uint8_t cards[RGC_CARD_COUNT];

const rgc_layout *rgc_host_layout(rgc_type type)
{
    static const uint32_t cell_references[] = {offsetof(cell, next)};
    static const rgc_layout layouts[] = {
        [CELL_TYPE] = {sizeof(cell), .reference_count = 1, .references = cell_references},
    };
    return &layouts[type];
}

static cell *count_up_to(rgc_thread *thread, uint32_t last)
{
    cell *list = NULL;
    for (uint32_t value = last; value > 0; value--) {
        cell *first = rgc_new(thread, CELL_TYPE);
        if (first == NULL) {
            fputs("out of memory\n", stderr);
            exit(EXIT_FAILURE);
        }
        first->value = value;
        rgc_store(cards, &first->next, list);
        list = first;
    }
    return list;
}

int main(void)
{
    rgc_heap *heap = rgc_posix_create(&(rgc_config){.cards = cards, .limit = 16 << 20});
    rgc_thread *thread = rgc_posix_attach(NULL);
    if (thread == NULL) {
        return EXIT_FAILURE;
    }
    rgc_handle *kept = rgc_handle_new(heap, RGC_HANDLE_STRONG, count_up_to(thread, LIST_LENGTH), 0);
    for (int made = 0; made < LIST_COUNT; made++) {
        count_up_to(thread, LIST_LENGTH);
    }

    uint32_t sum = 0;
    for (const cell *item = rgc_handle_get(kept); item != NULL; item = item->next) {
        sum += item->value;
    }
    rgc_statistics statistics;
    rgc_get_statistics(thread, &statistics);
    printf("sum %" PRIu32 " after %" PRIu64 " collections, which freed %" PRIu64 " objects\n", sum,
           statistics.collections, statistics.freed_objects);
    rgc_posix_destroy();
    return sum == LIST_LENGTH * (LIST_LENGTH + 1) / 2 ? EXIT_SUCCESS : EXIT_FAILURE;
}
