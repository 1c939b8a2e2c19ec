#include "mutator.h"

#include <string.h>

enum {
    OTHER_THREADS = 2
};

static seeded generator;
static uint32_t release;
static uint32_t longest_array;
// Further allocation states. Unless they are at a safepoint, they keep their buffers.
static rgc_thread other_threads[OTHER_THREADS];

static size_t below(size_t limit)
{
    return (size_t)seeded_below(&generator, limit);
}

static void *address_of(uint16_t number)
{
    return model.objects[number].address;
}

// Any object that has not been freed, reachable or not, or NONE.
static uint16_t any_object(void)
{
    for (int attempt = 0; attempt < 4; attempt++) {
        uint16_t number = (uint16_t)below(MODEL_OBJECTS);
        if (address_of(number) != NULL) {
            return number;
        }
    }
    return NONE;
}

static void follow_collection(const rgc_event *event)
{
    if (event->kind == RGC_EVENT_START) {
        model_collect((rgc_collection_kind)event->collection->kind);
    }
}

// --- Steps

static void set_root(uint16_t number)
{
    static const uint32_t flags[] = {0, STACKWALK_ROOT_PINNED, STACKWALK_ROOT_INTERIOR,
                                     CONSERVATIVE};
    size_t index = below(ROOT_COUNT);
    const model_object *object = &model.objects[number];
    size_t offset = 0;
    rig.root_flags[index] = flags[below(4)];
    if (number != NONE && (rig.root_flags[index] & STACKWALK_ROOT_INTERIOR)) {
        size_t extent = extent_of(object->shape, object->length);
        offset = below(2) ? extent : below(extent);
    }
    rig.roots[index] = (void *)((uintptr_t)object->address + offset);
    model.roots[index] = number;
}

static void link_from(uint16_t parent, uint16_t child)
{
    model_object *object = &model.objects[parent];
    size_t count = parent != NONE ? reference_count(object->shape, object->length) : 0;
    if (count > 0) {
        size_t index = below(4) == 0 ? count - 1 : below(count);
        store(reference_at(object->address, object->shape, index), address_of(child));
        object->children[index] = child;
    }
}

static uint32_t random_length(shape of)
{
    uint32_t limit = below(40) == 0 ? longest_array : below(4) == 0 ? 100 : 8;
    return is_array(of) ? (uint32_t)below(of == BYTES ? limit * 16 : limit) : 0;
}

static void allocate(void)
{
    uint16_t number = 1;
    while (number < MODEL_OBJECTS && address_of(number) != NULL) {
        number++;
    }
    if (number == MODEL_OBJECTS) {
        rgc_collect(&rig.thread, RGC_FULL);
        model_follow_moves();
        return;
    }
    shape of = (shape)below(SHAPE_COUNT);
    uint32_t length = random_length(of);
    size_t choice = RGC_THREADS ? below(OTHER_THREADS + 1) : OTHER_THREADS;
    rgc_thread *thread = choice < OTHER_THREADS ? &other_threads[choice] : &rig.thread;
    size_t failures = rig.out_of_memory_events;
    uint64_t collections = model.collections;
    uint32_t flags = (below(16) == 0 ? RGC_PINNED : 0) | (below(16) == 0 ? RGC_USE_RESERVE : 0);
    void *object = rgc_new_array(thread, type_in_release(of, release), length, flags);
    if (model.collections != collections) {
        model_follow_moves();
    }
    require(rig.out_of_memory_events == failures + (object == NULL));
    if (object == NULL) {
        return;
    }
    model_add(number, object, of, length, (uint8_t)below(256));
    model.objects[number].is_pinned = (flags & RGC_PINNED) != 0;
    link_from(number, any_object());
    if (below(4) == 0) {
        set_root(number);
    } else {
        link_from(any_object(), number);
    }
}

static void move_elements(void)
{
    model_object *to = &model.objects[any_object()];
    model_object *from = below(2) ? to : &model.objects[any_object()];
    if (to->shape != REFERENCES || from->shape != REFERENCES) {
        return;
    }
    size_t count = below((to->length < from->length ? to->length : from->length) + 1);
    size_t to_index = below(to->length - count + 1);
    size_t from_index = below(from->length - count + 1);
    rgc_move(rig.cards, reference_at(to->address, REFERENCES, to_index),
             reference_at(from->address, REFERENCES, from_index), count * sizeof(void *));
    memmove(&to->children[to_index], &from->children[from_index], count * sizeof(uint16_t));
}

