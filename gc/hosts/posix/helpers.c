// Threads that sleep until the marker has work for them.
#include "own_threads.h"

#include <rigel/gc_posix.h>

#include <pthread.h>
#include <sched.h>

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t job_posted;
    pthread_cond_t job_left;
    void (*work)(void *argument); // null once the job takes no more helpers
    void *argument;
    uint64_t jobs;
    uint32_t working;
    bool quitting;
    uint32_t count;
    pthread_t threads[RGC_MAX_HELPERS];
} helper_pool = {
    .mutex = PTHREAD_MUTEX_INITIALIZER,
    .job_posted = PTHREAD_COND_INITIALIZER,
    .job_left = PTHREAD_COND_INITIALIZER,
};

static void *serve_as_helper(void *unused)
{
    uint64_t jobs_seen = 0;
    pthread_mutex_lock(&helper_pool.mutex);
    while (!helper_pool.quitting) {
        void (*work)(void *) = helper_pool.work;
        void *argument = helper_pool.argument;
        if (work == NULL || jobs_seen == helper_pool.jobs) {
            pthread_cond_wait(&helper_pool.job_posted, &helper_pool.mutex);
            continue;
        }
        jobs_seen = helper_pool.jobs;
        helper_pool.working++;
        pthread_mutex_unlock(&helper_pool.mutex);
        work(argument);
        pthread_mutex_lock(&helper_pool.mutex);
        helper_pool.working--;
        pthread_cond_signal(&helper_pool.job_left);
    }
    pthread_mutex_unlock(&helper_pool.mutex);
    return unused;
}

static void run_on_helpers(void *host, void (*work)(void *argument), void *argument)
{
    (void)host;
    pthread_mutex_lock(&helper_pool.mutex);
    helper_pool.work = work;
    helper_pool.argument = argument;
    helper_pool.jobs++;
    pthread_mutex_unlock(&helper_pool.mutex);
    pthread_cond_broadcast(&helper_pool.job_posted);

    work(argument);

    pthread_mutex_lock(&helper_pool.mutex);
    helper_pool.work = NULL;
    while (helper_pool.working != 0) {
        pthread_cond_wait(&helper_pool.job_left, &helper_pool.mutex);
    }
    pthread_mutex_unlock(&helper_pool.mutex);
}

static void yield_processor(void *host)
{
    (void)host;
    sched_yield();
}

rgc_helpers rgc_posix_start_helpers(uint32_t count)
{
    while (helper_pool.count < count && helper_pool.count < RGC_MAX_HELPERS &&
           rgc_posix_start_thread(&helper_pool.threads[helper_pool.count], "rigel-marker",
                                  serve_as_helper)) {
        helper_pool.count++;
    }
    return (rgc_helpers){helper_pool.count, run_on_helpers, yield_processor};
}

void rgc_posix_stop_helpers(void)
{
    pthread_mutex_lock(&helper_pool.mutex);
    helper_pool.quitting = true;
    pthread_mutex_unlock(&helper_pool.mutex);
    pthread_cond_broadcast(&helper_pool.job_posted);
    for (; helper_pool.count > 0; helper_pool.count--) {
        pthread_join(helper_pool.threads[helper_pool.count - 1], NULL);
    }
    helper_pool.quitting = false;
}
