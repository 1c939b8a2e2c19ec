// A host for tests on one thread. Its pages come from malloc, so they are scattered and
// AddressSanitizer sees any access outside them; it checks how the collector uses each hook.
//
// RIGEL_STRESS=1 runs the tests in stress mode. The extra collections also keep what `make` has
// returned, as a compiler would keep its locals, and make it old; so `collect` is then always full.
#ifndef RIGEL_GC_TEST_HOST_H
#define RIGEL_GC_TEST_HOST_H

#include "types.h"

#include <rigel/gc_debug.h>
#include <rigel/gc_host.h>
#include <rigel/gc_lifetime.h>
#include <testing.h>

#define COLLECTS (RGC_HEAP != RGC_HEAP_BUMP)

// Unlike ck_assert, this costs nothing when it holds.
#define require(condition)                  \
    do {                                    \
        if (!(condition)) {                 \
            ck_abort_msg("%s", #condition); \
        }                                   \
    } while (0)

enum {
    ROOT_COUNT = 64,
    KIB = 1024,
    MIB = 1024 * KIB,
    CONSERVATIVE = STACKWALK_ROOT_INTERIOR | STACKWALK_ROOT_PINNED | STACKWALK_ROOT_CONSERVATIVE,
};

typedef struct test_host {
    rgc_heap *heap;
    rgc_thread thread;
    uint8_t *cards;
    void *roots[ROOT_COUNT];
    uint32_t root_flags[ROOT_COUNT];

    size_t held_bytes;
    size_t most_held_bytes;
    size_t requests;
    size_t first_refused; // requests are numbered from 1; these two bound those that fail
    size_t last_refused;
    size_t largest_grant; // or zero
    size_t capacity;      // the most that it lends, or zero
    size_t page_size;     // or zero
    size_t out_of_memory_events;
    void (*on_event)(const rgc_event *event);

    bool is_calm;     // keeps a test out of a stressed run's extra collections
    bool is_stressed; // by such a run
    size_t stressed_allocations;
    uint64_t freed_before; // as of the last call of collect
    rgc_reason reason;     // for the current collection
    void **locals;         // what `make` has returned since the last collection that a test expects
    size_t local_count;

    int critical;
    bool locked;
    bool stopped;
} test_host;

extern test_host rig;

// Creates the heap, with generations if the build has them. Returns false for lack of memory.
bool try_to_start(rgc_config config);
void start(rgc_config config);

// For a test of when collections happen, or of what they leave young.
void start_calmly(rgc_config config);

// Destroys the heap, and checks that every page came back.
void finish(void);

void refuse_all_pages(void);

// These fail the test if there is no memory.
void *make(shape of, uint32_t length);
node *make_node(uint64_t value);
rgc_handle *make_handle(rgc_handle_kind kind, void *target, void *secondary);

// Builds a list in the first root until `count` nodes or memory is used up. Returns its length.
size_t build_list(size_t count);
void check_list(size_t length);

void store(void *place, void *value);

// Collects and verifies. Returns how many objects were freed.
uint64_t collect(rgc_collection_kind kind);

bool exists(const void *object);
rgc_statistics statistics(void);

#endif
