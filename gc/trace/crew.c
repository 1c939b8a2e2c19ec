#include "crew.h"

#if RGC_THREADS && RGC_COLLECTS

enum {
    POOL_CAPACITY = 128,
    ENTRIES_BETWEEN_OFFERS = 512,
};
_Static_assert((size_t)POOL_CAPACITY <= RGC_BUILT_IN_ENTRIES, "the pool must fit an empty list");

// One call of rgc_trace_with_crew. The counts are read without the lock, to see if it is needed.
typedef struct shift {
    const rgc_config *config;
    rgc_tracer *leader;
    rgc_tracer *helpers;
    struct rgc_card_search *card_search;
    bool is_locked;
    size_t arrived;
    size_t working; // threads that have taken work and not finished it
    size_t idle;
    size_t deferred; // by the helpers
    size_t pooled;
    uintptr_t pool[POOL_CAPACITY];
} shift;

static void yield_in_shift(const shift *job)
{
    job->config->helpers.yield(job->config->host);
}

static void lock_shift(shift *job)
{
    while (__atomic_test_and_set(&job->is_locked, __ATOMIC_ACQUIRE)) {
        yield_in_shift(job);
    }
}

static void unlock_shift(shift *job)
{
    __atomic_clear(&job->is_locked, __ATOMIC_RELEASE);
}

static void offer_work(shift *job, rgc_work_list *work)
{
    size_t depth = rgc_work_depth(work);
    if (depth < 2 || RGC_LOAD(&job->idle) == 0 || RGC_LOAD(&job->pooled) != 0) {
        return;
    }
    lock_shift(job);
    size_t pooled = RGC_LOAD(&job->pooled);
    size_t count = rgc_min(depth / 2, POOL_CAPACITY - pooled);
    for (size_t index = 0; index < count; index++) {
        job->pool[pooled + index] = work->base[index];
        work->base[index] = *--work->top;
    }
    RGC_ADD(&job->pooled, count);
    unlock_shift(job);
}

// Under the lock: takes an equal share with the other idle threads of a pool that is not empty.
static void take_share(shift *job, rgc_work_list *work)
{
    size_t pooled = RGC_LOAD(&job->pooled);
    size_t idle = RGC_LOAD(&job->idle);
    size_t count = (pooled + idle - 1) / idle;
    __builtin_memcpy(work->top, &job->pool[pooled - count], count * sizeof *job->pool);
    work->top += count;
    RGC_ADD(&job->working, 1);
    RGC_ADD(&job->pooled, -count);
    RGC_ADD(&job->idle, -(size_t)1);
}

// Waits for a share of the pool. Returns false once nobody has any work left.
static bool wait_for_work(shift *job, rgc_work_list *work)
{
    RGC_ADD(&job->idle, 1);
    for (;;) {
        while (RGC_LOAD(&job->pooled) == 0 && RGC_LOAD(&job->working) != 0) {
            yield_in_shift(job);
        }
        lock_shift(job);
        bool has_work = RGC_LOAD(&job->pooled) != 0;
        if (has_work) {
            take_share(job, work);
        }
        bool is_over = RGC_LOAD(&job->working) == 0;
        unlock_shift(job);
        if (has_work || is_over) {
            return has_work;
        }
    }
}

// Returns false if no dirty block was left.
static bool trace_next_dirty_block(shift *job, rgc_tracer *tracer)
{
#if RGC_GENERATIONS
    if (job->card_search == NULL) {
        return false;
    }
    rgc_dirty_block block;
    lock_shift(job);
    bool has_block = rgc_next_dirty_block(tracer->space, job->card_search, &block);
    unlock_shift(job);
    if (has_block) {
        rgc_trace_dirty_block(tracer, &block);
    }
    return has_block;
#else
    (void)job, (void)tracer;
    return false;
#endif
}

// The tracer counts as working already.
static void work_until_over(shift *job, rgc_tracer *tracer)
{
    tracer->is_shared = true;
    do {
        do {
            while (!rgc_trace(tracer, ENTRIES_BETWEEN_OFFERS)) {
                offer_work(job, &tracer->work);
            }
        } while (trace_next_dirty_block(job, tracer));
        RGC_ADD(&job->working, -(size_t)1);
    } while (wait_for_work(job, &tracer->work));
    tracer->is_shared = false;
}

// The first thread to arrive, whichever it is, carries on with the leader's work.
static void join_shift(void *argument)
{
    shift *job = argument;
    size_t place = RGC_ADD(&job->arrived, 1) - 1;
    if (place == 0) {
        work_until_over(job, job->leader);
    } else if (place <= job->config->helpers.count) {
        rgc_tracer *helper = &job->helpers[place - 1];
        rgc_start_tracer(helper, job->leader->space, job->leader->references_flag);
        RGC_ADD(&job->working, 1);
        work_until_over(job, helper);
        RGC_ADD(&job->deferred, helper->deferred);
        rgc_reset_work_list(&helper->work, helper->space->pages);
    }
}

static size_t size_of_helpers(const rgc_pages *pages)
{
    return pages->config->helpers.count * sizeof(rgc_tracer);
}

void rgc_trace_with_crew(rgc_crew *crew, rgc_tracer *leader, struct rgc_card_search *card_search)
{
    RIGEL_ASSERT(rgc_has_crew(leader) && !leader->is_shared);
    rgc_pages *pages = leader->space->pages;
    if (crew->helpers == NULL && !leader->work.cannot_grow) {
        crew->helpers = rgc_acquire(pages, size_of_helpers(pages));
    }
    if (crew->helpers == NULL) {
        return;
    }
    shift job = {pages->config, leader, crew->helpers, card_search, .working = 1};
    pages->config->helpers.run(pages->config->host, join_shift, &job);
    RIGEL_ASSERT(job.working == 0 && job.pooled == 0);
    leader->deferred += job.deferred;
}

void rgc_release_crew(rgc_crew *crew, rgc_pages *pages)
{
    rgc_release(pages, crew->helpers, size_of_helpers(pages));
}

#endif
