// Runs the C# of this folder on the collector, with no .NET runtime.
//
//     driver ways | deaths | queries | threads | exhaust | array LENGTH
//     driver interrupt OFFSET...   the instructions' distances from rgc_abi_barriers_start
#include <rigel/gc_abi.h>
#include <rigel/gc_debug.h>
#include <rigel/gc_lifetime.h>
#include <rigel/gc_managed.h>

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

void hold_in_every_way(void);
void let_objects_die(void);
void ask_system_gc(void);
void prepare_helpers(void);
int use_helpers(int shift);
int work_on_thread(int64_t id, int rounds);
int exhaust_on_thread(int64_t id, int rounds);
void allocate_array(int64_t length);

// --- What the C# calls

rgc_handle *new_handle(int kind, void *target, void *secondary);
void free_handle(rgc_handle *handle);
void *next_finalizable(void);
int is_allocated(void *object);
void call_back(void (*method)(void));
void report(const uint16_t *name, int length, int passed);

rgc_handle *new_handle(int kind, void *target, void *secondary)
{
    return rgc_handle_new(rgc_current_thread.heap, (rgc_handle_kind)kind, target, secondary);
}

void free_handle(rgc_handle *handle)
{
    rgc_handle_free(rgc_current_thread.heap, handle);
}

void *next_finalizable(void)
{
    return rgc_next_finalizable(rgc_current_thread.heap);
}

// Asked through another state, so that this thread keeps its buffers.
static rgc_thread handler_state;

int is_allocated(void *object)
{
    return rgc_find_object(&handler_state, object) == object;
}

// Overwrites preserved registers, so that the walker must find where they were saved.
void call_back(void (*method)(void))
{
#ifdef __x86_64__
    __asm__ volatile("xor %%ebx, %%ebx; xor %%r14d, %%r14d; xor %%r15d, %%r15d" ::
                         : "rbx", "r14", "r15");
#else
    __asm__ volatile("mov x19, 0; mov x20, 0; mov x21, 0" ::: "x19", "x20", "x21");
#endif
    method();
    __asm__ volatile("" ::: "memory");
}

void report(const uint16_t *name, int length, int passed)
{
    printf("%s ", passed ? "passed" : "FAILED");
    for (int index = 0; index < length; index++) {
        putchar(name[index]);
    }
    putchar('\n');
    fflush(stdout);
}

// --- A breakpoint whose handler allocates and collects

#ifdef __x86_64__
static const uint8_t trap[] = {0xcc};
#else
static const uint8_t trap[] = {0x00, 0x00, 0x20, 0xd4};
#endif

static struct {
    uint8_t *place; // null once it has been hit
    uint8_t original[sizeof trap];
    rgc_collection_kind kind;
    void *context;
    rgc_handle *handle; // the handler's
} breakpoint;

