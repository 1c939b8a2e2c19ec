// The collector's own threads, which the program never sees.
#ifndef RIGEL_GC_POSIX_OWN_THREADS_H
#define RIGEL_GC_POSIX_OWN_THREADS_H

#include <pthread.h>
#include <stdbool.h>

// Notes which processors the process may use. A host that starts its threads late calls this early,
// before the program can have bound a thread to fewer. Later calls do nothing.
__attribute__((visibility("hidden"))) void rgc_posix_note_processors(void);

// Starts a thread that takes no signals and may run on all of those, whichever thread starts it.
// `name` is at most 15 characters.
__attribute__((visibility("hidden"))) bool
rgc_posix_start_thread(pthread_t *thread, const char *name, void *(*run)(void *unused));

#endif
