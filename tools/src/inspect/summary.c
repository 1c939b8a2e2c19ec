// What a person wants first: what fills the heap, what retains it, and anything suspicious.
#include "inspect/commands.h"

#include "support/target.h"

#include <inttypes.h>

enum {
    MOST_RETAINERS = 3,
    SMALLEST_SHARE_SHOWN = 50, // a fiftieth of what is reachable
    // An object passes its place on to one that it dominates, if that retains this much of it.
    HEIR_PERCENT = 80,
};

// --- Totals

static void json_totals(const inspector *view, const dominator_tree *tree)
{
    const heap *objects = view->objects;
    json_begin_record("summary");
    json_number("objects", (int64_t)objects->count);
    json_number("bytes", (int64_t)objects->bytes);
    json_number("reachable_objects", (int64_t)tree->reachable_objects);
    json_number("reachable_bytes", (int64_t)tree->retained[0]);
    json_number("free_bytes", (int64_t)objects->free_bytes);
    json_number("dotnet", release_of(view->shot->target.app->image.target));
    json_word("collector", objects->layout.collector);
    json_number("threads", (int64_t)view->shot->threads.records.count);
    json_number("handles", (int64_t)objects->layout.handles.count);
    json_bool("collecting", objects->layout.is_collecting);
    json_bool("truncated", view->shot->target.core.is_truncated);
    json_end_record();
}

static void put_totals(const inspector *view, const dominator_tree *tree)
{
    const process *target = &view->shot->target;
    put_escaped(target->core.path);
    put_format(": .NET %d on %s, %s collector, ", release_of(target->app->image.target),
               cpu_name(target->core.cpu), view->objects->layout.collector);
    put_counted(view->shot->threads.records.count, "managed thread");
    put_char('\n');
    put_counted(view->objects->count, "object");
    put(" take ");
    put_counted(view->objects->bytes, "byte");
    put("; ");
    put_count(tree->reachable_objects, 0);
    put(" of them, with ");
    put_counted(tree->retained[0], "byte");
    put(", are reachable from a root.\n");
    put_heading("The largest types");
}

// --- Retainers

// An object that only roots dominate, or the value of a static field; and then its last heir, which
// is where the bytes fan out: a dictionary's array, say, and not the dictionary.
typedef struct retainer {
    uint64_t bytes;
    uint32_t vertex;
    uint32_t heir;
    uint32_t object; // that of the heir
} retainer;

static void keep_if_large(retainer *largest, retainer found)
{
    for (size_t i = 0; i < MOST_RETAINERS; i++) {
        if (found.bytes > largest[i].bytes) {
            retainer smaller_one = largest[i];
            largest[i] = found;
            found = smaller_one;
        }
    }
}

// A vertex comes after its dominator, so one pass follows every line of heirs. It stops at the head
// of a list, whose heir would be of its own type.
static void find_heirs(heap *objects, const dominator_tree *tree, retainer *largest)
{
    for (uint32_t vertex = 1; vertex < tree->count; vertex++) {
        for (retainer *found = largest; found < largest + MOST_RETAINERS && found->vertex;
             found++) {
            if (tree->dominator[vertex] == found->heir &&
                tree->retained[vertex] * 100 >= found->bytes * HEIR_PERCENT &&
                heap_object_at(objects, tree->object_of[vertex]).type !=
                    heap_object_at(objects, found->object).type) {
                found->heir = vertex;
                found->object = tree->object_of[vertex];
            }
        }
    }
}

static void find_retainers(inspector *view, const dominator_tree *tree, retainer *largest)
{
    address_map statics = {0};
    for (size_t i = 0; i < view->shot->roots.count; i++) {
        const heap_root *root = &view->shot->roots.items[i];
        if (root->object != NO_OBJECT &&
            (root->kind == ROOT_STATIC || root->kind == ROOT_THREAD_STATIC)) {
            address_map_set(&statics, tree->vertex_of[root->object], true);
        }
    }
    for (uint32_t vertex = 1; vertex < tree->count; vertex++) {
        uint32_t dominator = tree->dominator[vertex];
        if (tree->retained[vertex] > tree->retained[0] / SMALLEST_SHARE_SHOWN &&
            !address_map_get(&statics, vertex) &&
            (dominator == 0 || address_map_get(&statics, dominator))) {
            keep_if_large(largest, (retainer){tree->retained[vertex], vertex, vertex,
                                              tree->object_of[vertex]});
        }
    }
    address_map_free(&statics);
    find_heirs(view->objects, tree, largest);
}

