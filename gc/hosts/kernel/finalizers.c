#include "finalizers.h"

#include "../../dotnet/exports/weak_references.h"
#include "../../dotnet/system/heap.h"
#include "state.h"

#include <rigel/gc_lifetime.h>

void *RhpGetNextFinalizableObject(void);
uint32_t RhpWaitForFinalizerRequest(void);
void RhpSignalFinalizationComplete(uint32_t count, int32_t full_collections);
void RhWaitForPendingFinalizers(int32_t allow_reentrant_wait);

enum {
    // What may wait for a kernel that has yet to ask for its first finalizable object.
    LONGEST_UNCLAIMED_QUEUE = 1024
};

// --- During a collection

static bool (*kernels_finalize_eagerly)(void *host, void *object);
static bool has_been_polled;
static uint64_t unclaimed_count;

// A kernel that never takes anything from the queue would otherwise keep every such object for
// good.
static bool is_queue_abandoned(void)
{
    if (rgc_kernel.config.has_finalizer_thread ||
        __atomic_load_n(&has_been_polled, __ATOMIC_RELAXED)) {
        return false;
    }
    return ++unclaimed_count > LONGEST_UNCLAIMED_QUEUE;
}

static bool finalize_in_collection(void *host, void *object)
{
    if (kernels_finalize_eagerly != NULL && kernels_finalize_eagerly(host, object)) {
        return true;
    }
    return rgc_dotnet_finalize_weak_reference(object) || is_queue_abandoned();
}

void rgc_kernel_configure_finalizers(rgc_config *config)
{
    kernels_finalize_eagerly = config->finalize_eagerly;
    config->finalize_eagerly = finalize_in_collection;
}

uint64_t rgc_kernel_skipped_finalizers(void)
{
    uint64_t count = __atomic_load_n(&unclaimed_count, __ATOMIC_RELAXED);
    return count > LONGEST_UNCLAIMED_QUEUE ? count - LONGEST_UNCLAIMED_QUEUE : 0;
}

// --- The finalizer thread. The two calls that wait are reached by P/Invoke, and yield meanwhile.

// Its passes over the queue.
static uint64_t passes_begun;
static uint64_t passes_ended;

// A finalizer may block or take any lock, so a handler is given none to run.
void *RhpGetNextFinalizableObject(void)
{
    rgc_heap *heap = rgc_dotnet_started_heap();
    __atomic_store_n(&has_been_polled, true, __ATOMIC_RELAXED);
    return rgc_kernel_current()->is_handler ? NULL : rgc_next_finalizable(heap);
}

static bool has_pending_finalizers(void)
{
    return rgc_dotnet_statistics().pending_finalizers != 0;
}

static rgc_kernel_thread *finalizer_thread;

uint32_t RhpWaitForFinalizerRequest(void)
{
    __atomic_store_n(&finalizer_thread, rgc_kernel_current(), __ATOMIC_RELAXED);
    while (!has_pending_finalizers()) {
        rgc_host_yield(rgc_kernel_hook_argument());
    }
    __atomic_fetch_add(&passes_begun, 1, __ATOMIC_SEQ_CST);
    return 1;
}

void RhpSignalFinalizationComplete(uint32_t count, int32_t full_collections)
{
    (void)count;
    (void)full_collections;
    __atomic_fetch_add(&passes_ended, 1, __ATOMIC_SEQ_CST);
}

// A pass ends with the queue empty. What is queued now is taken by the pass after the current one
// at the latest, so other threads' garbage cannot keep the caller here.
void RhWaitForPendingFinalizers(int32_t allow_reentrant_wait)
{
    (void)allow_reentrant_wait;
    if (!rgc_kernel.config.has_finalizer_thread) {
        return;
    }
    rgc_kernel_thread *thread = rgc_kernel_current();
    if (thread->is_handler || thread == __atomic_load_n(&finalizer_thread, __ATOMIC_RELAXED)) {
        return;
    }
    uint64_t last_pass = __atomic_load_n(&passes_begun, __ATOMIC_SEQ_CST) + 1;
    for (;; rgc_host_yield(rgc_kernel_hook_argument())) {
        bool is_empty = !has_pending_finalizers();
        uint64_t begun = __atomic_load_n(&passes_begun, __ATOMIC_SEQ_CST);
        uint64_t ended = __atomic_load_n(&passes_ended, __ATOMIC_SEQ_CST);
        if (ended >= last_pass || (is_empty && ended >= begun)) {
            return;
        }
    }
}