static void write_code(uint8_t *place, const uint8_t *bytes)
{
    uintptr_t page = (uintptr_t)place & -(uintptr_t)RGC_PAGE_SIZE;
    if (mprotect((void *)page, RGC_PAGE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        abort();
    }
    memcpy(place, bytes, sizeof trap);
    __builtin___clear_cache((char *)place, (char *)place + sizeof trap);
}

static void on_trap(int signal, siginfo_t *information, void *context)
{
    (void)signal, (void)information;
    static const struct {
        _Alignas(8) rgc_method_table table;
    } bytes = {{RGC_TYPE_HAS_ELEMENTS | 1, RGC_SMALLEST_SLOT}};
#ifdef __x86_64__
    const int rip = 16;
    ((greg_t *)&((ucontext_t *)context)->uc_mcontext)[rip] -= sizeof trap;
#endif
    write_code(breakpoint.place, breakpoint.original);
    breakpoint.place = NULL;
    breakpoint.context = context;
    rgc_collect(&handler_state, breakpoint.kind);
    for (uint32_t length = 0; length < 48; length++) {
        memset((char *)rgc_new_array(&handler_state, &bytes.table, length, 0) + 16, 0xff, length);
    }
    // The free list gets its first entry back, but not its second: the ABA problem.
    rgc_handle *first = new_handle(RGC_HANDLE_STRONG, NULL, NULL);
    breakpoint.handle = new_handle(RGC_HANDLE_STRONG, NULL, NULL);
    free_handle(first);
    breakpoint.context = NULL;
}

static void scan_at_breakpoint(void *thread, const rgc_posix_stack *stack, stackwalk_visitor visit,
                               void *context)
{
    rgc_posix_stack stopped = {stack->low, stack->high, breakpoint.context};
    rgc_managed_options().scan(thread, &stopped, visit, context);
}

// Frees the handler's handle. Returns whether nobody else could have been given it.
static bool release_handlers_handle(void)
{
    void *others[4];
    const size_t count = sizeof others / sizeof *others;
    bool was_exclusive = true;
    for (size_t index = 0; index < count; index++) {
        others[index] = new_handle(RGC_HANDLE_STRONG, NULL, NULL);
        was_exclusive &= others[index] != breakpoint.handle;
    }
    for (size_t index = 0; index < count; index++) {
        free_handle(others[index]);
    }
    if (breakpoint.handle != NULL) {
        free_handle(breakpoint.handle);
    }
    breakpoint.handle = NULL;
    return was_exclusive;
}

// Only one instruction is interrupted in each run: an earlier collection would make all objects old
// and hide a faulty barrier. Prints each offset that was reached.
static bool interrupt_at(const char *offset)
{
    const int alignments = 4;
    bool was_reached = false;
    for (int run = 0; run < 2 * alignments; run++) {
        uint8_t *place = (uint8_t *)((uintptr_t)rgc_abi_barriers_start + (uintptr_t)atol(offset));
        breakpoint.place = place;
        breakpoint.kind = run < alignments ? RGC_MINOR : RGC_FULL;
        memcpy(breakpoint.original, place, sizeof trap);
        write_code(place, trap);
        bool passed = use_helpers(run % alignments);
        was_reached |= breakpoint.place == NULL;
        write_code(place, breakpoint.original);
        if (!passed || !release_handlers_handle()) {
            printf("FAILED at %s\n", offset);
            return false;
        }
    }
    if (was_reached) {
        printf("reached %s\n", offset);
    }
    return true;
}

static bool interrupt_each(char **offsets)
{
    rgc_posix_detach();
    rgc_posix_attach(
        &(rgc_posix_options){scan_at_breakpoint, rgc_managed_options().argument, false});
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    prepare_helpers();
    release_handlers_handle(); // stocks the free list
    while (*offsets != NULL && interrupt_at(*offsets)) {
        offsets++;
    }
    return *offsets == NULL;
}

// --- Threads

_Static_assert(RGC_ABI_THREAD == RGC_ABI_THREAD_IN_TLS, "these test the default place");

static void *work(void *id)
{
    const int rounds = 1500;
    return work_on_thread((intptr_t)id, rounds) ? id : NULL;
}

static void *exhaust(void *id)
{
    const int rounds = 5;
    return exhaust_on_thread((intptr_t)id, rounds) ? id : NULL;
}

static bool run_threads(void *(*body)(void *id))
{
    pthread_t threads[4];
    const size_t count = sizeof threads / sizeof *threads;
    for (size_t index = 0; index < count; index++) {
        pthread_create(&threads[index], NULL, body, (void *)((index + 1) << 20));
    }
    bool passed = true;
    for (size_t index = 0; index < count; index++) {
        void *result = NULL;
        pthread_join(threads[index], &result);
        passed &= result != NULL;
    }
    return passed;
}

static bool run(const char *command, char **arguments)
{
    if (strcmp(command, "ways") == 0) {
        hold_in_every_way();
    } else if (strcmp(command, "deaths") == 0) {
        let_objects_die();
    } else if (strcmp(command, "queries") == 0) {
        ask_system_gc();
    } else if (strcmp(command, "array") == 0) {
        allocate_array(atoll(arguments[0]));
    } else if (strcmp(command, "exhaust") == 0) {
        return run_threads(exhaust);
    } else {
        return strcmp(command, "threads") == 0 ? run_threads(work) : interrupt_each(arguments);
    }
    return true;
}

// Nothing is verified: a lost object must show in the C#, as it would in a user's program.
int main(int argc, char **argv)
{
    if (argc < 2) {
        return 2;
    }
    rgc_config config = {.poison = true, .smallest_budget = 64 << 10, .limit = 256 << 20};
    config.stress = strcmp(argv[1], "ways") == 0;
    if (strcmp(argv[1], "exhaust") == 0) {
        config.limit = 8 << 20;
    }
    bool wants_defaults = strcmp(argv[1], "queries") == 0;
    const char *failure = rgc_managed_start(wants_defaults ? NULL : &config);
    if (failure != NULL) {
        fprintf(stderr, "%s\n", failure);
        return EXIT_FAILURE;
    }
    rgc_attach(rgc_current_thread.heap, &handler_state);
    handler_state.at_safepoint = true;
    bool passed = run(argv[1], argv + 2);
    rgc_statistics totals;
    rgc_get_statistics(&rgc_current_thread, &totals);
    stackwalk_result walks = rgc_managed_walks();
    printf("minor=%" PRIu64 " full=%" PRIu64 " precise=%" PRIu64 " conservative=%" PRIu64 "\n",
           totals.collections - totals.full_collections, totals.full_collections,
           walks.precise_frames, walks.conservative_words);
    if (walks.fallback.status || walks.failure.status) {
        printf("fallback: %s; failure: %s\n", stackwalk_status_message(walks.fallback.status),
               stackwalk_status_message(walks.failure.status));
    }
    failure = rgc_verify(&rgc_current_thread).message;
    if (failure != NULL) {
        printf("FAILED verification: %s\n", failure);
    }
    return passed && failure == NULL ? EXIT_SUCCESS : EXIT_FAILURE;
}
