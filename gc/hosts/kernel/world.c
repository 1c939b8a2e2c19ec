// Stopping the world.
//
// Stopping freezes every thread where it is. If some are then in places that GCInfo does not
// describe, the collector lets go of the lock and gathers them: they run on, hijacked, while the
// others are held. Then it freezes them all and looks again.
#include "../../../base/assertion.h"
#include "../../dotnet/system/heap.h"
#include "cpu.h"
#include "critical.h"
#include "lock.h"
#include "rest.h"
#include "state.h"

enum {
    // With no arrival, look again this often: that interrupts the other CPUs at new instructions.
    // If their handlers take longer, the stragglers never get to run, so the time then doubles.
    GATHERING_NANOSECONDS = 200 * 1000,
    // What handlers may allocate during a gathering before they start a collection of their own.
    GATHERING_BUDGET = 256 * 1024,
    // How many collections go without waiting after one overrun, and after many in a row.
    FIRST_PENALTY = 64,
    LONGEST_PENALTY = 4096,
};

// --- Freezing

// An interrupted thread stands still, so only its transition, read afterwards, is sure to hold.
static void wait_until_at_rest(rgc_kernel_thread *thread)
{
    for (;; rgc_kernel_relax()) {
        void *saved = __atomic_load_n(&thread->interrupted, __ATOMIC_SEQ_CST);
        void *frame = __atomic_load_n(&thread->transition, __ATOMIC_SEQ_CST);
        if (frame != NULL) {
            thread->stopped = (stackwalk_context){.saved = frame, .stop = STACKWALK_IN_PINVOKE};
            return;
        }
        if (saved != NULL) {
            thread->stopped = rgc_kernel_interrupt_context(saved);
            return;
        }
    }
}

static void freeze_world(void *host, const rgc_thread *collector)
{
    RIGEL_ASSERT(rgc_kernel_holds_lock() && !rgc_kernel_is_world_stopped());
    __atomic_fetch_or(&RhpTrapThreads, RGC_WORLD_STOPPED, __ATOMIC_SEQ_CST);
    rgc_host_interrupt_cpus(host);
    for (rgc_thread *each = rgc_first_thread(rgc_dotnet_heap); each != NULL; each = each->next) {
        rgc_kernel_thread *thread = (rgc_kernel_thread *)each;
        if (each != collector) {
            wait_until_at_rest(thread);
            each->at_safepoint = thread->stopped.stop == STACKWALK_IN_PINVOKE ||
                                 rgc_kernel_is_managed_code(thread->interrupted_pc);
        }
    }
}

void rgc_host_resume_world(void *host, rgc_thread *collector)
{
    (void)host, (void)collector;
    RIGEL_ASSERT(rgc_kernel_holds_lock() && rgc_kernel_is_world_stopped());
    __atomic_fetch_and(&RhpTrapThreads, ~(uint32_t)RGC_WORLD_STOPPED, __ATOMIC_SEQ_CST);
}

// --- Gathering

// Only the gatherer uses these.
static struct {
    bool should_yield;
    uint32_t gatherings_to_skip;
    uint32_t penalty; // how many were skipped after the last overrun
} gathering;

// A thread that has not moved since time last ran out is not waited for again.
static bool is_straggler(const rgc_kernel_thread *thread)
{
    return thread != rgc_kernel_current() && thread->stopped.stop == STACKWALK_INTERRUPTED &&
           !thread->is_given_up && !rgc_kernel_was_at_safe_stop(thread);
}

// Zero if there are none. It changes, as a rule, when one of them moves.
static uint64_t stragglers_fingerprint(void)
{
    uint64_t sum = 0;
    for (rgc_thread *each = rgc_first_thread(rgc_dotnet_heap); each != NULL; each = each->next) {
        const rgc_kernel_thread *thread = (const rgc_kernel_thread *)each;
        if (is_straggler(thread)) {
            // The lowest bit says that there is one, and the others sum their PCs.
            sum = (sum + 2 * thread->interrupted_pc) | 1;
        }
    }
    return sum;
}

static void give_up_on_stragglers(void)
{
    for (rgc_thread *each = rgc_first_thread(rgc_dotnet_heap); each != NULL; each = each->next) {
        rgc_kernel_thread *thread = (rgc_kernel_thread *)each;
        if (is_straggler(thread)) {
            thread->is_given_up = true;
        }
    }
}

// A scheduler that did not switch when asked does so only on its tick, and would then keep the
// gatherer off its CPU for whole slices. So from then on it spins with interrupts masked, for the
// sake of the other CPUs' threads.
static void yield_or_spin(rgc_kernel_thread *gatherer)
{
    if (!gathering.should_yield) {
        rgc_kernel_relax();
        return;
    }
    gatherer->was_resumed = false;
    rgc_kernel_pass_time(gatherer);
    gathering.should_yield = gatherer->was_resumed;
}

