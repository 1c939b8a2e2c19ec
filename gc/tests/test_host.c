#include "test_host.h"

#include <stdlib.h>
#include <string.h>

enum {
    // A stressed run collects before this many allocations in a row. Then the gaps widen, so that
    // its time grows no faster than a test's size.
    STRESS_DENSITY = 64,
};

test_host rig;

static uint8_t card_table[RGC_CARD_COUNT];

void *rgc_host_acquire_pages(void *host, size_t size, size_t alignment)
{
    require(host == &rig && size > 0 && size % alignment == 0);
    rig.requests++;
    bool is_refused = rig.requests >= rig.first_refused && rig.requests <= rig.last_refused;
    size_t largest = rig.largest_grant != 0 ? rig.largest_grant : (size_t)1024 * MIB;
    is_refused |= size > largest || (rig.capacity != 0 && rig.held_bytes + size > rig.capacity);
    void *pages = is_refused
                      ? NULL
                      : aligned_alloc(alignment > rig.page_size ? alignment : rig.page_size, size);
    if (pages == NULL) {
        return NULL;
    }
    rig.held_bytes += size;
    if (rig.held_bytes > rig.most_held_bytes) {
        rig.most_held_bytes = rig.held_bytes;
    }
    return memset(pages, 0, size);
}

void rgc_host_release_pages(void *host, void *pages, size_t size)
{
    require(host == &rig && size <= rig.held_bytes);
    rig.held_bytes -= size;
    free(pages);
}

void rgc_host_scan_roots(void *host, rgc_thread *collector, stackwalk_visitor visit, void *context)
{
    require(host == &rig && collector->heap == rig.heap && rig.stopped == RGC_THREADS);
    for (size_t index = 0; index < ROOT_COUNT; index++) {
        visit(context, &rig.roots[index], rig.root_flags[index]);
    }
    rig.local_count = rig.reason == RGC_REASON_STRESS ? rig.local_count : 0;
    for (size_t index = 0; index < rig.local_count; index++) {
        visit(context, &rig.locals[index], 0);
    }
}

uintptr_t rgc_host_enter_critical(void *host)
{
    (void)host;
    return (uintptr_t)rig.critical++;
}

void rgc_host_leave_critical(void *host, uintptr_t entered)
{
    (void)host;
    rig.critical--;
    require(entered == (uintptr_t)rig.critical);
}

void rgc_host_lock(void *host)
{
    (void)host;
    require(rig.critical > 0 && !rig.locked);
    rig.locked = true;
}

void rgc_host_unlock(void *host)
{
    (void)host;
    require(rig.locked && !rig.stopped);
    rig.locked = false;
}

void rgc_host_stop_world(void *host, rgc_thread *collector)
{
    (void)host, (void)collector;
    require(rig.locked && !rig.stopped);
    rig.stopped = true;
}

void rgc_host_resume_world(void *host, rgc_thread *collector)
{
    (void)host, (void)collector;
    require(rig.stopped);
    rig.stopped = false;
}

// Each reading is a microsecond after the last.
uint64_t rgc_host_nanoseconds(void *host)
{
    static uint64_t now;
    (void)host;
    return now += 1000;
}

void rgc_host_panic(void *host, const char *message, const void *address)
{
    (void)host;
    ck_abort_msg("panic at %p: %s", address, message);
    abort();
}

static void widen_stress(void)
{
    rgc_config *config = (rgc_config *)rgc_get_config(rig.heap);
    rig.stressed_allocations += config->stress;
    config->stress = (uint32_t)(1 + rig.stressed_allocations / STRESS_DENSITY);
}

static void on_event(void *host, const rgc_event *event)
{
    require(host == &rig && rig.locked == RGC_THREADS);
    rig.out_of_memory_events += event->kind == RGC_EVENT_OUT_OF_MEMORY;
    rig.reason = (rgc_reason)event->collection->reason;
    if (rig.is_stressed && event->kind == RGC_EVENT_END && rig.reason == RGC_REASON_STRESS) {
        widen_stress();
    }
    if (rig.on_event != NULL) {
        rig.on_event(event);
    }
}

bool try_to_start(rgc_config config)
{
    const char *stress = getenv("RIGEL_STRESS");
    rig.is_stressed = stress != NULL && strcmp(stress, "1") == 0 && !rig.is_calm && !config.stress;
    config.stress += rig.is_stressed;
    rig.cards = card_table;
    rig.page_size = config.page_size;
    config.host = &rig;
    config.cards = card_table;
    config.on_event = on_event;
    rig.heap = rgc_create(&config);
    if (rig.heap != NULL) {
        rgc_attach(rig.heap, &rig.thread);
    }
    return rig.heap != NULL;
}

void start(rgc_config config)
{
    require(try_to_start(config));
}

void start_calmly(rgc_config config)
{
    rig.is_calm = true;
    start(config);
}

void finish(void)
{
    if (rig.heap != NULL) {
        rgc_detach(&rig.thread);
        rgc_destroy(rig.heap);
    }
    require(rig.held_bytes == 0 && rig.critical == 0 && !rig.locked);
    free(rig.locals);
    memset(&rig, 0, sizeof rig);
}

void refuse_all_pages(void)
{
    rig.first_refused = rig.requests + 1;
    rig.last_refused = SIZE_MAX;
}

static void keep_local(void *object)
{
    size_t count = rig.local_count++;
    if ((count & (count - 1)) == 0) {
        void **larger = malloc((2 * count + 1) * sizeof *larger);
        for (size_t index = 0; index < count; index++) {
            larger[index] = rig.locals[index];
        }
        free(rig.locals);
        rig.locals = larger;
    }
    rig.locals[count] = object;
}

void *make(shape of, uint32_t length)
{
    void *object = rgc_new_array(&rig.thread, type_of(of), length, 0);
    require(object != NULL);
    if (rig.is_stressed) {
        keep_local(object);
    }
    return object;
}

node *make_node(uint64_t value)
{
    node *object = make(NODE, 0);
    object->value = value;
    return object;
}

size_t build_list(size_t count)
{
    size_t length = 0;
    for (node *head; length < count && (head = rgc_new(&rig.thread, type_of(NODE))) != NULL;) {
        head->value = ++length;
        store(&head->left, rig.roots[0]);
        rig.roots[0] = head;
    }
    return length;
}

void check_list(size_t length)
{
    for (const node *item = rig.roots[0]; item != NULL; item = item->left) {
        require(item->value == length--);
    }
    require(length == 0);
}

rgc_handle *make_handle(rgc_handle_kind kind, void *target, void *secondary)
{
    rgc_handle *handle = rgc_handle_new(rig.heap, kind, target, secondary);
    require(handle != NULL);
    return handle;
}

void store(void *place, void *value)
{
    rgc_store(rig.cards, place, value);
}

uint64_t collect(rgc_collection_kind kind)
{
    uint64_t before = rig.is_stressed ? rig.freed_before : statistics().freed_objects;
    rgc_collect(&rig.thread, rig.is_stressed && kind == RGC_MINOR ? RGC_FULL : kind);
    rig.freed_before = statistics().freed_objects;
    const char *fault = rgc_verify(&rig.thread).message;
    if (fault != NULL) {
        ck_abort_msg("%s", fault);
    }
    return rig.freed_before - before;
}

bool exists(const void *object)
{
    return rgc_find_object(&rig.thread, object) == object;
}

rgc_statistics statistics(void)
{
    rgc_statistics result;
    rgc_get_statistics(&rig.thread, &result);
    return result;
}
