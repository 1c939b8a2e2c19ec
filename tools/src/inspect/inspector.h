// What the commands of rigel-heap share: the snapshot, and the ways to show a thing in it.
#ifndef TOOL_INSPECTOR_H
#define TOOL_INSPECTOR_H

#include "heap/fields.h"
#include "heap/paths.h"
#include "heap/static_owners.h"
#include "inspect/options.h"
#include "support/json.h"

typedef struct inspector {
    const heap_options *chosen;
    snapshot *shot;
    heap *objects;
    field_table fields;
    owner_table owners;
} inspector;

// A number with commas, right-aligned in `width` columns.
void put_count(uint64_t count, int width);

// "3 objects", or "1 object".
void put_counted(uint64_t count, const char *thing);
void put_heading(const char *text);

// Says how many rows of a list the limit has left out, if any.
void put_left_out(const inspector *view, uint64_t rows);

static inline uint64_t rows_shown(const inspector *view, uint64_t rows)
{
    return smaller(rows, view->chosen->limit);
}

// An object's address and type, and a string's first characters.
void put_object(inspector *view, uint32_t object);
void json_object_fields(inspector *view, uint32_t object);

// "thread 4100"
void put_thread(const thread *shown);

const char *handle_kind_name(handle_kind kind);

// `field_name` is that of a static root, or null.
const char *describe_root(inspector *view, const heap_root *root, const char *field_name);
void json_root(inspector *view, const char *key, const heap_root *root, const char *field_name);

// The root and then each step, on lines of their own; and the fields "root" and "steps".
void put_path(inspector *view, const root_path *shown);
void json_path(inspector *view, const root_path *shown);

#endif