static void let_stragglers_run(rgc_kernel_thread *thread, void *nanoseconds)
{
    uint64_t arrivals = __atomic_load_n(&rgc_kernel.arrivals, __ATOMIC_RELAXED);
    uint64_t start = rgc_dotnet_now();
    __atomic_store_n(&RhpTrapThreads, RGC_WORLD_GATHERING, __ATOMIC_SEQ_CST);
    rgc_host_unlock(rgc_kernel_hook_argument());
    do {
        yield_or_spin(thread);
    } while (__atomic_load_n(&rgc_kernel.arrivals, __ATOMIC_RELAXED) == arrivals &&
             rgc_dotnet_now() - start < *(const uint64_t *)nanoseconds);
    rgc_kernel_wait_for_lock();
}

// Handlers may collect during a gathering, and no straggler can move while they do.
static uint64_t running_time(void)
{
    return rgc_dotnet_now() - rgc_dotnet_statistics().total_pause_nanoseconds;
}

// Lets the stragglers run and freezes them again, until none is left or the time is up.
static void run_gathering_rounds(void *host, rgc_kernel_thread *collector, uint64_t deadline)
{
    uint64_t interval = GATHERING_NANOSECONDS;
    uint64_t stragglers = stragglers_fingerprint();
    for (uint64_t start = running_time(); stragglers != 0 && start < deadline;
         start = running_time()) {
        uint64_t left = deadline - start;
        rgc_kernel_at_rest(let_stragglers_run, &(uint64_t){interval < left ? interval : left});
        bool has_run_out = running_time() - start >= interval;
        freeze_world(host, &collector->allocator);
        uint64_t before = stragglers;
        stragglers = stragglers_fingerprint();
        if (has_run_out && stragglers == before) {
            interval *= 2;
        }
    }
}

// Nothing can cut a yield short. If one has taken far longer than the patience, the next would too.
static void penalize_overrun(bool has_overrun)
{
    if (!has_overrun) {
        gathering.penalty = 0;
    } else if (gathering.penalty == 0) {
        gathering.penalty = FIRST_PENALTY;
    } else if (gathering.penalty < LONGEST_PENALTY) {
        gathering.penalty *= 2;
    }
    gathering.gatherings_to_skip = gathering.penalty;
}

static void gather_threads(void *host, rgc_kernel_thread *collector)
{
    RIGEL_ASSERT(rgc_kernel.gatherer == NULL);
    uint64_t start = running_time();
    // A kernel with no clock has no way to bound the wait.
    uint64_t patience = start != 0 ? rgc_kernel.config.patience_nanoseconds : 0;
    if (rgc_get_budget(rgc_dotnet_heap) < GATHERING_BUDGET) {
        rgc_set_budget(rgc_dotnet_heap, GATHERING_BUDGET);
    }
    gathering.should_yield = true;
    __atomic_store_n(&rgc_kernel.gatherer, collector, __ATOMIC_RELAXED);
    run_gathering_rounds(host, collector,
                         patience < UINT64_MAX - start ? start + patience : UINT64_MAX);
    bool has_overrun = (running_time() - start) / 2 > patience;
    if (has_overrun || stragglers_fingerprint() != 0) {
        rgc_kernel.scans.timeouts++;
        give_up_on_stragglers();
    }
    penalize_overrun(has_overrun);
    __atomic_store_n(&rgc_kernel.gatherer, NULL, __ATOMIC_RELAXED);
    __atomic_store_n(&RhpTrapThreads, RGC_WORLD_STOPPED, __ATOMIC_SEQ_CST);
}

// Returns false if it could not wait for threads that are in no exact place.
static bool wait_for_stragglers(void *host, rgc_kernel_thread *collector)
{
    if (!rgc_kernel_can_yield(collector)) {
        return false;
    }
    if (rgc_kernel.config.never_hijack || stragglers_fingerprint() == 0) {
        return true;
    }
    if (gathering.gatherings_to_skip != 0) {
        gathering.gatherings_to_skip--;
        return false;
    }
    gather_threads(host, collector);
    return true;
}

void rgc_host_stop_world(void *host, rgc_thread *collector)
{
    rgc_kernel_thread *current = rgc_kernel_current();
    if (collector != &current->allocator) {
        rgc_host_panic(host, "the collector was given another thread's rgc_thread", collector);
    }
    freeze_world(host, collector);
    rgc_kernel.is_scan_counted = false;
    rgc_kernel.is_hurried = !wait_for_stragglers(host, current);
}
