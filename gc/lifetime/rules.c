// .NET's lifetime rules, between marking and sweeping:
//
// 1. Mark from strong handles and queued finalizers, and through dependent handles.
// 2. Clear short weak handles.
// 3. Queue every dead finalizable object, and only then mark from them.
// 4. Mark through dependent handles again.
// 5. Clear long weak and dependent handles.
//
// A minor collection looks only at the entries under dirty cards. Any other was last written before
// the previous collection, so all that it names is old.
#include "lifetime.h"

#if RGC_LIFETIME && RGC_COLLECTS

typedef struct lifetime_pass {
    rgc_lifetime *lifetime;
    rgc_marker *marker;
    const rgc_config *config;
    uint8_t *cards; // in a minor collection
} lifetime_pass;

static void run_step(lifetime_pass *pass, uint32_t kind, rgc_entry_visitor step)
{
    rgc_each_entry(&pass->lifetime->tables[kind], pass->cards, step, pass);
}

static bool has_dead_target(const lifetime_pass *pass, const rgc_handle *entry)
{
    return entry->target != NULL &&
           !rgc_space_is_marked(pass->marker->tracer.space, (uintptr_t)entry->target);
}

static void mark_target(void *context, rgc_handle *handle)
{
    const lifetime_pass *pass = context;
    rgc_mark(pass->marker, handle->target);
}

static void mark_if_counted(void *context, rgc_handle *handle)
{
    const rgc_config *config = ((const lifetime_pass *)context)->config;
    if (handle->target != NULL && config->is_counted != NULL &&
        config->is_counted(config->host, handle->target)) {
        mark_target(context, handle);
    }
}

static void mark_if_queued(void *context, rgc_handle *entry)
{
    if (rgc_is_queued(entry)) {
        mark_target(context, entry);
    }
}

static void add_dependent(void *context, rgc_handle *handle)
{
    const lifetime_pass *pass = context;
    rgc_add_ephemeron(&pass->lifetime->ephemerons, pass->marker, (rgc_ephemeron *)handle);
}

static void clear_if_dead(void *context, rgc_handle *handle)
{
    if (has_dead_target(context, handle)) {
        handle->target = NULL;
    }
}

static void queue_if_dead(void *context, rgc_handle *entry)
{
    const lifetime_pass *pass = context;
    if (!has_dead_target(pass, entry)) {
        return;
    }
    const rgc_config *config = pass->config;
    bool is_dealt_with =
        config->finalize_eagerly != NULL && config->finalize_eagerly(config->host, entry->target);
    if (is_dealt_with || rgc_take_suppression(entry->target)) {
        rgc_free_entry(pass->lifetime, entry);
    } else {
        rgc_queue_finalizer(&pass->lifetime->queues, entry);
    }
}

static void break_if_dead(void *context, rgc_handle *handle)
{
    const lifetime_pass *pass = context;
    if (handle->target == NULL || has_dead_target(pass, handle)) {
        rgc_break_ephemeron(&pass->lifetime->ephemerons, (rgc_ephemeron *)handle);
    }
}

static void mark_what_is_reachable(lifetime_pass *pass)
{
    run_step(pass, RGC_HANDLE_STRONG, mark_target);
    run_step(pass, RGC_HANDLE_PINNED, mark_target);
    run_step(pass, RGC_HANDLE_COUNTED, mark_if_counted);
    if (pass->lifetime->queues.length != 0) {
        run_step(pass, RGC_FINALIZER_ENTRY, mark_if_queued);
    }
    // First, so that few handles need wait and the crew is not kept from helping.
    rgc_finish_marking(pass->marker);
    run_step(pass, RGC_HANDLE_DEPENDENT, add_dependent);
    rgc_mark_through_ephemerons(&pass->lifetime->ephemerons, pass->marker);
}

static size_t resurrect_finalizable(lifetime_pass *pass)
{
    size_t queued_before = pass->lifetime->queues.length;
    run_step(pass, RGC_FINALIZER_ENTRY, queue_if_dead);
    size_t queued = pass->lifetime->queues.length - queued_before;
    if (queued != 0) {
        run_step(pass, RGC_FINALIZER_ENTRY, mark_if_queued);
        rgc_mark_through_ephemerons(&pass->lifetime->ephemerons, pass->marker);
    }
    return queued;
}

size_t rgc_apply_lifetime_rules(rgc_lifetime *lifetime, rgc_marker *marker,
                                rgc_collection_kind kind)
{
    const rgc_config *config = lifetime->pages->config;
    lifetime_pass pass = {lifetime, marker, config, rgc_is_minor(kind) ? config->cards : NULL};
    for (size_t table = 0; table < RGC_ENTRY_KINDS; table++) {
        lifetime->taken_before[table] = RGC_LOAD(&lifetime->tables[table].taken);
    }
    mark_what_is_reachable(&pass);
    run_step(&pass, RGC_HANDLE_SHORT_WEAK, clear_if_dead);
    size_t queued = resurrect_finalizable(&pass);
    marker->tracer.watcher = NULL;
    run_step(&pass, RGC_HANDLE_LONG_WEAK, clear_if_dead);
    run_step(&pass, RGC_HANDLE_COUNTED, clear_if_dead);
    run_step(&pass, RGC_HANDLE_DEPENDENT, break_if_dead);
    rgc_empty_buckets(&lifetime->ephemerons);
    return queued;
}

#endif
