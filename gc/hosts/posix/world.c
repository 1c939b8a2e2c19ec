// Stopping and listing threads.
//
// The collector moves each thread from RUNNING to ASKED and waits for it to park, or from BLOCKED
// to HELD and need not wait. A thread parks at a safepoint, or in the signal handler unless it is
// in a critical region, in which case it parks on leaving that.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for pthread_getattr_np
#include <rigel/gc_posix.h>

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <time.h>

enum {
    STOP_SIGNAL = SIGPWR,
    RESIGNAL_NANOSECONDS = 10000000,
    SECOND_NANOSECONDS = 1000000000,
};

typedef enum thread_state {
    DETACHED,
    RUNNING,
    ASKED,
    PARKED,
    BLOCKED,
    HELD,
} thread_state;

typedef struct posix_thread {
    thread_state state;
    volatile sig_atomic_t critical;
    rgc_posix_options options;
    rgc_posix_stack stack;
    void *stack_limit;
    rgc_thread *allocator;
    pthread_t id;
    sem_t resumed;
    struct posix_thread *next;
} posix_thread;

__thread rgc_thread rgc_current_thread;
static __thread posix_thread self __attribute__((tls_model("initial-exec")));

static struct {
    rgc_heap *heap;
    pthread_mutex_t heap_lock; // also guards the list
    pthread_mutex_t stopped;   // locked while the world is
    sem_t parked;
    posix_thread *threads;
    pthread_key_t exit_key;
    bool owns_helpers;
} world = {.heap_lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_MUTEX_INITIALIZER};

static thread_state state_of(const posix_thread *thread)
{
    return __atomic_load_n(&thread->state, __ATOMIC_ACQUIRE);
}

static bool change_state(posix_thread *thread, thread_state from, thread_state to)
{
    return __atomic_compare_exchange_n(&thread->state, &from, to, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
}

// --- A thread's own side

__attribute__((noinline)) static void call_below_frame(void (*function)(void *), void *argument)
{
    self.stack.low = __builtin_frame_address(0);
    function(argument);
    __asm__ volatile("" : : : "memory"); // no tail call
}

// While `function` runs, self.stack covers every value that the callers hold in registers.
__attribute__((noinline)) static void call_with_saved_registers(void (*function)(void *),
                                                                void *argument)
{
    __builtin_unwind_init();
    call_below_frame(function, argument);
    __asm__ volatile("" : : : "memory");
}

static void park(void *signal_context)
{
    if (!change_state(&self, ASKED, PARKED)) {
        return;
    }
    self.stack.signal_context = signal_context;
    sem_post(&world.parked);
    while (sem_wait(&self.resumed) != 0) {
    }
    self.stack.signal_context = NULL;
}

// A request that comes just as the last park ends finds the thread still critical, hence the loop.
static void park_while_asked(void *signal_context)
{
    while (state_of(&self) == ASKED) {
        self.critical++;
        call_with_saved_registers(park, signal_context);
        self.critical--;
    }
}

static void on_stop_signal(int signal, siginfo_t *information, void *context)
{
    (void)signal, (void)information;
    void *frame = __builtin_frame_address(0);
    bool is_on_own_stack = frame >= self.stack_limit && frame < (void *)self.stack.high;
    if (!self.critical && is_on_own_stack) {
        int saved_errno = errno;
        park_while_asked(context);
        errno = saved_errno;
    }
}

void rgc_posix_safepoint(void)
{
    park_while_asked(NULL);
}

typedef struct blocking_call {
    void (*function)(void *argument);
    void *argument;
} blocking_call;

static void run_blocked(void *argument)
{
    const blocking_call *call = argument;
    while (!change_state(&self, RUNNING, BLOCKED)) {
        park(NULL);
    }
    call->function(call->argument);
    while (!change_state(&self, BLOCKED, RUNNING)) {
        pthread_mutex_lock(&world.stopped);
        pthread_mutex_unlock(&world.stopped);
    }
}

void rgc_posix_call_blocking(void (*function)(void *argument), void *argument)
{
    if (state_of(&self) == DETACHED) {
        function(argument);
        return;
    }
    blocking_call call = {function, argument};
    uintptr_t entered = rgc_host_enter_critical(NULL);
    call_with_saved_registers(run_blocked, &call);
    rgc_host_leave_critical(NULL, entered);
}

uintptr_t rgc_host_enter_critical(void *host)
{
    (void)host;
    self.critical++;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return 0;
}

void rgc_host_leave_critical(void *host, uintptr_t entered)
{
    (void)host, (void)entered;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (--self.critical == 0 && !self.options.cooperative) {
        park_while_asked(NULL);
    }
}

static void wait_for_heap_lock(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&world.heap_lock);
}

