// A host that stops one thread with our own signal, hijack and trampoline. At each stop a second
// thread has the stock collector compact the heap, and the C# then checks its references.
#include "kinds.h"
#include "proof.h"
#include "seeded.h"

#include <rigel/stackwalk_entry.h>

#include <semaphore.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

enum {
    SAMPLED_SCANS = 5000,
    FULL_SCANS = 30000,
    LONGEST_DELAY_NS = 100000,
    TRANSITION_FRAME_WORDS = 16,
};

// The stock runtime's: between the two, it may collect without stopping the thread.
void RhpPInvoke(void *frame);
void RhpPInvokeReturn(void *frame);
void real_throw(void *exception) __asm__("__real_RhpThrowEx");
void wrapped_throw(void *exception) __asm__("__wrap_RhpThrowEx");

void own_trampoline(void);
STACKWALK_HANDLER void on_arrival(stackwalk_registers *registers);
STACKWALK_HANDLER void on_hijack_request(stackwalk_registers *caller);
STACKWALK_DEFINE_TRAMPOLINE(own_trampoline, on_arrival);
STACKWALK_DEFINE_ENTRY(own_hijack_caller, on_hijack_request);

static struct {
    void *thread;
    stackwalk_stack stack;
    stackwalk_hijack_state hijack;
    const stackwalk_context *parked;
    volatile int may_interrupt;
    sem_t has_parked;
    sem_t may_resume;
    timer_t timer;
    seeded random;
    // Each requested hijack must end in exactly one way.
    bool is_requested;
} host;

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0) {
    }
}

static void park(const stackwalk_context *context)
{
    uint64_t frame[TRANSITION_FRAME_WORDS] = {0};
    host.parked = context;
    RhpPInvoke(frame);
    sem_post(&host.has_parked);
    wait_for(&host.may_resume);
    RhpPInvokeReturn(frame);
    host.parked = NULL;
}

void own_hijack_await_parking(void)
{
    wait_for(&host.has_parked);
}

void own_hijack_release(void)
{
    sem_post(&host.may_resume);
}

void on_arrival(stackwalk_registers *registers)
{
    stackwalk_context context = stackwalk_hijack_arrived(&host.hijack, registers);
    count_kinds(host.is_requested ? 0 : KIND(KIND_TIMED_HIJACK));
    host.is_requested = false;
    park(&context);
}

void on_hijack_request(stackwalk_registers *caller)
{
    if (host.is_requested) {
        process_fail("a hijacked method returned without passing the trampoline");
    }
    hijack_caller_with(&host.hijack, caller, own_trampoline);
    host.is_requested = true;
}

static void undo_hijack(const void *thread, scan_kind kind)
{
    if (thread == host.thread && host.hijack.place) {
        stackwalk_unhijack(&host.hijack);
        host.is_requested = false;
        count_kinds(KIND(kind));
    }
}

const stackwalk_context *own_hijack_prepare_scan(const void *thread)
{
    undo_hijack(thread, KIND_UNDONE_BY_SCAN);
    return thread == host.thread ? host.parked : NULL;
}

// The real one reads its caller's registers, so this must be compiled to a tail call.
void wrapped_throw(void *exception)
{
    undo_hijack(process_current_thread(), KIND_UNDONE_BY_THROW);
    real_throw(exception);
}

// In managed code, half of the stops are scanned where they are and the others are hijacked.
static void stop_thread(const stackwalk_context *context)
{
    stackwalk_walk walk;
    stackwalk_begin(&walk, &proof_walker, &host.stack, context);
    if (walk.pc - process.methods.code.address >= process.methods.code.size) {
        return;
    }
    if (seeded_below(&host.random, 2) == 0) {
        park(context);
        return;
    }
    gcinfo_error error = stackwalk_hijack(&host.hijack, &proof_walker, &host.stack, context,
                                          (uintptr_t)own_trampoline);
    if (error.status && error.status != STACKWALK_CANNOT_HIJACK) {
        process_fail("hijack: %s", stackwalk_status_message(error.status));
    }
}

static void set_timer(void)
{
    long delay = LONGEST_DELAY_NS - (long)seeded_below(&host.random, LONGEST_DELAY_NS / 2);
    timer_settime(host.timer, 0, &(struct itimerspec){.it_value.tv_nsec = delay}, NULL);
}

static void on_timer(int number, siginfo_t *info, void *ucontext)
{
    (void)number;
    (void)info;
    if (host.may_interrupt) {
        stackwalk_context context = stackwalk_signal_context(process.methods.target.cpu, ucontext);
        stop_thread(&context);
    }
    set_timer();
}

volatile int *own_hijack_start(void)
{
    host.thread = process_current_thread();
    host.stack = stackwalk_stock_stack(&process.stock, host.thread);
    host.random = seeded_start(0);
    struct sigaction action = {.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1, ._sigev_un._tid = gettid()};
    if (sem_init(&host.has_parked, 0, 0) || sem_init(&host.may_resume, 0, 0) ||
        sigaction(SIGUSR1, &action, NULL) || timer_create(CLOCK_MONOTONIC, &event, &host.timer)) {
        process_fail("cannot set up the timer");
    }
    set_timer();
    return &host.may_interrupt;
}

static kind_set promised_stops(void)
{
    kind_set kinds = KIND(KIND_ROOT_MOVED) | KIND(KIND_INTERRUPTED) |
                     KIND(KIND_RETURNED_REFERENCE) | KIND(KIND_RETURNED_TWO) | KIND(KIND_CATCH) |
                     KIND(KIND_UNSAFE_STOP) | KIND(KIND_TIMED_HIJACK) | KIND(KIND_UNDONE_BY_THROW) |
                     KIND(KIND_UNDONE_BY_SCAN);
    // No signal has been seen to land in the resolver of .NET 11.
    bool resolves_often = process.methods.target.version < GCINFO_NET11;
    return kinds | (resolves_often ? KIND(KIND_RETURNED_TO_DISPATCH) : 0);
}

int own_hijack_wants_more(void)
{
    return needs_more_scans(promised_stops(), full_run() ? FULL_SCANS : SAMPLED_SCANS);
}

int own_hijack_finish(void)
{
    timer_delete(host.timer);
    return report_kinds(promised_stops(), full_run() ? FULL_SCANS : SAMPLED_SCANS);
}
