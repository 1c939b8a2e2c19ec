// Why objects are alive.
#include "inspect/commands.h"

#include "support/text.h"
#include "support/words.h"

#include <inttypes.h>

enum {
    // Each takes a search of its own.
    MOST_PATHS_TO_AN_OBJECT = 4
};

static void json_group(inspector *view, const root_path *shown, uint64_t count, uint64_t bytes)
{
    json_begin_record("path");
    json_number("count", (int64_t)count);
    json_number("bytes", (int64_t)bytes);
    json_path(view, shown);
    json_end_record();
}

// --- To one object

uint32_t object_argument(inspector *view)
{
    uint64_t address;
    if (!parse_address(view->chosen->argument, &address)) {
        report_usage("'%s' is not a hexadecimal address", view->chosen->argument);
    }
    uint32_t object = heap_find_containing(view->objects, address);
    if (object == NO_OBJECT) {
        report_fatal("no object is at 0x%" PRIx64, address);
    }
    return object;
}

static void show_path_to(inspector *view, const root_path *shown, uint32_t object)
{
    if (view->chosen->json) {
        json_group(view, shown, 1, heap_object_size(heap_object_at(view->objects, object)));
    } else {
        put_path(view, shown);
    }
}

// Letting go of one root frees nothing while another holds on. So each search after the first
// avoids the starts of the earlier paths.
static void show_paths_to_object(inspector *view, uint32_t object)
{
    path_start_list avoided = {0};
    root_path shown = {0};
    bool is_done = false;
    while (!is_done && avoided.count < rows_shown(view, MOST_PATHS_TO_AN_OBJECT)) {
        path_tree tree;
        find_paths(view->shot, &avoided, object, &tree);
        is_done = tree.previous[object] == NO_OBJECT;
        if (!is_done) {
            path_to(view->shot, &tree, object, &shown);
            show_path_to(view, &shown, object);
            bool is_field = shown.root->kind == ROOT_STATIC && shown.objects.count > 1;
            VECTOR_PUSH(&avoided, (path_start){shown.objects.items[0],
                                               is_field ? shown.objects.items[1] : NO_OBJECT});
        }
        path_tree_free(&tree);
    }
    if (avoided.count == 0) {
        report_warning("no root reaches 0x%" PRIx64 ": %s", view->objects->addresses.items[object],
                       heap_is_frozen(view->objects, object)
                           ? "it is frozen, and is never collected"
                           : "it waits to be collected");
    }
    free(avoided.items);
    free(shown.objects.items);
}

// --- To the objects of a type

// C#'s keywords for the types that fill heaps.
static const char *without_keyword(const char *wanted)
{
    static const char *const keywords[][2] = {
        {"int", "Int32"}, {"long", "Int64"}, {"float", "Single"}, {"bool", "Boolean"}};
    size_t length = strcspn(wanted, "[");
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (strlen(keywords[i][0]) == length && has_prefix(wanted, keywords[i][0])) {
            return keep_format("%s%s", keywords[i][1], wanted + length);
        }
    }
    return wanted;
}

static bool is_whole_name(const char *wanted, const char *name)
{
    return strcmp(wanted, name) == 0;
}

static bool is_last_name(const char *wanted, const char *name)
{
    const char *end = name + strlen(name) - smaller(strlen(name), strlen(wanted));
    return strcasecmp(end, wanted) == 0 && (end == name || end[-1] == '.');
}

// Takes the strictest reading of the name that any type in the heap has.
static uint64_t choose_types(type_table *types, const char *wanted, bool *is_wanted)
{
    static bool (*const readings[])(const char *, const char *) = {is_whole_name, is_last_name,
                                                                   name_matches};
    uint64_t count = 0;
    for (size_t reading = 0; reading < COUNT_OF(readings) && count == 0; reading++) {
        for (size_t i = 0; i < types->all.count; i++) {
            heap_type *type = types->all.items[i];
            is_wanted[i] = type->count > 0 && readings[reading](wanted, type_name(types, type));
            count += is_wanted[i] ? type->count : 0;
        }
    }
    return count;
}

static void show_group(inspector *view, const path_group *group, const root_path *nearest)
{
    if (view->chosen->json) {
        json_group(view, nearest, group->count, group->bytes);
        return;
    }
    put_char('\n');
    put_counted(group->count, "object");
    put(" of ");
    put_counted(group->bytes, "byte");
    put(group->count > 1 ? ", like this one:\n" : ":\n");
    put_path(view, nearest);
}

static void show_paths_to_types(inspector *view, const bool *is_wanted, uint64_t count)
{
    path_tree tree;
    path_group_list groups = {0};
    find_paths(view->shot, NULL, NO_OBJECT, &tree);
    group_paths(view->shot, &tree, is_wanted, &groups);
    uint64_t reachable = 0;
    for (size_t i = 0; i < groups.count; i++) {
        reachable += groups.items[i].count;
    }
    if (!view->chosen->json) {
        put_count(reachable, 0);
        put(" of ");
        put_counted(count, "object");
        put(" can be reached.\n");
    }
    root_path nearest = {0};
    for (size_t i = 0; i < rows_shown(view, groups.count); i++) {
        path_to(view->shot, &tree, groups.items[i].nearest, &nearest);
        show_group(view, &groups.items[i], &nearest);
    }
    put_left_out(view, groups.count);
    free(nearest.objects.items);
    free(groups.items);
    path_tree_free(&tree);
}

void show_paths(inspector *view)
{
    // No type's name starts with a digit, but one such as Face is hexadecimal.
    const char *wanted = view->chosen->argument;
    uint64_t address;
    if ((*wanted && strchr(DIGITS, *wanted)) ||
        (parse_address(wanted, &address) &&
         heap_find_containing(view->objects, address) != NO_OBJECT)) {
        show_paths_to_object(view, object_argument(view));
        return;
    }
    bool *is_wanted = keep_zeroed(view->objects->types.all.count * sizeof *is_wanted);
    uint64_t count = choose_types(&view->objects->types, without_keyword(wanted), is_wanted);
    if (count == 0) {
        report_fatal("no object's type matches '%s'; the command types lists them", wanted);
    }
    show_paths_to_types(view, is_wanted, count);
}