static void new_handle(model_handle *entry)
{
    static const rgc_handle_kind kinds[] = {
        RGC_HANDLE_SHORT_WEAK, RGC_HANDLE_SHORT_WEAK, RGC_HANDLE_LONG_WEAK, RGC_HANDLE_LONG_WEAK,
        RGC_HANDLE_STRONG,     RGC_HANDLE_PINNED,     RGC_HANDLE_DEPENDENT, RGC_HANDLE_DEPENDENT,
        RGC_HANDLE_DEPENDENT,  RGC_HANDLE_DEPENDENT};
    rgc_handle_kind kind = kinds[below(sizeof kinds / sizeof *kinds)];
    // Often the secondary of another handle, which makes chains.
    uint16_t target = model.handles[below(MODEL_HANDLES)].secondary;
    target = target != NONE ? target : any_object();
    uint16_t secondary = kind == RGC_HANDLE_DEPENDENT ? any_object() : NONE;
    rgc_handle *handle = rgc_handle_new(rig.heap, kind, address_of(target), address_of(secondary));
    if (handle != NULL) {
        *entry = (model_handle){handle, kind, target, secondary};
    }
}

static void change_handle(void)
{
    model_handle *entry = &model.handles[below(MODEL_HANDLES)];
    uint16_t number = any_object();
    if (entry->handle == NULL) {
        new_handle(entry);
    } else if (below(2) == 0) {
        rgc_handle_free(rig.heap, entry->handle);
        *entry = (model_handle){0};
    } else if (entry->kind == RGC_HANDLE_DEPENDENT && below(2) == 0) {
        rgc_handle_set_secondary(rig.heap, entry->handle, address_of(number));
        entry->secondary = number;
    } else if (below(2) == 0) {
        rgc_handle_set(rig.heap, entry->handle, address_of(number));
        entry->target = number;
    } else {
        uint16_t expected = below(2) ? entry->target : any_object();
        require(rgc_handle_compare_exchange(rig.heap, entry->handle, address_of(number),
                                            address_of(expected)) == address_of(entry->target));
        entry->target = expected == entry->target ? number : entry->target;
    }
}

static void change_finalizer(uint16_t number)
{
    model_object *object = &model.objects[number];
    if (object->shape != FINALIZABLE && object->shape != CRITICAL) {
        return;
    }
    if (below(2) == 0) {
        rgc_suppress_finalizer(object->address);
        object->suppressed = true;
    } else if (rgc_register_finalizer(rig.heap, object->address)) {
        object->registrations += COLLECTS && !object->suppressed;
        object->suppressed = false;
    }
}

static uint16_t number_of(const void *address)
{
    uint16_t number = MODEL_OBJECTS - 1;
    while (number != NONE && address_of(number) != address) {
        number--;
    }
    return number;
}

static void run_finalizers(void)
{
    for (size_t number = 1; number < MODEL_OBJECTS; number++) {
        model_object *object = &model.objects[number];
        if (object->queued > 0 && object->suppressed) {
            object->queued--;
            object->suppressed = false;
        }
    }
    bool met_critical = false;
    for (void *address; (address = rgc_next_finalizable(rig.heap)) != NULL;) {
        uint16_t number = number_of(address);
        model_object *object = &model.objects[number];
        require(object->queued > 0 && (!met_critical || object->shape == CRITICAL));
        met_critical = object->shape == CRITICAL;
        object->queued--;
        if (below(8) == 0) {
            set_root(number);
        }
    }
    for (size_t number = 1; number < MODEL_OBJECTS; number++) {
        require(model.objects[number].queued == 0);
    }
}

static void replace_thread(void)
{
    rgc_thread *thread = &other_threads[below(OTHER_THREADS)];
    rgc_detach(thread);
    rgc_attach(rig.heap, thread);
    thread->at_safepoint = below(2);
    thread->is_cooperative = thread->at_safepoint;
}

static void step(void)
{
    size_t choice = below(1000);
    if (choice < 400) {
        allocate();
    } else if (choice < 600) {
        link_from(any_object(), below(3) ? any_object() : NONE);
    } else if (choice < 650) {
        set_root(below(2) ? any_object() : NONE);
    } else if (choice < 780) {
        move_elements();
    } else if (choice < 900) {
        change_handle();
    } else if (choice < 980) {
        change_finalizer(any_object());
    } else if (choice < 988) {
        run_finalizers();
    } else if (choice < 990) {
        replace_thread();
    } else {
        static const rgc_collection_kind kinds[] = {RGC_MINOR,      RGC_MINOR,   RGC_MINOR,
                                                    RGC_MINOR,      RGC_FULL,    RGC_FULL,
                                                    RGC_COMPACTING, RGC_THOROUGH};
        rgc_collect(&rig.thread, kinds[below(sizeof kinds / sizeof *kinds)]);
        model_follow_moves();
    }
}

uint64_t mutate(rgc_config config, uint64_t stream, size_t steps, uint32_t longest)
{
    longest_array = longest;
    generator = seeded_start(stream);
    release = config.dotnet_version = 8 + (uint32_t)below(4);
    rig.on_event = follow_collection;
    if (try_to_start(config)) {
        for (size_t index = 0; index < OTHER_THREADS; index++) {
            rgc_attach(rig.heap, &other_threads[index]);
        }
        uint64_t compared = 0;
        for (size_t done = 0; done < steps; done++) {
            step();
            if (model.collections != compared) {
                model_compare();
                compared = model.collections;
            }
        }
        model_compare();
    }
    uint64_t moves = model.moves;
    model_clear();
    return moves;
}
