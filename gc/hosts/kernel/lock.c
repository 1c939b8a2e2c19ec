#include "lock.h"

#include "../../../base/assertion.h"
#include "cpu.h"
#include "critical.h"
#include "rest.h"
#include "state.h"

static uint32_t next_ticket;
static uint32_t served_ticket;
static const rgc_kernel_thread *lock_holder;

bool rgc_kernel_holds_lock(void)
{
    return __atomic_load_n(&lock_holder, __ATOMIC_RELAXED) == rgc_kernel_current();
}

static void become_lock_holder(void)
{
    __atomic_store_n(&lock_holder, rgc_kernel_current(), __ATOMIC_RELAXED);
}

void rgc_host_unlock(void *host)
{
    (void)host;
    RIGEL_ASSERT(rgc_kernel_holds_lock());
    __atomic_store_n(&lock_holder, NULL, __ATOMIC_RELAXED);
    __atomic_store_n(&served_ticket, served_ticket + 1, __ATOMIC_RELEASE);
}

void rgc_kernel_wait_for_lock(void)
{
    uint32_t ticket = __atomic_fetch_add(&next_ticket, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&served_ticket, __ATOMIC_ACQUIRE) != ticket) {
        rgc_kernel_relax();
    }
    become_lock_holder();
}

static bool take_lock_if_free(void)
{
    uint32_t ticket = __atomic_load_n(&served_ticket, __ATOMIC_ACQUIRE);
    if (!__atomic_compare_exchange_n(&next_ticket, &ticket, ticket + 1, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED)) {
        return false;
    }
    become_lock_holder();
    return true;
}

// A gatherer lets go of the lock for the sake of handlers. Threads wait until it has collected.
static void lock_at_rest(rgc_kernel_thread *thread, void *host)
{
    rgc_kernel_wait_for_lock();
    while (rgc_kernel_is_held(thread)) {
        rgc_host_unlock(host);
        rgc_kernel_wait_while_held(thread);
        rgc_kernel_wait_for_lock();
    }
}

void rgc_host_lock(void *host)
{
    RIGEL_ASSERT(rgc_kernel_current()->critical_depth != 0);
    if (rgc_kernel_holds_lock()) {
        rgc_host_panic(host, "a hook or a callback of the collector allocated, or waited", NULL);
    }
    if (take_lock_if_free()) {
        if (!rgc_kernel_is_held(rgc_kernel_current())) {
            return;
        }
        rgc_host_unlock(host);
    }
    rgc_kernel_at_rest(lock_at_rest, host);
}
