#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): the C library's own switch
#include "own_threads.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

enum {
    // None of them recurses. The default of 8 MiB each would tell under a limit on address space.
    OWN_STACK_SIZE = 1 << 20
};

static pthread_once_t processors_once = PTHREAD_ONCE_INIT;
static cpu_set_t process_processors;

// The set stays empty if the machine has more processors than it can hold.
static void read_processors(void)
{
    sched_getaffinity(getpid(), sizeof process_processors, &process_processors);
}

void rgc_posix_note_processors(void)
{
    pthread_once(&processors_once, read_processors);
}

static bool create_with_small_stack(pthread_t *thread, void *(*run)(void *unused))
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, OWN_STACK_SIZE);
    bool has_started = pthread_create(thread, &attributes, run, NULL) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

bool rgc_posix_start_thread(pthread_t *thread, const char *name, void *(*run)(void *unused))
{
    rgc_posix_note_processors();
    // A new thread inherits the mask. The program's handlers must not run on one that never stops.
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool has_started = create_with_small_stack(thread, run);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (has_started) {
        // If either fails, the thread does its work all the same.
        pthread_setname_np(*thread, name);
        pthread_setaffinity_np(*thread, sizeof process_processors, &process_processors);
    }
    return has_started;
}
