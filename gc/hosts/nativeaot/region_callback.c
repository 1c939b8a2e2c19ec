#include "region_callback.h"

#include "../../dotnet/system/regions.h"

#include <pthread.h>

static struct {
    pthread_mutex_t mutex; // never held across a wait for a collection
    bool was_set;          // in this region, which may have only one
    finalizer_work *waiting;
    uint64_t size;
    finalizer_work *scheduled;
} callbacks = {.mutex = PTHREAD_MUTEX_INITIALIZER};

// Under the mutex. An abandoned callback goes to the finalizer thread too, which frees it.
static void schedule_callback(bool is_abandoned)
{
    finalizer_work *work = __atomic_exchange_n(&callbacks.waiting, NULL, __ATOMIC_RELAXED);
    if (work != NULL) {
        work->is_scheduled = true;
        work->is_abandoned = is_abandoned;
        work->next = callbacks.scheduled;
        callbacks.scheduled = work;
        ee_wake_finalizer(true);
    }
}

static rgc_region_callback set_callback(finalizer_work *callback, uint64_t size)
{
    if (!rgc_dotnet_is_in_region()) {
        return RGC_CALLBACK_NOT_IN_REGION;
    }
    if (callbacks.was_set) {
        return RGC_CALLBACK_ALREADY_SET;
    }
    if (size > rgc_dotnet_region_size() || size <= rgc_dotnet_allocated_in_region()) {
        return RGC_CALLBACK_NO_BUDGET;
    }
    callbacks.was_set = true;
    callbacks.size = size;
    __atomic_store_n(&callbacks.waiting, callback, __ATOMIC_RELAXED);
    return RGC_CALLBACK_SET;
}

int aot_set_region_callback(void *self, finalizer_work *callback, uint64_t size)
{
    (void)self;
    pthread_mutex_lock(&callbacks.mutex);
    rgc_region_callback status = set_callback(callback, size);
    pthread_mutex_unlock(&callbacks.mutex);
    return status;
}

void aot_check_region_callback(void)
{
    if (__atomic_load_n(&callbacks.waiting, __ATOMIC_RELAXED) == NULL) {
        return;
    }
    pthread_mutex_lock(&callbacks.mutex);
    if (rgc_dotnet_allocated_in_region() >= callbacks.size) {
        schedule_callback(false);
    }
    pthread_mutex_unlock(&callbacks.mutex);
}

void aot_close_region_callback(bool was_exceeded)
{
    pthread_mutex_lock(&callbacks.mutex);
    schedule_callback(!was_exceeded);
    callbacks.was_set = false;
    pthread_mutex_unlock(&callbacks.mutex);
}

finalizer_work *aot_take_finalizer_work(void *self)
{
    (void)self;
    pthread_mutex_lock(&callbacks.mutex);
    finalizer_work *work = callbacks.scheduled;
    callbacks.scheduled = NULL;
    pthread_mutex_unlock(&callbacks.mutex);
    return work;
}
