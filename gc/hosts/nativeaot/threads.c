#include "threads.h"

#include "../../dotnet/system/heap.h"
#include "failure.h"

#include <pthread.h>
#include <rigel/gc_posix.h>

// The allocation helpers find this by its name.
__attribute__((used, aligned(64))) __thread rgc_thread rgc_current_thread;

static pthread_key_t exiting_thread;

static void detach_thread(void *thread)
{
    rgc_detach(thread);
}

void aot_start_threads(void)
{
    if (pthread_key_create(&exiting_thread, detach_thread) != 0) {
        aot_fail("the process has no thread-specific key left");
    }
}

rgc_thread *aot_thread(void)
{
    rgc_thread *thread = &rgc_current_thread;
    if (thread->heap == NULL) {
        rgc_attach(rgc_dotnet_heap, thread);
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
