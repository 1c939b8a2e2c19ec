// Threads: their allocation state, the heap's lock, and stopping them through the runtime.
#include "host.h"

#include <pthread.h>

enum {
    // The lock is mostly held for as long as it takes to hand out one block.
    LOCK_ATTEMPTS = 100,
};

// The allocation helpers find this by its name.
__attribute__((used, aligned(64))) __thread rgc_thread rgc_current_thread;

static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
static bool stopper_was_cooperative;
static pthread_key_t exiting_thread;

// Stands in for threads that read statistics before they have allocated.
static rgc_thread bystander;

// Stopped threads wait here.
static struct {
    pthread_mutex_t mutex;
    pthread_cond_t opened;
    bool is_closed;
} gate = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, false};

// --- Allocation state

static void detach_thread(void *thread)
{
    rgc_detach(thread);
}

void aot_start_world(void)
{
    bystander.heap = aot_heap;
    if (pthread_key_create(&exiting_thread, detach_thread) != 0) {
        aot_fail("the process has no thread-specific key left");
    }
}

rgc_thread *aot_thread(void)
{
    rgc_thread *thread = &rgc_current_thread;
    if (thread->heap == NULL) {
        rgc_attach(aot_heap, thread);
        thread->is_cooperative = true;
    }
    return thread;
}

// The runtime holds its list of threads here, which the holder of the heap's lock may be waiting
// for. So the thread detaches a little later, in the key's destructor.
void aot_thread_exits(void *self)
{
    (void)self;
    if (rgc_current_thread.heap != NULL &&
        pthread_setspecific(exiting_thread, &rgc_current_thread) != 0) {
        aot_fail("there is not enough memory to let a thread exit");
    }
}

rgc_statistics aot_statistics(void)
{
    rgc_statistics statistics;
    rgc_get_statistics(rgc_current_thread.heap != NULL ? &rgc_current_thread : &bystander,
                       &statistics);
    return statistics;
}

// --- The collector's hooks

// The runtime stops a thread only in managed code or in preemptive mode.
uintptr_t rgc_host_enter_critical(void *host)
{
    (void)host;
    return 0;
}

void rgc_host_leave_critical(void *host, uintptr_t entered)
{
    (void)host, (void)entered;
}

void rgc_host_lock(void *host)
{
    (void)host;
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        if (pthread_mutex_trylock(&heap_lock) == 0) {
            return;
        }
    }
    bool was_cooperative = ee_enable_preemptive();
    pthread_mutex_lock(&heap_lock);
    if (was_cooperative) {
        ee_disable_preemptive();
    }
}

void rgc_host_unlock(void *host)
{
    (void)host;
    pthread_mutex_unlock(&heap_lock);
}

void rgc_host_stop_world(void *host, rgc_thread *collector)
{
    (void)host, (void)collector;
    stopper_was_cooperative = ee_enable_preemptive();
    ee_suspend(SUSPEND_FOR_GC);
    for (rgc_thread *thread = rgc_first_thread(aot_heap); thread != NULL; thread = thread->next) {
        thread->at_safepoint = true;
    }
}

void rgc_host_resume_world(void *host, rgc_thread *collector)
{
    (void)host, (void)collector;
    aot_record_collection();
    ee_restart(true);
    if (stopper_was_cooperative) {
        ee_disable_preemptive();
    }
}

// --- The gate

static void set_gate(bool is_closed)
{
    pthread_mutex_lock(&gate.mutex);
    gate.is_closed = is_closed;
    pthread_mutex_unlock(&gate.mutex);
}

void aot_close_gate(void *self)
{
    (void)self;
    set_gate(true);
}

void aot_open_gate(void *self)
{
    (void)self;
    set_gate(false);
    pthread_cond_broadcast(&gate.opened);
}

uint32_t aot_wait_at_gate(void *self)
{
    (void)self;
    pthread_mutex_lock(&gate.mutex);
    while (gate.is_closed) {
        pthread_cond_wait(&gate.opened, &gate.mutex);
    }
    pthread_mutex_unlock(&gate.mutex);
    return 0;
}
