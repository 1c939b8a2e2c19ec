// The posix host with many threads: cooperative ones with exact roots, ones that a signal stops,
// lock-free handles and helpers for marking.
#include "test_host.h"

#include <rigel/gc_posix.h>

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    THREADS = 4,
    SHELVES = 16,
    LIST_LENGTH = 40,
};

// ThreadSanitizer holds signals back until a thread calls the C library.
#ifdef __SANITIZE_THREAD__
static const bool signals_are_prompt = false;
#else
static const bool signals_are_prompt = true;
#endif

static uint8_t cards[RGC_CARD_COUNT];
static rgc_heap *heap;
static rgc_handle *shelves; // an array through which threads pass lists to each other
static size_t finalized;

typedef struct worker {
    pthread_t id;
    bool cooperative;
    seeded random;
    void *roots[2];
} worker;

static void scan_worker(void *argument, const rgc_posix_stack *stack, stackwalk_visitor visit,
                        void *context)
{
    (void)stack;
    worker *owner = argument;
    visit(context, &owner->roots[0], 0);
    visit(context, &owner->roots[1], 0);
}

static rgc_thread *attach(worker *self)
{
    rgc_posix_options exact = {.scan = scan_worker, .argument = self, .cooperative = true};
    return rgc_posix_attach(self->cooperative ? &exact : NULL);
}

static void join(void *id)
{
    pthread_join(*(pthread_t *)id, NULL);
}

static void run_workers(void *(*work)(void *), size_t cooperative_count)
{
    static worker workers[THREADS];
    for (size_t index = 0; index < THREADS; index++) {
        workers[index] =
            (worker){.cooperative = index < cooperative_count, .random = seeded_start(index)};
        require(pthread_create(&workers[index].id, NULL, work, &workers[index]) == 0);
    }
    for (size_t index = 0; index < THREADS; index++) {
        rgc_posix_call_blocking(join, &workers[index].id);
    }
}

static rgc_thread *create(rgc_config config, worker *main_thread)
{
    config.cards = cards;
    heap = rgc_posix_create(&config);
    require(heap != NULL && rgc_posix_create(NULL) == NULL);
    *main_thread = (worker){.cooperative = true};
    return attach(main_thread);
}

// --- Lists that pass between threads

static void check_traded_list(const node *item)
{
    for (uint64_t value = LIST_LENGTH; item != NULL; item = item->left, value--) {
        require(item->value == value && ((const rgc_object *)item->right)->length == value * 9);
        require((item->left == NULL) == (value == 1));
    }
}

// A thread that signals stop keeps its list only in locals.
static node *build_traded_list(rgc_thread *thread, worker *self)
{
    node *list = NULL;
    for (uint32_t value = 1; value <= LIST_LENGTH; value++) {
        node *item = rgc_new(thread, type_of(value == 1 ? FINALIZABLE : NODE));
        item->value = value;
        rgc_store(cards, &item->left, list);
        list = item;
        self->roots[0] = self->cooperative ? list : NULL;
        rgc_store(cards, &item->right, rgc_new_array(thread, type_of(BYTES), value * 9, 0));
    }
    return list;
}

static void run_finalizers(void)
{
    for (const node *object; (object = rgc_next_finalizable(heap)) != NULL;) {
        require(object->value == 1);
        __atomic_add_fetch(&finalized, 1, __ATOMIC_RELAXED);
    }
}

static size_t rounds(void)
{
    return (size_t)(full_run() ? 20 : 1) * (signals_are_prompt && COLLECTS ? 2500 : 300);
}

// Exits without detaching.
static void *trade_lists(void *argument)
{
    worker *self = argument;
    rgc_thread *thread = attach(self);
    for (size_t round = 0; round < rounds(); round++) {
        node *list = build_traded_list(thread, self);
        rgc_handle *handle = rgc_handle_new(heap, RGC_HANDLE_STRONG, list, NULL);
        rgc_handle *weak = rgc_handle_new(heap, RGC_HANDLE_SHORT_WEAK, list, NULL);
        void **shelf = elements(rgc_handle_get(shelves));
        shelf += seeded_below(&self->random, SHELVES);
        node *taken = __atomic_load_n((node **)shelf, __ATOMIC_ACQUIRE);
        self->roots[1] = self->cooperative ? taken : NULL;
        rgc_store(cards, shelf, list);
        if (round % 64 == 0) {
            rgc_collect(thread, round % 256 ? RGC_MINOR : RGC_FULL);
        }
        rgc_posix_safepoint();
        check_traded_list(taken);
        check_traded_list(rgc_handle_get(handle));
        require(rgc_handle_get(weak) == rgc_handle_get(handle));
        rgc_handle_free(heap, handle);
        rgc_handle_free(heap, weak);
        run_finalizers();
    }
    return NULL;
}

