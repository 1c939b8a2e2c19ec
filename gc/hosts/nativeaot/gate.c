#include "gate.h"

#include <pthread.h>
#include <stdbool.h>

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t opened;
    bool is_closed;
} gate = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, false};

static void set_gate(bool is_closed)
{
    pthread_mutex_lock(&gate.mutex);
    gate.is_closed = is_closed;
    pthread_mutex_unlock(&gate.mutex);
}

void aot_close_gate(void *self)
{
    (void)self;
    set_gate(true);
}

void aot_open_gate(void *self)
{
    (void)self;
    set_gate(false);
    pthread_cond_broadcast(&gate.opened);
}

uint32_t aot_wait_at_gate(void *self)
{
    (void)self;
    pthread_mutex_lock(&gate.mutex);
    while (gate.is_closed) {
        pthread_cond_wait(&gate.opened, &gate.mutex);
    }
    pthread_mutex_unlock(&gate.mutex);
    return 0;
}
