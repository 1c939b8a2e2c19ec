// The collector's handles: each one in JSON, and in text their number by kind and type.
#include "inspect/commands.h"

enum {
    COUNT_WIDTH = 10
};

typedef struct handle_group {
    const heap_handle *first;
    const char *type;
    uint64_t count;
} handle_group;

static const char *type_at(inspector *view, uint64_t address)
{
    uint32_t object = heap_find(view->objects, address);
    return object == NO_OBJECT ? NULL : heap_type_name(view->objects, object);
}

static void json_handle(inspector *view, const heap_handle *handle)
{
    json_begin_record("handle");
    json_address("address", handle->address);
    json_word("handle", handle_kind_name(handle->kind));
    json_address("target", handle->target);
    json_string("type", type_at(view, handle->target));
    if (handle->kind == HANDLE_DEPENDENT) {
        json_address("dependent", handle->dependent);
        json_string("dependent_type", type_at(view, handle->dependent));
    }
    json_end_record();
}

static int compare_groups(const void *left, const void *right)
{
    const handle_group *first = left;
    const handle_group *second = right;
    return first->count != second->count
               ? compare_numbers(second->count, first->count)
               : compare_numbers(first->first->address, second->first->address);
}

static void put_group(const handle_group *group)
{
    put_count(group->count, COUNT_WIDTH);
    put_format("  %-11s", handle_kind_name(group->first->kind));
    put_address(group->first->target);
    put("  ");
    put_escaped(group->type ? group->type : "(no object)");
    put_char('\n');
}

static void put_handles(inspector *view)
{
    const heap_layout *layout = &view->objects->layout;
    handle_group *groups = allocate_zeroed(layout->handles.count, sizeof *groups);
    uint32_t count = 0;
    address_map positions = {0};
    for (size_t i = 0; i < layout->handles.count; i++) {
        const heap_handle *handle = &layout->handles.items[i];
        const char *type = type_at(view, handle->target);
        uint64_t key = (uintptr_t)type * HANDLE_KINDS + handle->kind;
        if (!address_map_get(&positions, key)) {
            groups[count++] = (handle_group){handle, type, 0};
            address_map_set(&positions, key, count);
        }
        groups[address_map_get(&positions, key) - 1].count++;
    }
    qsort(groups, count, sizeof *groups, compare_groups);
    put_format("%*s  %-11s%s\n", COUNT_WIDTH, "count", "kind", "one target, and its type");
    for (size_t i = 0; i < rows_shown(view, count); i++) {
        put_group(&groups[i]);
    }
    put_left_out(view, count);
    address_map_free(&positions);
    free(groups);
}

void show_handles(inspector *view)
{
    const heap_layout *layout = &view->objects->layout;
    if (!view->chosen->json) {
        put_handles(view);
        return;
    }
    for (size_t i = 0; i < rows_shown(view, layout->handles.count); i++) {
        json_handle(view, &layout->handles.items[i]);
    }
}