// With 4, 2 and no cooperative threads.
START_TEST(threads_trade_objects_through_collections)
{
    worker main_thread;
    rgc_config config = {.smallest_budget = (size_t)64 * KIB, .poison = true, .helpers.count = 1};
    rgc_thread *thread = create(config, &main_thread);
    shelves = rgc_handle_new(heap, RGC_HANDLE_STRONG,
                             rgc_new_array(thread, type_of(REFERENCES), SHELVES, 0), NULL);
    run_workers(trade_lists, THREADS - 2 * (size_t)_i);
    ck_assert_pstr_eq(rgc_verify(thread).message, NULL);
    rgc_handle_free(heap, shelves);
    rgc_collect(thread, RGC_FULL);
    run_finalizers();
    rgc_collect(thread, RGC_FULL);
    rgc_statistics totals;
    rgc_get_exact_statistics(thread, &totals);
    size_t lists = COLLECTS ? THREADS * rounds() : 0;
    ck_assert_uint_eq(finalized, lists);
    ck_assert_uint_eq(totals.freed_objects, lists * LIST_LENGTH * 2 + COLLECTS);
    ck_assert(totals.handles == 0 && (!COLLECTS || totals.used_bytes == 0));
    ck_assert(rgc_first_thread(heap) == thread && thread->next == NULL);
    rgc_posix_destroy();
}
END_TEST

// --- Handles

// A handle given to two threads at once would show the other's target.
static void *churn_handles(void *argument)
{
    worker *self = argument;
    rgc_thread *thread = attach(self);
    void *own = self->roots[0] = rgc_new(thread, type_of(LEAF));
    rgc_handle *handles[300];
    for (size_t round = 0; round < rounds(); round++) {
        size_t count = 1 + (size_t)seeded_below(&self->random, round % 16 ? 3 : 300);
        for (size_t index = 0; index < count; index++) {
            handles[index] = rgc_handle_new(heap, RGC_HANDLE_DEPENDENT, own, own);
        }
        if (round % 100 == 0) {
            rgc_collect(thread, RGC_MINOR);
        }
        for (size_t index = 0; index < count; index++) {
            require(rgc_handle_get(handles[index]) == own);
            rgc_handle_free(heap, handles[index]);
        }
        rgc_posix_safepoint();
    }
    rgc_posix_detach();
    return NULL;
}

START_TEST(handles_are_never_shared_by_mistake)
{
    worker main_thread;
    create((rgc_config){0}, &main_thread);
    run_workers(churn_handles, signals_are_prompt ? THREADS / 2 : THREADS);
    rgc_posix_destroy();
}
END_TEST

// --- Threads that do not cooperate

static bool may_stop_spinning;
static size_t spinners;

static void *spin_holding_an_interior_pointer(void *argument)
{
    rgc_thread *thread = attach(argument);
    uint8_t *bytes = elements(rgc_new_array(thread, type_of(BYTES), 100, 0));
    memset(bytes, 1, 100);
    __asm__ volatile("" : "+r"(bytes));
    __atomic_add_fetch(&spinners, 1, __ATOMIC_RELAXED);
    while (!__atomic_load_n(&may_stop_spinning, __ATOMIC_RELAXED)) {
    }
    require(bytes[50] == 1);
    return NULL;
}

static void *collect_beside_spinners(void *argument)
{
    rgc_thread *thread = attach(argument);
    while (__atomic_load_n(&spinners, __ATOMIC_RELAXED) < THREADS) {
        usleep(100);
    }
    rgc_collect(thread, RGC_MINOR);
    rgc_collect(thread, RGC_THOROUGH);
    __atomic_store_n(&may_stop_spinning, true, __ATOMIC_RELAXED);
    return NULL;
}

START_TEST(a_loop_without_calls_is_stopped)
{
    worker main_thread;
    worker collector = {.cooperative = true};
    create((rgc_config){.poison = true}, &main_thread);
    pthread_create(&collector.id, NULL, collect_beside_spinners, &collector);
    run_workers(spin_holding_an_interior_pointer, 0);
    rgc_posix_call_blocking(join, &collector.id);
    rgc_posix_destroy();
}
END_TEST

static size_t scans_from_signals;

static void scan_all_words(void *argument, const rgc_posix_stack *stack, stackwalk_visitor visit,
                           void *context)
{
    (void)argument;
    scans_from_signals += stack->signal_context != NULL;
    rgc_posix_scan_words(stack->low, stack->high, visit, context);
}

static void *spin_with_a_scan_of_its_own(void *argument)
{
    rgc_posix_attach(&(rgc_posix_options){.scan = scan_all_words});
    return spin_holding_an_interior_pointer(argument);
}

