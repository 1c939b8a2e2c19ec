// Each operation that takes no lock, with a collection at each of its instructions in turn.
//
// The processor's trap flag raises a signal after every instruction. At the chosen one the handler
// does what another thread could: it collects, with the interrupted registers and frames as
// conservative roots and every other object moving, and it takes handles and memory of its own.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for the names of registers
#include "test_host.h"

#include <signal.h>
#include <string.h>
#include <ucontext.h>

enum {
    TRAP_FLAG = 0x100,
    RED_ZONE = 128,
    MOVED_WORDS = 7,
    YOUNG_VALUE = 77,
};

typedef struct operation {
    void (*prepare)(void); // after the old objects have been made
    void (*run)(void);
    void (*check)(void);
} operation;

static struct {
    size_t steps_left;
    rgc_collection_kind kind;
    char *stack_top;
    rgc_thread other_thread;
    rgc_handle *others_handle;
    size_t collections;
} interruption;

// What the operations work on. The collector sees none of it but through rig.roots.
static node *young;
static void **old_array;
static rgc_handle *handle;
static void *outcome;
static rgc_range frozen;

// --- Interrupting

static void collect_from(ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    char *frames = (char *)registers[REG_RSP] - RED_ZONE;
    rgc_range roots[] = {{registers, sizeof(gregset_t), CONSERVATIVE, NULL},
                         {frames, (size_t)(interruption.stack_top - frames), CONSERVATIVE, NULL}};
    rgc_add_roots(rig.heap, &roots[0]);
    rgc_add_roots(rig.heap, &roots[1]);
    rgc_collect(&interruption.other_thread, interruption.kind);
    rgc_remove_roots(rig.heap, &roots[0]);
    rgc_remove_roots(rig.heap, &roots[1]);
    interruption.collections++;
}

// A host puts off a collection that comes in a critical region until its end, a later instruction.
static void on_step(int signal_number, siginfo_t *information, void *context)
{
    (void)signal_number, (void)information;
    if (interruption.steps_left == 0 || rig.critical != 0 || --interruption.steps_left != 0) {
        return;
    }
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    collect_from(context);
    interruption.others_handle = make_handle(RGC_HANDLE_DEPENDENT, rig.roots[0], NULL);
    rgc_set_budget(rig.heap, UINT64_MAX);
}

__attribute__((noinline)) static void run_in_steps(void (*run)(void))
{
    interruption.stack_top = __builtin_frame_address(0);
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
    run();
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~(uint64_t)TRAP_FLAG);
}

// Or the addresses that earlier calls left below the stack pointer would pass for roots.
__attribute__((noinline)) static void scrub_stack(void)
{
    char unused[4 * KIB];
    explicit_bzero(unused, sizeof unused);
}

// The operation's own registers are now the only roots of the object.
static node *take_young(void)
{
    node *object = *(node *volatile *)&young;
    __asm__ volatile("" : "+r"(object) : : "memory");
    *(void *volatile *)&rig.roots[1] = NULL;
    return object;
}

static void expect_young(const node *object)
{
    require(exists(object) && object->value == YOUNG_VALUE);
}

// --- The operations

static void nothing(void)
{
}

static void store_field(void)
{
    rgc_store(rig.cards, &old_array[0], take_young());
}

static void check_field(void)
{
    expect_young(old_array[0]);
}

// With no barrier, so only the move can dirty a card. No collection comes before it.
static void prepare_move(void)
{
    old_array[MOVED_WORDS] = young;
}

static void move_down(void)
{
    rgc_move(rig.cards, old_array, old_array + 1, (MOVED_WORDS + 1) * sizeof(void *));
    take_young();
}

static void check_move(void)
{
    expect_young(old_array[MOVED_WORDS - 1]);
    require(old_array[MOVED_WORDS] == NULL);
}

static void allocate_inline(void)
{
    node *object = rgc_try_allocate(&rig.thread, type_of(NODE), 0, RGC_HEADER_SIZE + sizeof(node),
                                    RGC_REFERENCES);
    object->value = YOUNG_VALUE;
    rgc_store(rig.cards, &old_array[0], object);
}

static void new_handle(void)
{
    handle = rgc_handle_new(rig.heap, RGC_HANDLE_DEPENDENT, rig.roots[0], take_young());
}

static void check_secondary(void)
{
    expect_young(rgc_handle_get_secondary(handle));
    require(handle != interruption.others_handle);
}

static void set_secondary(void)
{
    rgc_handle_set_secondary(rig.heap, rig.roots[2], take_young());
    handle = rig.roots[2];
}

static void set_target(void)
{
    rgc_handle_set(rig.heap, handle, take_young());
}

static void exchange_target(void)
{
    rgc_handle_compare_exchange(rig.heap, handle, take_young(), NULL);
}

static void check_target(void)
{
    expect_young(rgc_handle_get(handle));
}

static void prepare_to_free(void)
{
    handle = make_handle(RGC_HANDLE_DEPENDENT, rig.roots[0], young);
}

static void free_handle(void)
{
    rgc_handle_free(rig.heap, handle);
}

static void check_freed(void)
{
    rgc_handle *next = make_handle(RGC_HANDLE_DEPENDENT, NULL, NULL);
    require(next != interruption.others_handle);
    require(next == handle || interruption.others_handle == handle);
}

static void register_finalizer(void)
{
    rgc_register_finalizer(rig.heap, take_young());
}

static void check_finalized_once(void)
{
    collect(RGC_FULL);
    expect_young(rgc_next_finalizable(rig.heap));
    require(rgc_next_finalizable(rig.heap) == NULL);
}

