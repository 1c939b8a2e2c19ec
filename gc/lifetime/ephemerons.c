#include "ephemerons.h"

enum {
    // Buckets that are this many times too many are replaced.
    MOST_EXCESS = 4
};

static rgc_ephemeron **buckets_start(uintptr_t buckets)
{
    return (rgc_ephemeron **)(buckets & -(uintptr_t)RGC_PAGE_SIZE);
}

static size_t buckets_size(uintptr_t buckets)
{
    return buckets != 0 ? (size_t)1 << buckets % RGC_PAGE_SIZE : 0;
}

bool rgc_fit_buckets(rgc_ephemerons *ephemerons, rgc_pages *pages, size_t capacity)
{
    unsigned size_log = rgc_log2(rgc_max(capacity * sizeof(void *), RGC_PAGE_SIZE));
    size_t wanted = capacity != 0 ? (size_t)1 << size_log : 0;
    uintptr_t old = RGC_ACQUIRE(&ephemerons->buckets);
    if (buckets_size(old) >= wanted && buckets_size(old) / MOST_EXCESS <= wanted) {
        return old != 0;
    }
    uintptr_t fresh = 0;
    if (wanted != 0) {
        void *start = rgc_acquire(pages, wanted);
        if (start == NULL) {
            return old != 0;
        }
        fresh = (uintptr_t)start + size_log;
    }
    // If another thread has replaced them meanwhile, its buckets will do.
    uintptr_t unwanted = RGC_REPLACE(&ephemerons->buckets, &old, fresh) ? old : fresh;
    rgc_release(pages, buckets_start(unwanted), buckets_size(unwanted));
    return wanted != 0;
}

#if RGC_COLLECTS

// Neighbouring objects get neighbouring buckets, and aligned ones still spread out.
static rgc_ephemeron **bucket_of(const rgc_ephemerons *ephemerons, uintptr_t key)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    size_t page_hash = (size_t)(key / RGC_PAGE_SIZE * golden_ratio >> RGC_WORD_BITS / 2);
    size_t count = buckets_size(ephemerons->buckets) / sizeof(void *);
    RIGEL_ASSERT(count != 0);
    size_t hash = key / ((size_t)2 * RGC_GRANULE) + page_hash;
    return &buckets_start(ephemerons->buckets)[hash & (count - 1)];
}

static void push_ephemeron(rgc_ephemeron **list, rgc_ephemeron *handle)
{
    handle->next = *list;
    *list = handle;
}

static rgc_ephemeron *pop_ephemeron(rgc_ephemeron **list)
{
    rgc_ephemeron *handle = *list;
    *list = handle->next;
    return handle;
}

static void wake_ephemerons_of(void *context, uintptr_t object)
{
    rgc_ephemerons *ephemerons = context;
    for (rgc_ephemeron **link = bucket_of(ephemerons, object); *link != NULL;) {
        if ((uintptr_t)(*link)->key.target == object) {
            push_ephemeron(&ephemerons->woken, pop_ephemeron(link));
            ephemerons->waiting--;
        } else {
            link = &(*link)->next;
        }
    }
}

void rgc_add_ephemeron(rgc_ephemerons *ephemerons, rgc_marker *marker, rgc_ephemeron *handle)
{
    rgc_tracer *tracer = &marker->tracer;
    uintptr_t key = (uintptr_t)handle->key.target;
    if (key == 0 || rgc_space_is_marked(tracer->space, (uintptr_t)handle->secondary)) {
        return;
    }
    if (rgc_space_is_marked(tracer->space, key)) {
        push_ephemeron(&ephemerons->woken, handle);
        return;
    }
    push_ephemeron(bucket_of(ephemerons, key), handle);
    ephemerons->waiting++;
    tracer->watcher = wake_ephemerons_of;
    tracer->watcher_context = ephemerons;
}

void rgc_mark_through_ephemerons(rgc_ephemerons *ephemerons, rgc_marker *marker)
{
    do {
        while (ephemerons->woken != NULL) {
            rgc_mark(marker, pop_ephemeron(&ephemerons->woken)->secondary);
        }
        rgc_finish_marking(marker);
    } while (ephemerons->woken != NULL);
}

void rgc_break_ephemeron(rgc_ephemerons *ephemerons, rgc_ephemeron *handle)
{
    // Whatever still waits in the key's bucket has a dead key too, and is about to be broken.
    if (handle->key.target != NULL) {
        rgc_ephemeron **bucket = bucket_of(ephemerons, (uintptr_t)handle->key.target);
        for (; *bucket != NULL; ephemerons->waiting--) {
            pop_ephemeron(bucket);
        }
    }
    handle->key.target = NULL;
    handle->secondary = NULL;
}

// Breaking has emptied them, unless one of the host's callbacks freed a handle while it waited.
void rgc_empty_buckets(rgc_ephemerons *ephemerons)
{
    if (ephemerons->waiting != 0) {
        __builtin_memset(buckets_start(ephemerons->buckets), 0, buckets_size(ephemerons->buckets));
        ephemerons->waiting = 0;
    }
}

#endif