START_TEST(a_scan_is_told_of_the_signal_that_stopped_its_thread)
{
    worker main_thread;
    worker collector = {.cooperative = true};
    create((rgc_config){.poison = true}, &main_thread);
    pthread_create(&collector.id, NULL, collect_beside_spinners, &collector);
    run_workers(spin_with_a_scan_of_its_own, 0);
    rgc_posix_call_blocking(join, &collector.id);
    ck_assert_uint_eq(scans_from_signals, COLLECTS ? 2 * THREADS : 0);
    rgc_posix_destroy();
}
END_TEST

// --- Helpers

static rgc_helpers real_helpers;
static size_t crews;

static void count_crews(void *context, void (*work)(void *), void *argument)
{
    crews++;
    real_helpers.run(context, work, argument);
}

// The second time, no stack can grow.
START_TEST(helpers_mark_exactly_what_one_thread_would)
{
    worker main_thread;
    real_helpers = rgc_posix_start_helpers(3);
    rgc_config config = {.helpers = {real_helpers.count, count_crews, real_helpers.yield}};
    rgc_thread *thread = create(config, &main_thread);
    const uint32_t count = 60000;
    seeded random = seeded_start(9);
    node **nodes =
        elements(main_thread.roots[0] = rgc_new_array(thread, type_of(REFERENCES), count, 0));
    for (uint32_t index = 0; index < count; index++) {
        rgc_store(cards, &nodes[index], rgc_new(thread, type_of(NODE)));
        rgc_new(thread, type_of(NODE));
        rgc_store(cards, &nodes[index]->left, nodes[seeded_below(&random, index + 1)]);
        rgc_store(cards, &nodes[index]->right, index > 0 ? nodes[index - 1] : NULL);
    }
    rgc_statistics totals;
    for (int round = 0; round < 6; round++) {
        rgc_collect(thread, RGC_FULL);
        rgc_get_statistics(thread, &totals);
        ck_assert_uint_eq(totals.freed_objects, count + (round > 2));
        if (round == 2) {
            main_thread.roots[0] = nodes[count - 1];
        }
        for (size_t limit = 0; round == 3 && !rgc_set_limit(heap, limit += RGC_PAGE_SIZE);) {
        }
    }
    ck_assert_uint_ge(crews, 6);
    ck_assert_pstr_eq(rgc_verify(thread).message, NULL);
    rgc_posix_destroy();
    rgc_posix_stop_helpers();
}
END_TEST

// Each old node gets a young child, and beside each child lies garbage.
START_TEST(helpers_scan_every_dirty_card)
{
    worker main_thread;
    real_helpers = rgc_posix_start_helpers(3);
    rgc_config config = {.helpers = {real_helpers.count, count_crews, real_helpers.yield},
                         .smallest_budget = (size_t)64 * KIB * KIB};
    rgc_thread *thread = create(config, &main_thread);
    const uint32_t count = 40000;
    node **nodes =
        elements(main_thread.roots[0] = rgc_new_array(thread, type_of(REFERENCES), count, 0));
    for (uint32_t index = 0; index < count; index++) {
        rgc_store(cards, &nodes[index], rgc_new(thread, type_of(NODE)));
    }
    rgc_collect(thread, RGC_FULL);
    crews = 0;
    const uint32_t stride = 7919; // a prime, so that the children lie far from one another
    for (uint32_t index = 0; index < count; index++) {
        rgc_store(cards, &nodes[index * stride % count]->left, rgc_new(thread, type_of(LEAF)));
        rgc_new(thread, type_of(LEAF));
    }
    rgc_collect(thread, RGC_MINOR);
    rgc_statistics totals;
    rgc_get_statistics(thread, &totals);
    ck_assert_uint_eq(totals.freed_objects, count);
    ck_assert_uint_eq(crews, 1);
    rgc_posix_destroy();
    rgc_posix_stop_helpers();
}
END_TEST

START_TEST(verification_panics_at_a_bad_root)
{
    worker main_thread;
    rgc_thread *thread = create((rgc_config){.verify = true}, &main_thread);
    main_thread.roots[0] = (char *)rgc_new(thread, type_of(NODE)) + RGC_GRANULE;
    close(STDERR_FILENO);
    rgc_collect(thread, RGC_FULL);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("threads");
    TCase *tests = test_case(suite, "threads");
    tcase_add_loop_test(tests, threads_trade_objects_through_collections, 0,
                        signals_are_prompt ? 3 : 1);
    tcase_add_test(tests, handles_are_never_shared_by_mistake);
    if (COLLECTS) {
        tcase_add_test(tests, helpers_mark_exactly_what_one_thread_would);
        tcase_add_test_raise_signal(tests, verification_panics_at_a_bad_root, SIGABRT);
    }
    if (signals_are_prompt) {
        tcase_add_test(tests, a_loop_without_calls_is_stopped);
        tcase_add_test(tests, a_scan_is_told_of_the_signal_that_stopped_its_thread);
    }
    if (RGC_GENERATIONS) {
        tcase_add_test(tests, helpers_scan_every_dirty_card);
    }
    return suite;
}
