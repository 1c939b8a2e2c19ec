#include "spare_chunks.h"

#include "../../dotnet/system/heap.h"
#include "../posix/own_threads.h"
#include "settings.h"

#include <pthread.h>
#include <rigel/gc_posix.h>

enum {
    SPARE_COUNT = 2,
    // A heap that stays below this many chunks starts no thread.
    CHUNKS_BEFORE_SPARES = 4,
};

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t taken;
    uint64_t requests;
    size_t count;
    void *chunks[SPARE_COUNT];
} spares = {.mutex = PTHREAD_MUTEX_INITIALIZER, .taken = PTHREAD_COND_INITIALIZER};

static void *prepare_chunk(void)
{
    size_t size = rgc_get_config(rgc_dotnet_heap)->chunk_size;
    volatile char *chunk = rgc_posix_acquire_dense_pages(NULL, size, RGC_BLOCK_SIZE);
    for (size_t offset = 0; chunk != NULL && offset < size; offset += RGC_PAGE_SIZE) {
        chunk[offset] = 0;
    }
    return (void *)chunk;
}

// Ends if the system runs out of memory; the heap then maps its own chunks.
static void *keep_spares(void *unused)
{
    for (void *chunk; (chunk = prepare_chunk()) != NULL;) {
        pthread_mutex_lock(&spares.mutex);
        spares.chunks[spares.count++] = chunk;
        while (spares.count == SPARE_COUNT) {
            pthread_cond_wait(&spares.taken, &spares.mutex);
        }
        pthread_mutex_unlock(&spares.mutex);
    }
    return unused;
}

static void start_keeper(void)
{
    pthread_t thread;
    if (rgc_posix_start_thread(&thread, "rigel-pages", keep_spares)) {
        pthread_detach(thread);
    }
}

static void *take_spare(void)
{
    pthread_mutex_lock(&spares.mutex);
    if (++spares.requests == CHUNKS_BEFORE_SPARES) {
        start_keeper();
    }
    void *chunk = spares.count != 0 ? spares.chunks[--spares.count] : NULL;
    pthread_mutex_unlock(&spares.mutex);
    pthread_cond_signal(&spares.taken);
    return chunk;
}

static bool may_be_spare(size_t size)
{
    // Spares lie outside the heap's limit, so there are none where it has one.
    const rgc_config *config = rgc_get_config(rgc_dotnet_heap);
    return size == config->chunk_size && config->helpers.count != 0 && aot_configured.limit == 0;
}

void *aot_acquire_dense_pages(void *host, size_t size, size_t alignment)
{
    void *chunk = may_be_spare(size) ? take_spare() : NULL;
    return chunk != NULL ? chunk : rgc_posix_acquire_dense_pages(host, size, alignment);
}