void rgc_host_lock(void *host)
{
    (void)host;
    if (pthread_mutex_trylock(&world.heap_lock) != 0) {
        rgc_posix_call_blocking(wait_for_heap_lock, NULL);
    }
}

void rgc_host_unlock(void *host)
{
    (void)host;
    pthread_mutex_unlock(&world.heap_lock);
}

// --- The collector's side

static void signal_asked_threads(void)
{
    for (posix_thread *thread = world.threads; thread != NULL; thread = thread->next) {
        if (!thread->options.cooperative && state_of(thread) == ASKED) {
            pthread_kill(thread->id, STOP_SIGNAL);
        }
    }
}

// A signal that finds a thread on an alternate stack is ignored, so it is sent again.
static void wait_until_one_parks(void)
{
    for (;;) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_nsec += RESIGNAL_NANOSECONDS;
        deadline.tv_sec += deadline.tv_nsec / SECOND_NANOSECONDS;
        deadline.tv_nsec %= SECOND_NANOSECONDS;
        if (sem_timedwait(&world.parked, &deadline) == 0) {
            return;
        }
        signal_asked_threads();
    }
}

// Returns whether the thread will park.
static bool ask_to_stop(posix_thread *thread)
{
    while (!change_state(thread, BLOCKED, HELD)) {
        if (change_state(thread, RUNNING, ASKED)) {
            return true;
        }
    }
    return false;
}

void rgc_host_stop_world(void *host, rgc_thread *collector)
{
    (void)host, (void)collector;
    pthread_mutex_lock(&world.stopped);
    size_t asked = 0;
    for (posix_thread *thread = world.threads; thread != NULL; thread = thread->next) {
        asked += thread != &self && ask_to_stop(thread);
    }
    signal_asked_threads();
    for (; asked > 0; asked--) {
        wait_until_one_parks();
    }
    for (posix_thread *thread = world.threads; thread != NULL; thread = thread->next) {
        // The collector may be a signal handler that interrupted its own thread's allocation.
        thread->allocator->at_safepoint = thread != &self && thread->stack.signal_context == NULL;
    }
}

void rgc_host_resume_world(void *host, rgc_thread *collector)
{
    (void)host, (void)collector;
    for (posix_thread *thread = world.threads; thread != NULL; thread = thread->next) {
        if (!change_state(thread, HELD, BLOCKED) && change_state(thread, PARKED, RUNNING)) {
            sem_post(&thread->resumed);
        }
    }
    pthread_mutex_unlock(&world.stopped);
}

void rgc_posix_scan_words(void **low, void **high, stackwalk_visitor visit, void *context)
{
    for (void **word = low; word < high; word++) {
        visit(context, word,
              STACKWALK_ROOT_INTERIOR | STACKWALK_ROOT_PINNED | STACKWALK_ROOT_CONSERVATIVE);
    }
}

typedef struct root_scan {
    stackwalk_visitor visit;
    void *context;
} root_scan;

static void scan_threads(void *argument)
{
    const root_scan *scan = argument;
    for (const posix_thread *thread = world.threads; thread != NULL; thread = thread->next) {
        const rgc_posix_options *options = &thread->options;
        if (options->scan != NULL) {
            options->scan(options->argument, &thread->stack, scan->visit, scan->context);
        } else {
            rgc_posix_scan_words(thread->stack.low, thread->stack.high, scan->visit, scan->context);
        }
    }
}