static void show_retainer(inspector *view, const retainer *found, const root_path *way,
                          uint64_t reachable)
{
    if (view->chosen->json) {
        json_begin_record("retainer");
        json_number("retained_bytes", (int64_t)found->bytes);
        json_path(view, way);
        json_end_record();
        return;
    }
    put_counted(found->bytes, "byte");
    put_format(" (%.0f%%) through\n", 100.0 * (double)found->bytes / (double)reachable);
    put_path(view, way);
}

static void show_retainers(inspector *view, const retainer *largest, uint64_t reachable)
{
    if (!view->chosen->json) {
        put_heading("What retains the most");
        put(largest->vertex ? "" : "No one object retains much.\n");
    }
    path_tree tree;
    root_path way = {0};
    find_paths(view->shot, NULL,
               largest[1].vertex || !largest->vertex ? NO_OBJECT : largest->object, &tree);
    for (size_t i = 0; i < MOST_RETAINERS && largest[i].vertex; i++) {
        path_to(view->shot, &tree, largest[i].object, &way);
        show_retainer(view, &largest[i], &way, reachable);
    }
    free(way.objects.items);
    path_tree_free(&tree);
}

// --- What is suspicious

static bool show_crash(inspector *view)
{
    const thread *first = view->shot->threads.threads.items;
    if (view->shot->threads.threads.count == 0 || !crash_signal_name(first)) {
        return false;
    }
    uint32_t exception =
        first->record ? heap_find(view->objects, first->record->newest_exception) : NO_OBJECT;
    const char *type = exception == NO_OBJECT ? NULL : heap_type_name(view->objects, exception);
    const char *message = type ? exception_message(view->objects, exception) : NULL;
    if (view->chosen->json) {
        json_begin_record("crash");
        json_number("thread", (int64_t)first->id);
        json_word("signal", crash_signal_name(first));
        json_string("exception", type);
        json_string("message", message);
        json_end_record();
        return true;
    }
    put_colored(COLOR_ALERT, "Crash: ");
    put_thread(first);
    put_format(" took %s", crash_signal_name(first));
    put_escaped(type ? keep_format(", with %s: %s", type, message ? message : "") : "");
    put_char('\n');
    return true;
}

// One core cannot tell a finalizer that is stuck from one that is running. But finalizers are
// short.
static bool show_finalizer_in(inspector *view, const thread *runner)
{
    for (size_t i = 0; i < runner->frames.count; i++) {
        const char *name = frame_name(&view->shot->target, &runner->frames.items[i]);
        if (!name || !strrchr(name, '.') || strcmp(strrchr(name, '.'), ".Finalize") != 0) {
            continue;
        }
        uint64_t waiting = view->objects->layout.finalizer_queue.count;
        if (view->chosen->json) {
            json_begin_record("finalizer");
            json_number("thread", (int64_t)runner->id);
            json_string("method", name);
            json_number("waiting", (int64_t)waiting);
            json_end_record();
        } else {
            put_colored(COLOR_ALERT, "A finalizer may be stuck: ");
            put_thread(runner);
            put_escaped(keep_format(" is in %s, with ", name));
            put_counted(waiting, "object");
            put(" waiting\n");
        }
        return true;
    }
    return false;
}

static void show_suspicions(inspector *view)
{
    if (!view->chosen->json) {
        put_heading("What is suspicious");
    }
    bool is_suspicious = show_crash(view);
    lock_table locks;
    find_locks(view->shot, &locks);
    show_deadlocks(view, &locks);
    is_suspicious |= locks.deadlocks.count > 0;
    lock_table_free(&locks);
    for (size_t i = 0; i < view->shot->threads.threads.count; i++) {
        is_suspicious |= show_finalizer_in(view, &view->shot->threads.threads.items[i]);
    }
    uint64_t references;
    is_suspicious |= show_damage_in_heap(view, &references) > 0;
    put(is_suspicious || view->chosen->json
            ? ""
            : "Nothing: no crash, deadlock, stuck finalizer or bad reference.\n");
}

void show_summary(inspector *view)
{
    dominator_tree tree;
    find_dominators(view->shot, &tree);
    (view->chosen->json ? json_totals : put_totals)(view, &tree);
    const char *largest_type = show_type_table(view, &tree);
    retainer largest[MOST_RETAINERS] = {0};
    find_retainers(view, &tree, largest);
    uint64_t reachable = tree.retained[0];
    dominator_tree_free(&tree);
    show_retainers(view, largest, reachable);
    show_suspicions(view);
    if (!view->chosen->json && largest_type) {
        put_heading("Next");
        put_escaped(keep_format("Add \"paths '%s'\" to see why those are alive; --help has more.",
                                largest_type));
        put_char('\n');
    }
}
