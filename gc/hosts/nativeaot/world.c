// The heap's lock, and stopping the world through the runtime.
#include "../../../base/assertion.h"
#include "../../dotnet/system/heap.h"
#include "events.h"
#include "runtime.h"

#include <pthread.h>

enum {
    // The lock is mostly held for as long as it takes to hand out one block.
    LOCK_ATTEMPTS = 100,
};

static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
static __thread bool holds_lock;

// Under that lock.
static bool is_world_stopped;
static bool stopper_was_cooperative;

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

// A thread that blocked in cooperative mode would keep the holder from stopping the world.
static void wait_for_lock(void)
{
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

void rgc_host_lock(void *host)
{
    (void)host;
    RIGEL_ASSERT(!holds_lock);
    wait_for_lock();
    holds_lock = true;
}

void rgc_host_unlock(void *host)
{
    (void)host;
    RIGEL_ASSERT(holds_lock && !is_world_stopped);
    holds_lock = false;
    pthread_mutex_unlock(&heap_lock);
}

void rgc_host_stop_world(void *host, rgc_thread *collector)
{
    (void)host, (void)collector;
    RIGEL_ASSERT(holds_lock && !is_world_stopped);
    is_world_stopped = true;
    stopper_was_cooperative = ee_enable_preemptive();
    ee_suspend(SUSPEND_FOR_GC);
    for (rgc_thread *thread = rgc_first_thread(rgc_dotnet_heap); thread != NULL;
         thread = thread->next) {
        thread->at_safepoint = true;
    }
}

void rgc_host_resume_world(void *host, rgc_thread *collector)
{
    (void)host, (void)collector;
    RIGEL_ASSERT(holds_lock && is_world_stopped);
    aot_before_restart();
    is_world_stopped = false;
    ee_restart(true);
    if (stopper_was_cooperative) {
        ee_disable_preemptive();
    }
}