void rgc_host_scan_roots(void *host, rgc_thread *collector, stackwalk_visitor visit, void *context)
{
    (void)host, (void)collector;
    root_scan scan = {visit, context};
    call_with_saved_registers(scan_threads, &scan);
}

// --- Coming and going

static bool find_own_stack(void)
{
    pthread_attr_t attributes;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) {
        return false;
    }
    pthread_attr_getstack(&attributes, &self.stack_limit, &size);
    pthread_attr_destroy(&attributes);
    self.stack.high = (void **)((char *)self.stack_limit + size);
    return true;
}

static void accept_stop_signal(void)
{
    struct sigaction action = {.sa_sigaction = on_stop_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask); // no other handler may use the heap on a parked thread
    sigaction(STOP_SIGNAL, &action, NULL);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, STOP_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

rgc_thread *rgc_posix_attach(const rgc_posix_options *options)
{
    if (state_of(&self) != DETACHED) {
        return &rgc_current_thread;
    }
    if (world.heap == NULL || !find_own_stack()) {
        return NULL;
    }
    self.options = options != NULL ? *options : (rgc_posix_options){0};
    self.allocator = &rgc_current_thread;
    self.id = pthread_self();
    sem_init(&self.resumed, 0, 0);
    if (!self.options.cooperative) {
        accept_stop_signal();
    }
    pthread_setspecific(world.exit_key, &self);
    rgc_attach(world.heap, &rgc_current_thread);
    rgc_current_thread.is_cooperative = self.options.cooperative;
    pthread_mutex_lock(&world.heap_lock);
    self.next = world.threads;
    world.threads = &self;
    change_state(&self, DETACHED, RUNNING);
    pthread_mutex_unlock(&world.heap_lock);
    return &rgc_current_thread;
}

void rgc_posix_detach(void)
{
    if (state_of(&self) == DETACHED) {
        return;
    }
    uintptr_t entered = rgc_host_enter_critical(NULL);
    rgc_host_lock(NULL);
    posix_thread **link = &world.threads;
    while (*link != &self) {
        link = &(*link)->next;
    }
    *link = self.next;
    change_state(&self, RUNNING, DETACHED);
    rgc_host_unlock(NULL);
    rgc_host_leave_critical(NULL, entered);
    rgc_detach(&rgc_current_thread);
    sem_destroy(&self.resumed);
}

static void scan_nothing(void *argument, const rgc_posix_stack *stack, stackwalk_visitor visit,
                         void *context)
{
    (void)argument, (void)stack, (void)visit, (void)context;
}

// The thread's frames are gone by now, and its scan function may have described them.
static void detach_at_exit(void *unused)
{
    (void)unused;
    self.options.scan = scan_nothing;
    rgc_posix_detach();
}

rgc_heap *rgc_posix_create(const rgc_config *config)
{
    if (world.heap != NULL || pthread_key_create(&world.exit_key, detach_at_exit) != 0) {
        return NULL;
    }
    rgc_config completed = config != NULL ? *config : (rgc_config){0};
    if (completed.discard_pages == NULL) {
        completed.discard_pages = rgc_posix_discard_pages;
    }
    if (completed.acquire_dense_pages == NULL) {
        completed.acquire_dense_pages = rgc_posix_acquire_dense_pages;
    }
    if (completed.page_size == 0) {
        completed.page_size = rgc_posix_page_size();
    }
    world.owns_helpers = completed.helpers.run == NULL;
    if (world.owns_helpers) {
        completed.helpers = rgc_posix_start_helpers(completed.helpers.count);
    }
    sem_init(&world.parked, 0, 0);
    world.heap = rgc_create(&completed);
    if (world.heap == NULL) {
        rgc_posix_destroy();
    }
    return world.heap;
}

void rgc_posix_destroy(void)
{
    rgc_posix_detach();
    if (world.heap != NULL) {
        rgc_destroy(world.heap);
    }
    world.heap = NULL;
    if (world.owns_helpers) {
        rgc_posix_stop_helpers();
    }
    sem_destroy(&world.parked);
    pthread_key_delete(world.exit_key);
}
