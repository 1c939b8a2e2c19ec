// Stores and interleavings that random mutators are unlikely to meet.
#include "../src/core.h"
#include "test_host.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

// Each move lands on clean cards, at each alignment and in both directions.
START_TEST(a_minor_collection_finds_what_a_bulk_move_has_stored)
{
    enum {
        LENGTH = 1024,
        MOST_MOVED = 12,
        MOST_SHIFT = 4
    };
    start((rgc_config){.poison = true});
    void **arrays[] = {elements(rig.roots[0] = make(REFERENCES, LENGTH)),
                       elements(rig.roots[1] = make(REFERENCES, LENGTH))};
    for (size_t round = 0; round < (size_t)MOST_MOVED * MOST_SHIFT; round++) {
        size_t count = 1 + round / MOST_SHIFT;
        void **to = arrays[0] + LENGTH / 2 + round % MOST_SHIFT;
        void **from = _i == 0 ? arrays[1] : to - 1;
        collect(RGC_FULL);
        node *young = make_node(round);
        from[count - 1] = young; // with no barrier, so only the move can dirty a card
        rgc_move(rig.cards, to, from, count * sizeof(void *));
        from[count - 1] = NULL;
        collect(RGC_MINOR);
        ck_assert(exists(young));
    }
    finish();
}
END_TEST

static rgc_handle *taken_meanwhile;

static void protect_free_list(int protection)
{
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = (uintptr_t)&rig.heap->lifetime.free / page_size * page_size;
    require(mprotect((void *)page, page_size, protection) == 0);
}

// What another thread could do between the reading of the list's first link and its replacement.
static void take_two_and_return_the_first(int signal_number)
{
    (void)signal_number;
    protect_free_list(PROT_READ | PROT_WRITE);
    rgc_handle *first = make_handle(RGC_HANDLE_STRONG, NULL, NULL);
    taken_meanwhile = make_handle(RGC_HANDLE_STRONG, NULL, NULL);
    rgc_handle_free(rig.heap, first);
}

START_TEST(a_handle_that_was_taken_meanwhile_is_not_handed_out)
{
    start((rgc_config){0});
    rgc_handle *first = make_handle(RGC_HANDLE_STRONG, NULL, NULL);
    rgc_handle_free(rig.heap, make_handle(RGC_HANDLE_STRONG, NULL, NULL));
    rgc_handle_free(rig.heap, first);

    struct sigaction interrupt = {.sa_handler = take_two_and_return_the_first,
                                  .sa_flags = SA_RESETHAND};
    require(sigaction(SIGSEGV, &interrupt, NULL) == 0);
    protect_free_list(PROT_READ);
    ck_assert_ptr_eq(make_handle(RGC_HANDLE_STRONG, NULL, NULL), first);
    ck_assert_ptr_nonnull(taken_meanwhile);
    ck_assert_ptr_ne(make_handle(RGC_HANDLE_STRONG, NULL, NULL), taken_meanwhile);
    finish();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("interleaving");
    TCase *tests = test_case(suite, "interleaving");
    tcase_add_loop_test(tests, a_minor_collection_finds_what_a_bulk_move_has_stored, 0, 2);
    tcase_add_test(tests, a_handle_that_was_taken_meanwhile_is_not_handed_out);
    return suite;
}
