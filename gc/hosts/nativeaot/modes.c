// No-GC regions, and the modes of GCSettings.
#include "host.h"

#include <pthread.h>

// The values of these five are the runtime's.
enum {
    STARTED,
    START_NO_MEMORY,
    START_TOO_LARGE,
    START_IN_PROGRESS,
};

enum {
    ENDED,
    END_NOT_IN_PROGRESS,
    END_INDUCED,
    END_EXCEEDED,
};

enum {
    CALLBACK_SET,
    CALLBACK_NOT_IN_REGION,
    CALLBACK_TOO_LATE,
    CALLBACK_ALREADY_SET,
};

enum {
    LATENCY_BATCH = 0,
    LATENCY_NO_GC_REGION = 4,
    LATENCY_SET = 0,
    LATENCY_REFUSED_IN_REGION = 1,
};

enum {
    COMPACTION_DEFAULT = 1
};

enum {
    // The budget counts slots and whole runs, where the program counts objects.
    WORST_SLOT_FACTOR = 2,
    RUN_ALLOWANCE = 1 << 20,
};

// Never held across a wait for a collection.
static pthread_mutex_t region_lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    bool is_active;
    int ending; // what ending it would answer
    uint64_t size;
    uint64_t allocated_at_start;
    uint64_t ordinary_budget;
    finalizer_work *callback;
    uint64_t callback_size;
} region = {.ending = END_NOT_IN_PROGRESS};

static finalizer_work *scheduled_work;
static int latency_mode = LATENCY_BATCH;
static int compaction_mode = COMPACTION_DEFAULT;

// --- Under region_lock

static uint64_t allocated_in_region(void)
{
    uint64_t allocated = aot_statistics().allocated_bytes;
    return allocated > region.allocated_at_start ? allocated - region.allocated_at_start : 0;
}

// An abandoned callback goes to the finalizer thread too, which frees it.
static void schedule_callback(bool is_abandoned)
{
    finalizer_work *work = __atomic_exchange_n(&region.callback, NULL, __ATOMIC_RELAXED);
    if (work != NULL) {
        work->is_scheduled = true;
        work->is_abandoned = is_abandoned;
        work->next = scheduled_work;
        scheduled_work = work;
        ee_wake_finalizer(true);
    }
}

static void leave_region(int ending)
{
    schedule_callback(ending != END_EXCEEDED);
    region.is_active = false;
    region.ending = ending;
}

static int enter_region(uint64_t size, uint64_t budget)
{
    if (region.is_active) {
        return START_IN_PROGRESS;
    }
    region.is_active = true;
    region.ending = ENDED;
    region.size = size;
    region.callback_size = 0;
    region.allocated_at_start = aot_statistics().allocated_bytes;
    region.ordinary_budget = rgc_get_budget(aot_heap);
    rgc_set_budget(aot_heap, budget > region.ordinary_budget ? budget : region.ordinary_budget);
    return STARTED;
}

// --- Regions

static bool has_room_for(uint64_t budget)
{
    rgc_statistics statistics = aot_statistics();
    uint64_t occupied = statistics.used_bytes + statistics.last.fragmented_bytes;
    return occupied + budget + RUN_ALLOWANCE <= aot_available_memory();
}

int aot_start_region(void *self, uint64_t size, bool knows_large_size, uint64_t large_size,
                     bool forbids_full_collection)
{
    (void)knows_large_size, (void)large_size;
    if (aot_get_latency_mode(self) == LATENCY_NO_GC_REGION) {
        return START_IN_PROGRESS;
    }
    if (size > aot_available_memory()) {
        return START_TOO_LARGE;
    }
    uint64_t budget = size * WORST_SLOT_FACTOR + RUN_ALLOWANCE;
    if (!has_room_for(budget)) {
        aot_collect_generation(forbids_full_collection ? 0 : OLDEST_GENERATION, true);
    }
    if (!has_room_for(budget)) {
        return START_NO_MEMORY;
    }
    // With the heap's lock, as a thread that holds it may already have decided to collect.
    rgc_host_lock(NULL);
    pthread_mutex_lock(&region_lock);
    int status = enter_region(size, budget);
    pthread_mutex_unlock(&region_lock);
    rgc_host_unlock(NULL);
    return status;
}

int aot_end_region(void *self)
{
    (void)self;
    pthread_mutex_lock(&region_lock);
    int ending = region.ending;
    if (region.is_active) {
        uint64_t spent = allocated_in_region();
        uint64_t budget = region.ordinary_budget;
        rgc_set_budget(aot_heap, budget > spent ? budget - spent : 0);
    }
    leave_region(END_NOT_IN_PROGRESS);
    pthread_mutex_unlock(&region_lock);
    return ending;
}

int aot_set_region_callback(void *self, finalizer_work *callback, uint64_t size)
{
    (void)self;
    int status = CALLBACK_SET;
    pthread_mutex_lock(&region_lock);
    if (!region.is_active) {
        status = CALLBACK_NOT_IN_REGION;
    } else if (region.callback_size != 0) {
        status = CALLBACK_ALREADY_SET;
    } else if (size > region.size || size <= allocated_in_region()) {
        status = CALLBACK_TOO_LATE;
    } else {
        region.callback_size = size;
        __atomic_store_n(&region.callback, callback, __ATOMIC_RELAXED);
    }
    pthread_mutex_unlock(&region_lock);
    return status;
}

void aot_check_region_callback(void)
{
    if (__atomic_load_n(&region.callback, __ATOMIC_RELAXED) == NULL) {
        return;
    }
    pthread_mutex_lock(&region_lock);
    if (allocated_in_region() >= region.callback_size) {
        schedule_callback(false);
    }
    pthread_mutex_unlock(&region_lock);
}

finalizer_work *aot_take_finalizer_work(void *self)
{
    (void)self;
    pthread_mutex_lock(&region_lock);
    finalizer_work *work = scheduled_work;
    scheduled_work = NULL;
    pthread_mutex_unlock(&region_lock);
    return work;
}

// --- Modes

void aot_update_modes(const rgc_collection *ended)
{
    pthread_mutex_lock(&region_lock);
    if (region.is_active) {
        leave_region(ended->reason == RGC_REASON_REQUEST ? END_INDUCED : END_EXCEEDED);
    }
    pthread_mutex_unlock(&region_lock);
    if (ended->kind != RGC_MINOR) {
        compaction_mode = COMPACTION_DEFAULT;
    }
}

int aot_get_latency_mode(void *self)
{
    (void)self;
    pthread_mutex_lock(&region_lock);
    int mode = region.is_active ? LATENCY_NO_GC_REGION : latency_mode;
    pthread_mutex_unlock(&region_lock);
    return mode;
}

int aot_set_latency_mode(void *self, int mode)
{
    (void)self;
    pthread_mutex_lock(&region_lock);
    bool is_refused = region.is_active;
    latency_mode = is_refused ? latency_mode : mode;
    pthread_mutex_unlock(&region_lock);
    return is_refused ? LATENCY_REFUSED_IN_REGION : LATENCY_SET;
}

int aot_get_compaction_mode(void *self)
{
    (void)self;
    return __atomic_load_n(&compaction_mode, __ATOMIC_RELAXED);
}

void aot_set_compaction_mode(void *self, int mode)
{
    (void)self;
    __atomic_store_n(&compaction_mode, mode, __ATOMIC_RELAXED);
}