static void prepare_to_suppress(void)
{
    rgc_register_finalizer(rig.heap, young);
}

static void suppress_finalizer(void)
{
    rgc_suppress_finalizer(take_young());
}

static void check_never_finalized(void)
{
    collect(RGC_FULL);
    require(rgc_next_finalizable(rig.heap) == NULL);
}

// Both die in the collection that interrupts.
static void prepare_two_finalizers(void)
{
    make(CRITICAL, 0);
    make(FINALIZABLE, 0);
    make_node(0);
}

static void prepare_queued_finalizer(void)
{
    ((node *)make(FINALIZABLE, 0))->value = YOUNG_VALUE;
    collect(RGC_FULL);
}

static void take_finalizable(void)
{
    *(void *volatile *)&rig.roots[3] = outcome = rgc_next_finalizable(rig.heap);
}

static void check_not_critical(void)
{
    require(outcome == NULL || ((rgc_object *)outcome)->type == type_of(FINALIZABLE));
}

static void check_taken(void)
{
    expect_young(outcome);
    require(statistics().pending_finalizers == 0);
}

static void prepare_frozen(void)
{
    static const uint64_t no_objects[2];
    frozen = (rgc_range){.start = (void *)no_objects, .size = sizeof no_objects};
    require(rgc_add_frozen(rig.heap, &frozen));
}

static void ask_questions(void)
{
    bool is_right = rgc_is_frozen(rig.heap, frozen.start) && rgc_is_old(rig.heap, rig.roots[0]);
    outcome = is_right ? &frozen : NULL;
}

static void check_answers(void)
{
    require(outcome == &frozen);
}

static const operation operations[] = {
    {nothing, store_field, check_field},
    {prepare_move, move_down, check_move},
    {nothing, allocate_inline, check_field},
    {nothing, new_handle, check_secondary},
    {nothing, set_secondary, check_secondary},
    {nothing, set_target, check_target},
    {nothing, exchange_target, check_target},
    {prepare_to_free, free_handle, check_freed},
    {nothing, register_finalizer, check_finalized_once},
    {prepare_to_suppress, suppress_finalizer, check_never_finalized},
    {prepare_two_finalizers, take_finalizable, check_not_critical},
    {prepare_queued_finalizer, take_finalizable, check_taken},
    {prepare_frozen, ask_questions, check_answers},
};

// --- The tests

// Stress mode moves all that it may, but would also collect at each allocation.
static void set_stress(uint32_t stress)
{
    ((rgc_config *)rgc_get_config(rig.heap))->stress = stress;
}

// Returns false if the operation ended before the instruction.
static bool interrupt_at(const operation *tried, size_t step, rgc_collection_kind kind)
{
    start((rgc_config){.poison = true, .compacts = true});
    interruption.others_handle = NULL;
    rgc_attach(rig.heap, &interruption.other_thread);
    old_array = elements(rig.roots[0] = make(REFERENCES, 2 * MOVED_WORDS));
    handle = make_handle(RGC_HANDLE_STRONG, NULL, NULL);
    rig.roots[2] = make_handle(RGC_HANDLE_DEPENDENT, rig.roots[0], NULL);
    collect(RGC_FULL);
    young = rig.roots[1] = make_node(YOUNG_VALUE);
    tried->prepare();

    scrub_stack();
    set_stress(1);
    interruption.kind = kind;
    interruption.steps_left = step;
    run_in_steps(tried->run);
    bool was_reached = interruption.steps_left == 0;
    interruption.steps_left = 0;
    set_stress(0);

    collect(RGC_MINOR);
    tried->check();
    require(!was_reached || rgc_handle_get(interruption.others_handle) == rig.roots[0]);
    finish();
    return was_reached;
}

START_TEST(an_operation_survives_a_collection_at_any_instruction)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    const operation *tried = &operations[_i];
    for (size_t step = 1; interrupt_at(tried, step, RGC_MINOR); step++) {
        interrupt_at(tried, step, RGC_FULL);
    }
    ck_assert_uint_gt(interruption.collections, 20);
}
END_TEST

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
        node *moved = make_node(round);
        from[count - 1] = moved; // with no barrier, so only the move can dirty a card
        rgc_move(rig.cards, to, from, count * sizeof(void *));
        from[count - 1] = NULL;
        collect(RGC_MINOR);
        ck_assert(exists(moved));
    }
    finish();
}
END_TEST

START_TEST(a_range_dirties_each_card_that_it_touches_and_no_other)
{
    static uint8_t cards[RGC_CARD_COUNT];
    for (uintptr_t start = RGC_CARD_SIZE; start <= (size_t)2 * RGC_CARD_SIZE;
         start += RGC_CARD_SIZE / 4) {
        for (size_t size = 0; size <= (size_t)3 * RGC_CARD_SIZE; size += sizeof(void *)) {
            memset(cards, 0, sizeof cards);
            rgc_dirty_cards(cards, (void *)start, size);
            for (uintptr_t card = 0; card < 8; card++) {
                bool is_touched = size != 0 && card >= start >> RGC_CARD_SHIFT &&
                                  card <= (start + size - 1) >> RGC_CARD_SHIFT;
                require(cards[card] == is_touched);
            }
        }
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("interleaving");
    TCase *tests = test_case(suite, "interleaving");
    tcase_add_loop_test(tests, an_operation_survives_a_collection_at_any_instruction, 0,
                        sizeof operations / sizeof *operations);
    tcase_add_loop_test(tests, a_minor_collection_finds_what_a_bulk_move_has_stored, 0, 2);
    tcase_add_test(tests, a_range_dirties_each_card_that_it_touches_and_no_other);
    return suite;
}
